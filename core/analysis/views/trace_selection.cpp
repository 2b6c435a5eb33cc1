#include "core/analysis/views/trace_selection.h"

#include "core/analysis/statistics.h"
#include "core/analysis/traces/collectives.h"

namespace badput {
namespace {

std::span<const PathPart> blockOf(std::span<const PathPart> path, std::size_t block) {
    constexpr std::size_t blockParts = std::size_t{1} << 15U;
    path = path.subspan(std::min(path.size(), block * blockParts));
    return path.first(std::min(path.size(), blockParts));
}

PathSums sumPath(std::span<const PathPart> parts, std::span<const CallSite> sites,
                 TimeRange range) {
    PathSums sums(sites);
    for (PathPart part : parts) {
        part.place.range = part.place.range.clippedTo(range);
        if (!part.place.range.empty()) {
            sums.add(part);
        }
    }
    return sums;
}

Profile narrowed(Profile profile, const WorkFilter& filter) {
    const TimeRange range = filter.rangeOf(profile);
    profile.slices = {};
    std::erase_if(profile.steps,
                  [&](const TracedStep& step) { return !range.contains(step.range.middle()); });
    std::erase_if(profile.examples, [&](const ActivityExample& example) {
        return !example.range.overlaps(range) ||
               !filter.matches({example.name, example.host, titleOf(example.activity)});
    });
    std::vector<Duration> lengths;
    lengths.reserve(profile.steps.size());
    for (const TracedStep& step : profile.steps) {
        lengths.push_back(step.range.length());
    }
    profile.medianStep = lengths.empty() ? Duration() : median(lengths);
    BusyTimes().writeTo(profile);
    return profile;
}

/// Nsight Compute measured these apart from any timeline.
void keepMeasurements(std::span<const KernelSummary> whole, std::vector<KernelSummary>& kernels) {
    std::map<std::string_view, const KernelSummary*> byName;
    for (const KernelSummary& kernel : whole) {
        byName[kernel.name] = &kernel;
    }
    for (KernelSummary& kernel : kernels) {
        if (const auto known = byName.find(kernel.name); known != byName.end()) {
            std::tie(kernel.occupancy, kernel.computeThroughput, kernel.memoryThroughput) =
                std::tie(known->second->occupancy, known->second->computeThroughput,
                         known->second->memoryThroughput);
        }
    }
}

void selectCollectives(const WorkFilter& filter, TraceSelection& selection) {
    const TraceData& data = *selection.data;
    std::vector<TimeRange> ranges;
    ranges.reserve(data.results->profiles.size());
    for (const Profile& profile : data.results->profiles) {
        ranges.push_back(filter.rangeOf(profile));
    }
    std::vector<CommGroup>& groups = selection.results.groups = data.results->groups;
    sumGroups(data.collectives, ranges, groups);
    std::vector<bool> shown;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        CommGroup& group = groups[i];
        group.lateWork =
            group.lateRank == data.results->groups[i].lateRank ? group.lateWork : PathCost();
        // People search for the kernel's name, which has no underscores, as often as for the
        // operation's.
        std::string kernel = "nccldevkernel_" + std::string(nameOf(group.operation));
        kernel.erase(std::remove(kernel.begin() + std::ssize(std::string_view("nccldevkernel_")),
                                 kernel.end(), '_'),
                     kernel.end());
        shown.push_back(group.count > 0 && filter.matches({kernel, nameOf(group.operation),
                                                           titleOf(group.role), group.name}));
        selection.groups.insert(selection.groups.end(), shown.back() ? 1 : 0, i);
    }
    for (const CollectivePart& part : data.collectives.parts) {
        if (shown[data.collectives.all[part.collective].group] &&
            part.range.overlaps(ranges[part.profile]) &&
            (selection.collectives.empty() || selection.collectives.back() != part.collective)) {
            selection.collectives.push_back(part.collective);
        }
    }
}

void selectPath(const WorkFilter& filter, TraceSelection& selection) {
    const TraceData& data = *selection.data;
    PathSums sums(data.work.sites());
    for (std::size_t block = 0; block < data.pathBlocks.size(); ++block) {
        const auto& [extent, whole] = data.pathBlocks[block];
        const TimeRange range = filter.range.value_or(extent);
        if (extent.clippedTo(range) == extent) {
            sums += whole;
        } else if (extent.overlaps(range)) {
            sums += sumPath(blockOf(data.path, block), data.work.sites(), range);
        }
    }
    selection.pathCosts = sums.costs();
    for (const auto& [cost, longest] : selection.pathCosts) {
        selection.pathTime[cost.kind] += cost.time;
    }
    std::erase_if(selection.pathCosts, [&](const auto& cost) {
        return !filter.matches({cost.first.name, nameOf(cost.first.kind)});
    });
}

} // namespace

