#pragma once

#include "core/analysis/traces/trace.h"

namespace badput {

struct GpuProfile {
    Profile profile;               ///< Without its GPU and rank.
    std::vector<StepRecord> steps; ///< Without their rank and source.
};

/// Gives every instant of one GPU's trace to exactly one activity, and finds its steps.
/// `work` must not be empty.
GpuProfile profileGpu(std::span<const GpuWork> work, std::span<const StepMark> marks,
                      const std::deque<std::string>& names);

} // namespace badput
