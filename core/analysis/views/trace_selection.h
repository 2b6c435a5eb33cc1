#pragma once

#include "core/analysis/traces/critical_path.h"
#include "core/analysis/traces/work_sums.h"
#include "core/analysis/views/trace_scene.h"

namespace badput {

/// All that the tables of a run's traces are made from, but for the records themselves.
struct TraceData {
    TraceData(const CaseFile& file, const TraceResults& traces, Progress& progress);

    const TraceResults* results;
    StoredWork work;
    WorkSummer summer{work};
    Collectives collectives;
    std::vector<PathPart> path; ///< Of every step, in order of time.
    /// The extent and the sums of each block of its parts.
    std::vector<std::pair<TimeRange, PathSums>> pathBlocks;
};

/// What the traces show inside a range, for the names that match a query.
struct TraceSelection {
    std::shared_ptr<const TraceData> data;
    WorkSums sums;
    /// Its profiles and groups have the indexes of the whole, but their totals are of the range,
    /// and the profiles have no slices.
    TraceResults results;
    std::vector<std::size_t> groups; ///< Those that match, like the next.
    std::vector<std::size_t> collectives;
    std::vector<std::pair<PathCost, SpanPlace>> pathCosts;
    PerEnum<PathKind, Duration> pathTime; ///< Whatever the query.
};

TraceSelection selectTrace(std::shared_ptr<const TraceData> data, const WorkFilter& filter,
                           Progress& progress);

/// The profile that has most of the critical path in `range`, if any has.
std::optional<std::size_t> mainProfileOfPath(const TraceData& data, TimeRange range);
/// The parts of the critical path that are on one profile, at most one for each of `columns` of
/// `range`.
std::vector<PathPart> visiblePath(const TraceData& data, std::size_t profile, TimeRange range,
                                  int columns);

/// When the path runs on one row of a scene. The host's part of it is on every row that is busy
/// then.
std::vector<TimeRange> pathOnRow(std::span<const PathPart> path, const RankScene& scene,
                                 std::size_t track, std::size_t row);

} // namespace badput
