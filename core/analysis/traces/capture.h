#pragma once

#include "core/model/profiles.h"
#include "core/model/progress.h"
#include "core/store/case_file.h"

#include <deque>
#include <map>

namespace badput {

/// The files of one run of a profiler: they share a clock.
struct Capture {
    std::vector<TraceFileRecord> files;
    std::vector<ChunkInfo> chunks;

    bool holds(SourceId source) const;
    bool hasWallClock() const;
};

std::vector<Capture> listCaptures(const CaseFile& file, const Facts& facts);

/// All that many spans have in common.
struct SpanLabel {
    SpanKind kind = SpanKind::Kernel;
    SourceId source{};
    std::string_view name;
    std::string_view detail;
    std::string_view operation;
    std::string_view group;
    Maybe<std::int64_t> bytes;
    Maybe<std::int64_t> value;
    /// For GPU work its class, and for an operator its kernels'.
    std::optional<Activity> activity;
    std::optional<Activity> idleClass;

    std::string_view signature() const {
        return kind == SpanKind::Kernel && !detail.empty() ? detail : name;
    }
};

struct TraceSpan {
    TimeRange range;
    std::int64_t line = 0;
    std::uint32_t label = 0;
    std::uint32_t correlation = 0; ///< 0 for none.
};

/// A host thread or a GPU stream.
struct LaneKey {
    std::int64_t owner = 0; ///< The process that its work belongs to.
    Maybe<std::int32_t> device;
    std::int64_t process = 0;
    std::int64_t lane = 0;

    auto operator<=>(const LaneKey&) const = default;
};

/// Outer spans come before those inside them. A deque, since growing it never doubles its memory.
using Lane = std::deque<TraceSpan>;

struct CounterSample {
    Time time;
    float value = 0;
};

/// A capture's spans in memory.
struct Trace {
    std::deque<std::string> texts;
    std::vector<SpanLabel> labels;
    std::map<LaneKey, Lane> lanes;
    std::map<std::pair<LaneKey, std::string>, std::vector<CounterSample>> counters;
    TimeRange extent{Time::max(), Time::min()};
    std::vector<Stray> strays; ///< Spans that lay far from all others, and are left out.

    const SpanLabel& labelOf(const TraceSpan& span) const { return labels[span.label]; }
};

struct LoadOptions {
    Duration offset{};
    Duration
        shortestPython{}; ///< Frames are most of a large trace, and only long ones explain a gap.
    bool counters = false;
};

Trace loadTrace(const CaseFile& file, const Capture& capture, const LoadOptions& options,
                Progress& progress);

} // namespace badput
