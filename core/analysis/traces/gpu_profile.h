#pragma once

#include "core/analysis/traces/trace_steps.h"

namespace badput {

/// Gives every instant of one GPU's trace to exactly one activity, and `steps` their parts.
/// The result lacks its GPU and rank.
Profile profileGpu(const Trace& trace, const ProcessWork& process, std::span<const GpuWork> work,
                   TraceSteps& steps);

} // namespace badput