TraceData::TraceData(const CaseFile& file, const TraceResults& traces, Progress& progress)
    : results(&traces), work(file, traces.profiles), collectives(file.collectives()) {
    PathFinder finder(work, traces.profiles, collectives);
    for (const PathStep& step : traces.paths) {
        std::ranges::copy(finder.toEndOf({step.profile, step.range}), std::back_inserter(path));
        progress.advance(0);
    }
    std::ranges::stable_sort(path, {}, [](const PathPart& part) { return part.place.range.begin; });
    for (auto parts = blockOf(path, 0); !parts.empty(); parts = blockOf(path, pathBlocks.size())) {
        TimeRange extent = parts.front().place.range;
        for (const PathPart& part : parts) {
            extent = extent.unitedWith(part.place.range);
        }
        pathBlocks.emplace_back(extent, sumPath(parts, work.sites(), extent));
    }
}

TraceSelection selectTrace(std::shared_ptr<const TraceData> data, const WorkFilter& filter,
                           Progress& progress) {
    TraceSelection selection;
    selection.data = std::move(data);
    const TraceResults& whole = *selection.data->results;
    for (const Profile& profile : whole.profiles) {
        selection.results.profiles.push_back(narrowed(profile, filter));
    }
    KernelTable kernels;
    selection.sums =
        selection.data->summer.sum(filter, progress, [&](std::size_t profile, const GpuSums& gpu) {
            gpu.busy.writeTo(selection.results.profiles[profile]);
            kernels.add(profile, gpu.kernels);
        });
    selection.results.kernels = kernels.finish({});
    keepMeasurements(whole.kernels, selection.results.kernels);
    std::ranges::copy_if(whole.kernels, std::back_inserter(selection.results.kernels),
                         [&](const KernelSummary& kernel) {
                             return !kernel.profile && !filter.range &&
                                    filter.matches({kernel.name});
                         });
    selectCollectives(filter, selection);
    selectPath(filter, selection);
    return selection;
}

std::optional<std::size_t> mainProfileOfPath(const TraceData& data, TimeRange range) {
    std::vector<Duration> times(data.results->profiles.size());
    for (const PathPart& part : data.path) {
        times[part.place.profile] += part.place.range.clippedTo(range).length();
    }
    const auto most = std::ranges::max_element(times);
    return most != times.end() && *most > Duration()
               ? std::optional(static_cast<std::size_t>(most - times.begin()))
               : std::nullopt;
}

std::vector<PathPart> visiblePath(const TraceData& data, std::size_t profile, TimeRange range,
                                  int columns) {
    std::vector<PathPart> parts;
    const PathPart* previous = nullptr;
    for (int column = 0; column < columns; ++column) {
        const Time time = range.begin + scaled(range.length(), (column + 0.5) / columns);
        const auto after = std::ranges::upper_bound(
            data.path, time, {}, [](const PathPart& part) { return part.place.range.begin; });
        const PathPart* part = after == data.path.begin() ? nullptr : &*std::prev(after);
        if (part != nullptr && part != previous && part->place.profile == profile &&
            part->place.range.contains(time)) {
            parts.push_back(*(previous = part));
        }
    }
    return parts;
}

std::vector<TimeRange> pathOnRow(std::span<const PathPart> path, const RankScene& scene,
                                 std::size_t track, std::size_t row) {
    const SceneTrack& own = scene.tracks[track];
    const bool anyStream =
        std::ranges::count(scene.tracks, TrackKind::Stream, &SceneTrack::kind) > 0;
    std::vector<TimeRange> ranges;
    for (const PathPart& part : own.rows.empty() ? path.first(0) : path) {
        const auto index = spanAt(own.rows[row], part.place.range.middle(), {});
        if (!index) {
            continue;
        }
        const bool ofGpu = anyStream && part.kind <= PathKind::Copy;
        const auto activity = scene.trace->labelOf(own.rows[row].spans[*index]).activity;
        const bool sameWork = ofGpu && activity &&
                              isComm(*activity) == (part.kind == PathKind::Communication) &&
                              isCopy(*activity) == (part.kind == PathKind::Copy);
        if (own.kind == TrackKind::Stream ? sameWork : !ofGpu && part.kind != PathKind::Launch) {
            ranges.push_back(part.place.range);
        }
    }
    return ranges;
}

} // namespace badput
