#pragma once

#include "core/analysis/traces/trace_steps.h"
#include "core/analysis/traces/work_log.h"

namespace badput {

/// Gives every instant of one GPU's trace to exactly one activity, `steps` their parts, and `log`
/// the records. The result lacks its GPU and rank.
Profile profileGpu(const Trace& trace, const ProcessWork& process, std::span<const GpuWork> work,
                   TraceSteps& steps, WorkLog& log);

} // namespace badput
