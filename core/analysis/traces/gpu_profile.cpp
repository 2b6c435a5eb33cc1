#include "core/analysis/traces/gpu_profile.h"

#include "core/analysis/statistics.h"
#include "core/analysis/traces/busy_times.h"
#include "core/analysis/traces/host_waits.h"
#include "core/analysis/traces/idle_gaps.h"
#include <utility>

namespace badput {
namespace {

constexpr std::int64_t slicesPerProfile = 512;

/// Calls `visit(range, activity, work, wait)` for consecutive stretches. For an idle one `work`
/// comes next, and is null at the end; `wait` is what held the host up, or null.
template <class Visit>
void forEachStretch(std::span<const GpuWork> work, TimeRange range, HostWaits& waits, Visit visit) {
    // For each activity, the started work that ends last.
    PerEnum<Activity, const GpuWork*> running;
    Time now = range.begin;
    const auto advanceTo = [&](Time limit) {
        for (const GpuWork* item : running.values) {
            if (item != nullptr && std::min(item->range.end, limit) > now) {
                const Time end = std::min(item->range.end, limit);
                visit(TimeRange{std::exchange(now, end), end}, item->activity, item, nullptr);
            }
        }
    };
    const auto waitForHost = [&](Time until, const GpuWork* next) {
        while (now < until) {
            const auto [end, wait] = waits.next(now, until);
            visit(TimeRange{std::exchange(now, end), end},
                  wait != nullptr ? wait->activity : Activity::HostIdle, next, wait);
        }
    };
    for (const GpuWork& item : work) {
        const Time start = item.range.begin;
        advanceTo(start);
        waitForHost(std::min(item.launched.valueOr(now), start), &item);
        if (now < start) {
            const TimeRange idle{std::exchange(now, start), start};
            visit(idle,
                  idleAfterLaunch(static_cast<bool>(item.launched), item.activity, idle.length()),
                  &item, nullptr);
        }
        const GpuWork*& last = running[item.activity];
        last = last == nullptr || item.range.end > last->range.end ? &item : last;
    }
    advanceTo(Time::max());
    if (work.empty() && waits.empty()) {
        visit(range, Activity::OtherIdle, nullptr, nullptr);
    } else {
        waitForHost(range.end, nullptr);
    }
}

std::vector<ActivitySlice> emptySlices(const std::vector<TimeRange>& parts) {
    const std::int64_t perPart = std::max<std::int64_t>(1, slicesPerProfile / std::ssize(parts));
    std::vector<ActivitySlice> slices;
    for (const TimeRange part : parts) {
        for (std::int64_t i = 0; i < perPart; ++i) {
            const TimeRange range{part.begin + part.length() * i / perPart,
                                  part.begin + part.length() * (i + 1) / perPart};
            if (!range.empty()) {
                slices.push_back({range, {}});
            }
        }
    }
    return slices;
}

class LongestStretches {
public:
    void consider(TimeRange range, Activity activity, const GpuWork* work) {
        const std::size_t most = isIdle(activity) ? 20 : 5;
        auto& kept = kept_[activity];
        if (kept.size() < most || kept.back().first.length() < range.length()) {
            const auto place = std::ranges::find_if(
                kept, [&](const auto& other) { return other.first.length() < range.length(); });
            kept.emplace(place, range, work);
            kept.resize(std::min(kept.size(), most));
        }
    }

