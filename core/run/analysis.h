#pragma once

#include "core/analysis/history/history.h"
#include "core/store/case_file.h"

namespace badput {

struct Analysis {
    History history;
    std::map<std::string, std::string>
        diagnoses; ///< What telemetry showed that the file does not keep yet.
};

/// The whole history, with its ledger and findings. It borrows from `assembly` and `derived`.
Analysis analyseRun(const CaseFile& file, std::span<const Source> sources, const Assembly& assembly,
                    const Derived& derived, const UserSettings& user);

} // namespace badput
