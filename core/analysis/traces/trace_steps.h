#pragma once

#include "core/analysis/traces/gpu_work.h"

namespace badput {

struct TraceSteps {
    std::vector<StepRecord> steps; ///< End to end, without their rank.
    std::string mark;
    bool inferred = false;
};

/// From the strongest marks that the process has, or else from something that repeats.
/// `pattern` is the user's, or empty; if given, nothing else is tried.
TraceSteps findTraceSteps(const Trace& trace, const ProcessWork& process,
                          std::span<const GpuWork> work, const std::string& pattern);

} // namespace badput
