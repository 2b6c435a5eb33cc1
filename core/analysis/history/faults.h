#pragma once

#include "core/model/records.h"
#include "core/rules/signatures.h"

namespace badput {

std::string_view titleOf(Category category);

struct Fault {
    FaultRecord record;
    const Signature* signature = nullptr;
    Category category = Category::Unknown;
    Role role = Role::Unrecognised;
    std::string namedHost; ///< The culprit, where the message itself names one.

    std::string title() const;
    std::string label() const;
};

/// In order of time, without duplicates.
std::vector<Fault> classifyFaults(std::vector<FaultRecord> records,
                                  const SignatureTable& signatures);

} // namespace badput
