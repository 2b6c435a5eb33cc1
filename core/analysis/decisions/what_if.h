#pragma once

#include "core/analysis/decisions/changes.h"
#include "core/analysis/goodput/report.h"

namespace badput {

/// Where a run's capacity goes.
struct Budget {
    PerEnum<LossId, Amount> bars;
    Amount spares; ///< Of no time of its own.

    Amount total() const;
    Share shareOf(const Amount& amount) const;
    /// The result's share: goodput or, if MFU is unknown, the time left.
    Share result() const { return shareOf(bars[LossId::Useful]); }
};

/// The two ends of a 90% interval.
template <class Value>
using Bounds = std::pair<Value, Value>;

struct Finish {
    double tokensLeft = 0;
    Amount amount;
    std::optional<Bounds<Duration>> bounds;
};

struct WhatIf {
    Budget before;
    Budget after;
    std::optional<Bounds<Share>> bounds; ///< Of the result, where it rests on the rate of failures.
    std::optional<Finish> finish;
    std::vector<std::string> assumptions;
};

/// Replays the same kept steps and the same failures under other choices. Throws `Error` for a
/// change that the records cannot price.
WhatIf replay(const Report& report, const Changes& changes);

} // namespace badput
