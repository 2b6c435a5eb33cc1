#pragma once

#include "core/model/records.h"
#include "core/model/zone.h"

#include <span>

namespace badput {

/// How a source's times become UTC.
struct SourceClock {
    bool local = false; ///< Its times name no zone.
    Zone zone;
    std::string basis; ///< What tells the zone; empty if it is only taken to be UTC.
    Duration offset{}; ///< The user's.
    std::optional<Time> yearNear;
    bool yearGuessed = false;

    Time toUtc(Time time) const;
    bool moves() const;
};

/// One for each source.
std::vector<SourceClock> findClocks(std::span<const Source> sources, const Facts& facts,
                                    const UserSettings& user);
void moveToUtc(Facts& facts, std::span<const SourceClock> clocks);

} // namespace badput