    std::vector<ActivityExample> examples(const Trace& trace) const {
        std::vector<ActivityExample> all;
        for (const Activity activity : allOf<Activity>()) {
            for (const auto& [range, work] : kept_[activity]) {
                const SpanLabel& label =
                    work != nullptr ? trace.labelOf(*work->span) : trace.labels.front();
                all.push_back({activity,
                               range,
                               std::string(work != nullptr ? label.name : "the end of the trace"),
                               {label.source, work != nullptr ? work->span->line : 0},
                               {}});
            }
        }
        return all;
    }

private:
    PerEnum<Activity, std::vector<std::pair<TimeRange, const GpuWork*>>> kept_;
};

void splitSteps(std::span<const ActivitySlice> slices, std::vector<StepRecord>& steps) {
    auto slice = slices.begin();
    for (StepRecord& step : steps) {
        Duration compute{};
        Duration comm{};
        Duration data{};
        for (; slice != slices.end() && slice->range.end <= step.end(); ++slice) {
            for (const Activity activity : allOf<Activity>()) {
                compute += isCompute(activity) ? slice->time[activity] : Duration();
                comm += isComm(activity) ? slice->time[activity] : Duration();
            }
            data += slice->time[Activity::DataIdle] + slice->time[Activity::InputIdle];
        }
        step.compute = compute;
        step.comm = comm;
        step.data = data;
    }
}

/// Returns the ranges that the slices tile.
std::vector<TimeRange> takeSteps(const TraceSteps& found, Profile& profile) {
    if (found.steps.empty()) {
        return {profile.range};
    }
    std::vector<TimeRange> parts;
    std::vector<Duration> lengths;
    for (const StepRecord& step : found.steps) {
        parts.push_back({step.start, step.end()});
        profile.steps.push_back({step.step, parts.back()});
        lengths.push_back(step.duration);
    }
    profile.stepMark = found.mark;
    profile.stepsInferred = found.inferred;
    profile.medianStep = median(std::move(lengths));
    return parts;
}

void takeFlops(std::span<const GpuWork> work, Profile& profile) {
    Duration matrixTime{};
    Duration withFlops{};
    for (const GpuWork& item : work) {
        if (isMatrix(item.activity) && profile.covered().contains(item.range.begin)) {
            matrixTime += item.range.length();
            withFlops += item.flops ? item.range.length() : Duration();
            profile.flops += static_cast<double>(item.flops.valueOr(0));
        }
    }
    profile.flopsCoverage = withFlops > Duration() ? ratio(withFlops, matrixTime) : 0;
}

/// No work can begin before its launch. And a GPU that often runs dry begins some work within
/// microseconds of its launch. Where either fails, the two clocks disagree.
Duration hostSkewOf(const Profile& profile, std::span<const WorkRecord> records) {
    constexpr Duration leastEarly = std::chrono::microseconds(20);
    constexpr Duration leastLate = std::chrono::milliseconds(1);
    constexpr std::size_t fewestLaunches = 10;
    constexpr Share leastIdle = 0.2;
    std::vector<Duration> delays;
    Duration idle{};
    for (const WorkRecord& record : records) {
        delays.insert(delays.end(), record.queued ? 1 : 0, *record.queued);
        idle += record.launchIdle;
    }
    if (delays.size() < fewestLaunches) {
        return {};
    }
    const Duration shortest = quantileInPlace(delays, 0.005);
    const bool late = shortest > leastLate && !profile.usesGraphs &&
                      idle > scaled(profile.covered().length(), leastIdle);
    return shortest < -leastEarly || late ? shortest : Duration();
}

std::string costliestSyncOf(const WorkLog& log) {
    std::map<std::uint32_t, Duration> bySite;
    for (const WorkRecord& record : log.records) {
        if (record.activity == Activity::SyncIdle) {
            bySite[record.site] += record.exposed;
        }
    }
    if (bySite.empty()) {
        return {};
    }
    return nameOfCall(log.sites[std::ranges::max_element(bySite, {}, [](const auto& entry) {
                                    return entry.second;
                                })->first]);
}

} // namespace

Profile profileGpu(const Trace& trace, const ProcessWork& process, std::span<const GpuWork> work,
                   TraceSteps& steps, WorkLog& log) {
    Profile profile;
    profile.hostOnly = process.devices.contains({});
    profile.extent = trace.extent;
    profile.range = profile.hostOnly ? trace.extent : work.front().range;
    for (const GpuWork& item : work) {
        profile.range = profile.range.unitedWith(item.range);
    }
    profile.slices = emptySlices(takeSteps(steps, profile));
    const TimeRange covered = profile.covered();
    log.addWork(trace, process, work);

    LongestStretches longest;
    HostWaits waits(trace, process, work, steps);
    auto slice = profile.slices.begin();
    forEachStretch(work, covered, waits,
                   [&](TimeRange range, Activity activity, const GpuWork* item, HostWait* wait) {
                       range = range.clippedTo(covered);
                       if (range.empty()) {
                           return;
                       }
                       longest.consider(range, activity, item);
                       if (wait != nullptr) {
                           wait->caused += range.length();
                       } else if (item != nullptr) {
                           WorkRecord& record =
                               log.records[static_cast<std::size_t>(item - work.data())];
                           Duration& idle =
                               activity == Activity::HostIdle ? record.hostIdle : record.launchIdle;
                           (isIdle(activity) ? idle : record.exposed) += range.length();
                       }
                       for (; slice != profile.slices.end(); ++slice) {
                           slice->time[activity] += range.clippedTo(slice->range).length();
                           if (slice->range.end >= range.end) {
                               break;
                           }
                       }
                   });
    log.addWaits(trace, process, waits.all());
    profile.examples = longest.examples(trace);
    explainGaps(trace, process, profile.examples);
    splitSteps(profile.slices, steps.steps);
    BusyTimes busy;
    busy.add(log.records, profile.hostOnly);
    busy.writeTo(profile);
    takeFlops(work, profile);
    profile.usesGraphs = std::ranges::any_of(trace.labels, [](const SpanLabel& label) {
        return label.kind == SpanKind::Graph ||
               (label.kind == SpanKind::Call &&
                label.name.find("GraphLaunch") != std::string_view::npos);
    });
    profile.hostSkew = hostSkewOf(profile, log.records);
    profile.costliestSync = costliestSyncOf(log);
    return profile;
}

} // namespace badput
