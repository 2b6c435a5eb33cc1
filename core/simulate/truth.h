#pragma once

#include "core/simulate/scenario.h"

#include <map>

namespace badput {

struct TrueIncident {
    FailureKind kind = FailureKind::GpuLost;
    std::optional<Rank> rank;
    Duration lost{};
};

struct TrueSlowdown {
    SlowCause cause = SlowCause::Straggler;
    StepNumber first = 0;
    StepNumber last = 0;
    std::vector<Rank> ranks;
    std::vector<std::string> hosts;
    double lostSeconds = 0;
};

/// What really happened in a simulated run, booked as it happened and not by the analysis.
struct Truth {
    Duration window{};
    Time profiledAt; ///< When the profiled step last began.
    std::map<std::string, Duration> states;
    std::int64_t kept = 0;
    std::int64_t discarded = 0;
    std::vector<TrueIncident> incidents;
    std::vector<TrueSlowdown> slowdowns;
};

/// With the keys of the report.
std::string truthAsJson(const Truth& truth);

} // namespace badput
