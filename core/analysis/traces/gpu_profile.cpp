#include "core/analysis/traces/gpu_profile.h"

#include <functional>
#include <utility>

namespace badput {
namespace {

constexpr std::int64_t slicesPerProfile = 512;
constexpr std::size_t examplesPerActivity = 5;
constexpr std::array busyActivities{Activity::Compute, Activity::Graph, Activity::Comm,
                                    Activity::Copy};

template <class Include>
Duration unionLength(std::span<const GpuWork> work, Include include) {
    Duration length{};
    Time covered = Time::min();
    for (const GpuWork& item : work) {
        if (item.kind == SpanKind::Kernel && include(item) && item.range.end > covered) {
            length += item.range.end - std::max(item.range.begin, covered);
            covered = item.range.end;
        }
    }
    return length;
}

void takeKernelTotals(std::span<const GpuWork> work, Profile& profile) {
    profile.range = work.front().range;
    for (const GpuWork& item : work) {
        profile.range = profile.range.unitedWith(item.range);
        if (item.kind == SpanKind::Kernel) {
            ++profile.kernels;
            profile.kernelTime += item.range.length();
        }
    }
    const auto communicates = [](const GpuWork& item) { return item.activity == Activity::Comm; };
    profile.busyTime = unionLength(work, [](const GpuWork&) { return true; });
    profile.commTime = unionLength(work, communicates);
    profile.exposedCommTime = profile.busyTime - unionLength(work, std::not_fn(communicates));
}

/// The host runs ahead of the GPU, so a step ends when the last work launched inside its mark does,
/// from whichever thread. It begins where the step before ended, so idle time has an owner.
std::vector<StepRecord> projectSteps(std::span<const GpuWork> work,
                                     std::span<const StepMark> marks) {
    std::vector<std::optional<TimeRange>> projections(marks.size());
    for (const GpuWork& item : work) {
        const Time launched = item.launched.value_or(Time::max());
        const auto mark = std::ranges::upper_bound(marks, launched, {},
                                                   [](const StepMark& m) { return m.range.end; });
        if (mark != marks.end() && mark->range.contains(launched)) {
            auto& projection = projections[static_cast<std::size_t>(mark - marks.begin())];
            projection = projection.value_or(item.range).unitedWith(item.range);
        }
    }
    std::vector<StepRecord> steps;
    for (std::size_t i = 0; i < marks.size(); ++i) {
        const auto& projection = projections[i];
        if (!projection) {
            continue;
        }
        StepRecord step;
        step.start = steps.empty() ? projection->begin : steps.back().end();
        step.duration = projection->end - step.start;
        step.step = marks[i].number.value_or(0);
        step.line = marks[i].row;
        if (step.duration > Duration()) {
            steps.push_back(step);
        }
    }
    return steps;
}

/// Calls `visit(range, activity, work)` for consecutive stretches; for idle ones `work` comes next.
template <class Visit>
void forEachStretch(std::span<const GpuWork> work, Visit visit) {
    // For each activity, the started work that ends last.
    PerEnum<Activity, const GpuWork*> running;
    Time now = work.front().range.begin;
    const auto advanceTo = [&](Time limit) {
        for (const Activity activity : busyActivities) {
            const GpuWork* item = running[activity];
            if (item != nullptr && std::min(item->range.end, limit) > now) {
                const Time end = std::min(item->range.end, limit);
                visit(TimeRange{std::exchange(now, end), end}, activity, *item);
            }
        }
    };
    for (const GpuWork& item : work) {
        const Time start = item.range.begin;
        advanceTo(start);
        if (item.launched) {
            const Time issued = std::clamp(*item.launched, now, start);
            visit(TimeRange{now, issued}, Activity::HostIdle, item);
            visit(TimeRange{issued, start}, Activity::LaunchIdle, item);
        } else {
            visit(TimeRange{now, start}, Activity::OtherIdle, item);
        }
        now = start;
        const GpuWork*& last = running[item.activity];
        last = last == nullptr || item.range.end > last->range.end ? &item : last;
    }
    advanceTo(Time::max());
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
    void consider(TimeRange range, Activity activity, const GpuWork& work) {
        auto& kept = kept_[activity];
        const auto place = std::ranges::find_if(
            kept, [&](const auto& other) { return other.first.length() < range.length(); });
        if (place != kept.end() || kept.size() < examplesPerActivity) {
            kept.emplace(place, range, &work);
            kept.resize(std::min(kept.size(), examplesPerActivity));
        }
    }

    std::vector<ActivityExample> examples(const std::deque<std::string>& names) const {
        std::vector<ActivityExample> all;
        for (const Activity activity : allOf<Activity>()) {
            for (const auto& [range, work] : kept_[activity]) {
                all.push_back({activity, range, names[work->name], work->kind, work->row});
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
        for (; slice != slices.end() && slice->range.end <= step.end(); ++slice) {
            compute += slice->time[Activity::Compute] + slice->time[Activity::Graph];
            comm += slice->time[Activity::Comm];
        }
        step.compute = compute;
        step.comm = comm;
    }
}

} // namespace

GpuProfile profileGpu(std::span<const GpuWork> work, std::span<const StepMark> marks,
                      const std::deque<std::string>& names) {
    GpuProfile result{{}, projectSteps(work, marks)};
    Profile& profile = result.profile;
    takeKernelTotals(work, profile);

    std::vector<TimeRange> parts;
    parts.reserve(result.steps.size());
    for (const StepRecord& step : result.steps) {
        parts.push_back({step.start, step.end()});
    }
    if (parts.empty()) {
        parts.push_back(profile.range);
    } else {
        profile.stepMark = names[marks.front().name];
    }
    const TimeRange covered{parts.front().begin, parts.back().end};
    profile.slices = emptySlices(parts);

    LongestStretches longest;
    auto slice = profile.slices.begin();
    forEachStretch(work, [&](TimeRange range, Activity activity, const GpuWork& item) {
        range = range.clippedTo(covered);
        if (range.empty()) {
            return;
        }
        longest.consider(range, activity, item);
        for (; slice != profile.slices.end(); ++slice) {
            slice->time[activity] += range.clippedTo(slice->range).length();
            if (slice->range.end >= range.end) {
                break;
            }
        }
    });
    profile.examples = longest.examples(names);
    splitSteps(profile.slices, result.steps);
    return result;
}

} // namespace badput
