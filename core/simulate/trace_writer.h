#pragma once

#include "core/io/files.h"
#include "core/model/profiles.h"
#include "core/simulate/scenario.h"

#include <functional>

namespace badput {

/// Which healthy steps of a scenario a simulated profiler records.
struct TracePlan {
    Time start;
    StepNumber firstStep = 1;
    int steps = 2;
    int blocks = 160;       ///< Layers times microbatches, forward and backward, in a step.
    Duration skewPerRank{}; ///< Each rank's clock runs this much ahead of the one before.
};

/// Writes a rank's trace as the PyTorch profiler would, and returns how its GPU spent the time.
/// The last rank of each tensor-parallel group is a little slow, so the others wait for it.
PerEnum<Activity, Duration> simulateTrace(const Scenario& scenario, const TracePlan& plan,
                                          Rank rank,
                                          const std::function<void(std::string_view)>& sink);

/// The traces of the first tensor-parallel group, compressed, into `folder`.
void simulateTraces(const Scenario& scenario, const TracePlan& plan, const Path& folder);

} // namespace badput
