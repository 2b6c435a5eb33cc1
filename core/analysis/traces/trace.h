#pragma once

#include "core/model/derived.h"
#include "core/model/progress.h"
#include "core/store/case_file.h"

#include <deque>
#include <map>

namespace badput {

/// A kernel, copy, fill or graph.
struct GpuWork {
    TimeRange range;
    std::optional<Time> launched; ///< When the host began the call that launched it.
    std::int64_t correlation = 0;
    std::int64_t row = 0;
    std::uint32_t name = 0;
    SpanKind kind = SpanKind::Kernel;
    Activity activity = Activity::Compute;
};

/// A host range that marks a step.
struct StepMark {
    TimeRange range;
    std::optional<StepNumber> number;
    std::int64_t row = 0;
    std::uint32_t name = 0;
};

struct TraceProcess {
    std::map<int, std::vector<GpuWork>> devices; ///< Each in order of start.
    std::vector<StepMark> marks;                 ///< In order, numbered, and not overlapping.
};

/// What the analysis needs of one trace file.
struct Trace {
    std::map<std::int64_t, TraceProcess> processes;
    std::deque<std::string> names;
};

Trace loadTrace(const CaseFile& file, std::span<const ChunkInfo> chunks, Progress& progress);

} // namespace badput
