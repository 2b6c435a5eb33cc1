#pragma once

#include "core/model/records.h"

#include <span>

namespace badput {

/// What one set of flight-recorder dumps shows.
struct Hang {
    std::string dumpSet;
    Time time;
    std::vector<Rank> ranks; ///< That the others waited for; empty if the dumps do not tell.
    std::string explanation;
    std::vector<Excerpt> evidence; ///< Never empty.
};

/// Dumps of one moment share a folder, and a name but for the rank.
std::string dumpSetOf(const Source& source);
/// One for each set with unfinished operations.
std::vector<Hang> findHangs(std::span<const PendingRecord> records,
                            std::span<const Source> sources);

} // namespace badput
