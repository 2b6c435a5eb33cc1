#include "core/analysis/assembly/launch_groups.h"

#include "core/analysis/assembly/source_names.h"
#include "core/model/limits.h"
#include "core/model/slurm_lists.h"
#include "core/model/text.h"

#include <deque>
#include <ranges>

namespace badput {
namespace {

using namespace std::chrono_literals;

/// Hosts' clocks agree to within a few seconds.
constexpr Duration clockSlack = 10s;
constexpr std::size_t mostSearched = 256;

TimeRange rangeOf(const LaunchRecord& launch) {
    const Time begin = launch.begin.value_or(undated);
    return {begin, std::max(begin, launch.end.value_or(begin))};
}

Duration distanceBetween(TimeRange a, TimeRange b) {
    return std::max({a.begin - b.end, b.begin - a.end, Duration()});
}

bool agree(const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
}

void fillIfEmpty(std::string& text, const std::string& with) {
    text = text.empty() ? with : text;
}

template <class Record>
void appendAll(std::vector<Record>& to, const std::vector<Record>& from) {
    to.insert(to.end(), from.begin(), from.end());
}

class LaunchGrouper {
public:
    explicit LaunchGrouper(std::span<const Source> sources) : sources_(sources) {}

    void addWithProgress(Launch& launch) {
        const LaunchRecord& record = launch.record;
        auto recent = groups_ | std::views::reverse | std::views::take(mostSearched);
        const auto same = std::ranges::find_if(
            recent, [&](const LaunchGroup& group) { return isSameLaunch(group, launch); });
        LaunchGroup& group = same != recent.end() ? *same : open(launch);
        group.showsProgress = true;
        group.lastProgress = std::max(group.lastProgress, record.lastProgress);
        if (record.steps > 0) {
            group.firstStep =
                std::min(group.firstStep.value_or(record.firstStep), record.firstStep);
            group.lastStep = std::max(group.lastStep.value_or(0), record.lastStep);
        }
        fillIfEmpty(group.experiment, record.experiment);
        fillIfEmpty(group.resumes, record.resumes);
        appendAll(group.steps, launch.steps);
        share(launch, {&group});
    }

    /// Errors or dumps, which may cover several launches in one allocation.
    void addErrorsOrDump(Launch& launch) {
        const LaunchRecord& record = launch.record;
        const TimeRange range = rangeOf(record);
        const Duration slack = record.kind == LaunchKind::Dump ? 1h : 2min;
        std::vector<LaunchGroup*> own;
        std::vector<LaunchGroup*> near;
        for (LaunchGroup& group : groups_) {
            if (areLaidTogether(group, launch)) {
                share(launch, {&group});
                return;
            }
            if (launch.gapUnknown) {
                continue;
            }
            if (isOwn(group, record)) {
                own.push_back(&group);
            } else if (record.begin && agree(group.jobId, record.jobId) &&
                       !hasSource(group, record) && !isOfSeries(group, record) &&
                       distanceBetween(group.range, range) <= slack &&
                       !failedBefore(launch, group) && !startsAfterFailureOf(group, record)) {
                near.push_back(&group);
            }
        }
        std::vector<LaunchGroup*> targets = own.empty() ? near : own;
        if (record.begin) {
            // A job may hang in silence for hours, so its errors need not overlap its steps.
            std::erase_if(targets,
                          [&](const LaunchGroup* g) { return g->range.begin > range.end + 2min; });
            const auto overlapping = std::ranges::find_if(targets, [&](const LaunchGroup* g) {
                return g->range.end >= range.begin || !g->dated;
            });
            const bool lastOnly = overlapping == targets.end() || record.kind == LaunchKind::Dump;
            targets.erase(targets.begin(),
                          lastOnly && !targets.empty() ? targets.end() - 1 : overlapping);
        } else if (targets.empty() && !groups_.empty()) {
            targets = {&*std::ranges::max_element(groups_, {}, &LaunchGroup::range)};
        }
        if (targets.empty() && (record.kind == LaunchKind::Dump || !launch.facts.faults.empty() ||
                                record.status != Status::Unknown || isRestart(record))) {
            targets = {&open(launch)};
        }
        if (!targets.empty()) {
            share(launch, targets);
        } else if (record.showsStart) {
            bareStarts_.push_back(&launch);
        }
    }

    /// A start with neither steps nor faults is an attempt if the same log, or one of the same
    /// series from another job, holds one. Otherwise it may be any program's.
    void addBareStarts() {
        const std::size_t known = std::min(groups_.size(), mostSearched);
        for (Launch* launch : bareStarts_) {
            const LaunchRecord& own = launch->record;
            const auto isSibling = [&](const LaunchRecord& other) {
                return other.where.source == own.where.source ||
                       (!own.jobId.empty() && other.jobId != own.jobId &&
                        nameWithoutNumbers(sourceOf(other)) == nameWithoutNumbers(sourceOf(own)));
            };
            const auto holdsSibling = [&](const LaunchGroup& group) {
                return std::ranges::any_of(group.launches, isSibling);
            };
            const auto overlaps = [&](const LaunchGroup& group) {
                return group.range.overlaps(rangeOf(own));
            };
            if (own.begin && std::ranges::any_of(groups_ | std::views::take(known), holdsSibling) &&
                std::ranges::none_of(groups_, overlaps)) {
                share(*launch, {&open(*launch)});
            }
        }
    }

    /// A log without faults opens no attempt, but it dates one that was laid beside it.
    void addIfItDates(Launch& launch) {
        for (LaunchGroup& group : groups_) {
            if (!group.dated && launch.record.begin && areLaidTogether(group, launch)) {
                share(launch, {&group});
            }
        }
    }

    void addAllocations(std::span<Launch> allocations) {
        std::vector<std::vector<LaunchGroup*>> held(allocations.size());
        for (LaunchGroup& group : groups_) {
            const auto best = std::ranges::min_element(allocations, {}, [&](const Launch& launch) {
                return distanceFromAllocation(group, launch.record);
            });
            if (best != allocations.end() &&
                distanceFromAllocation(group, best->record) < Duration::max()) {
                held[static_cast<std::size_t>(best - allocations.begin())].push_back(&group);
            }
        }
        for (std::size_t i = 0; i < allocations.size(); ++i) {
            const LaunchRecord& record = allocations[i].record;
            if (held[i].empty()) {
                held[i] = {&open(allocations[i])};
            }
            std::ranges::sort(held[i], {}, &LaunchGroup::range);
            share(allocations[i], held[i]);
            for (LaunchGroup* group : held[i]) {
                group->jobName = record.experiment;
            }
            held[i].front()->submitted = record.submitted;
            held[i].back()->schedulerStatus = record.status;
        }
    }

    /// For logs that show only that something ran.
    void addIfNothingElse(std::span<Launch> launches) {
        if (!groups_.empty() || launches.empty()) {
            return;
        }
        const std::vector<LaunchGroup*> only{&open(launches.front())};
        for (Launch& launch : launches) {
            share(launch, only);
        }
    }

    std::vector<LaunchGroup> finish() {
        std::vector<LaunchGroup> groups(std::move_iterator(groups_.begin()),
                                        std::move_iterator(groups_.end()));
        std::ranges::stable_sort(groups, {}, &LaunchGroup::range);
        return groups;
    }

private:
    LaunchGroup& open(const Launch& launch) {
        const LaunchRecord& record = launch.record;
        LaunchGroup& group = groups_.emplace_back();
        group.range = rangeOf(record);
        group.dated = record.begin.has_value();
        group.beginsAt = record.where;
        group.endsAt = {record.where.source, record.endLine};
        return group;
    }

    static bool hasSource(const LaunchGroup& group, const LaunchRecord& record) {
        return !group.launches.empty() && group.launches.back().kind != LaunchKind::Allocation &&
               group.launches.back().where.source == record.where.source;
    }

    const Source& sourceOf(const LaunchRecord& record) const {
        return sources_[indexOf(record.where.source)];
    }

    /// It shows that the job was started again, even if it has no steps that can be read.
    bool isRestart(const LaunchRecord& record) const {
        const auto anyGroup = [&](auto test) {
            return std::ranges::any_of(
                groups_, [&](const LaunchGroup& group) { return test(group, record); });
        };
        // Its steps may be in a file of metrics, which shows no start of its own.
        const auto mayHoldItsSteps = [](const LaunchGroup& group, const LaunchRecord& own) {
            return group.range.begin > own.begin &&
                   std::ranges::none_of(group.launches, &LaunchRecord::console);
        };
        return record.stepsBefore > 0 && record.begin &&
               (anyGroup(hasSource) ||
                (anyGroup(startsAfterFailureOf) && !anyGroup(mayHoldItsSteps)));
    }

    static bool startsAfterFailureOf(const LaunchGroup& group, const LaunchRecord& record) {
        return record.showsStart && group.dated && record.begin > group.range.end + clockSlack &&
               !std::ranges::all_of(group.facts.faults, &FaultRecord::survived);
    }

    static bool failedBefore(const Launch& launch, const LaunchGroup& group) {
        return launch.record.kind == LaunchKind::Errors && !launch.facts.faults.empty() &&
               rangeOf(launch.record).end + clockSlack < group.range.begin;
    }

    /// One had no date, and was laid beside the other.
    static bool areLaidTogether(const LaunchGroup& group, const Launch& launch) {
        return std::ranges::count(group.leaders, launch.leader.value_or(launch.record.where)) > 0;
    }

    /// As train-2.log is to train-1.log, when it begins after that has ended.
    bool isOfSeries(const LaunchGroup& group, const LaunchRecord& record) const {
        const Source& other = sourceOf(group.launches.empty() ? record : group.launches.front());
        return record.showsStart && record.begin > group.range.end &&
               nameWithoutNumbers(other) == nameWithoutNumbers(sourceOf(record)) &&
               nameWithoutRank(other) != nameWithoutRank(sourceOf(record));
    }

    /// Of the same job, or the other half of a pair such as train.out and train.err.
    bool isOwn(const LaunchGroup& group, const LaunchRecord& record) const {
        if (group.launches.empty() || hasSource(group, record)) {
            return false;
        }
        return group.jobId.empty() || record.jobId.empty()
                   ? stemOfSource(sourceOf(group.launches.front())) ==
                         stemOfSource(sourceOf(record))
                   : group.jobId == record.jobId;
    }

    /// Another node's or another logger's view of it, or the next part of a log that was rotated.
    bool isSameLaunch(const LaunchGroup& group, const Launch& launch) const {
        const LaunchRecord& record = launch.record;
        if (areLaidTogether(group, launch)) {
            return true;
        }
        if (!agree(group.jobId, record.jobId) || !agree(group.experiment, record.experiment) ||
            hasSource(group, record) || !record.begin || !group.dated) {
            return false;
        }
        const TimeRange range = rangeOf(record);
        const Duration shared =
            std::min(range.end, group.range.end) - std::max(range.begin, group.range.begin);
        const bool faultSinceProgress =
            std::ranges::any_of(group.facts.faults, [&](const FaultRecord& fault) {
                return !fault.survived &&
                       (fault.estimated ? !(fault.latest < group.lastProgress) || !fault.latest
                                        : !(fault.time < group.lastProgress));
            });
        const bool continues = record.steps > 0 && group.lastStep &&
                               record.firstStep > group.lastStep && record.experiment.empty() &&
                               !record.showsStart && !faultSinceProgress &&
                               group.logStatus == Status::Unknown && shared > -1min;
        // One half of a pair such as train.out and train.err may have only a few timestamps.
        const bool otherHalf =
            (record.steps == 0 || !group.lastStep) && isOwn(group, record) && shared > -10min;
        return (2 * shared >= std::min(range.length(), group.range.length()) &&
                !launch.gapUnknown) ||
               continues || otherHalf;
    }

    /// How badly an allocation fits as the one that held a group; the maximum if it cannot be.
    static Duration distanceFromAllocation(const LaunchGroup& group,
                                           const LaunchRecord& allocation) {
        const TimeRange held{allocation.begin.value_or(undated),
                             allocation.end.value_or(limits::latestTime)};
        if (!group.jobId.empty() && group.jobId == allocation.jobId) {
            const Duration distance =
                distanceBetween(held, {group.range.middle(), group.range.middle()});
            return distance < 2min || !group.dated ? distance - 24h * 365 * 100 : Duration::max();
        }
        const bool inside =
            group.range.begin >= held.begin - 1min && group.range.end <= held.end + 2min;
        return inside && !group.launches.empty() && group.launches.front().jobId.empty()
                   ? std::chrono::abs(group.range.begin - held.begin)
                   : Duration::max();
    }

    static void stretch(LaunchGroup& group, TimeRange range, const LaunchRecord& record) {
        if (!group.dated || (isWallClock(range.end) && !isWallClock(group.range.end))) {
            group.range = {range.begin, range.begin};
            group.dated = true;
        }
        group.beginsAt = range.begin < group.range.begin ? record.where : group.beginsAt;
        group.endsAt = range.end > group.range.end ? SourceLine{record.where.source, record.endLine}
                                                   : group.endsAt;
        group.range = group.range.unitedWith(range);
    }

    /// Gives the groups, which are in order of time, what a launch knows.
    static void share(Launch& launch, const std::vector<LaunchGroup*>& groups) {
        const LaunchRecord& record = launch.record;
        for (LaunchGroup* group : groups) {
            // A dump holds the last few operations, which say nothing of the start.
            TimeRange range = rangeOf(record);
            range.begin = group == groups.front() ? range.begin : group->range.begin;
            range.end = group == groups.back() ? range.end : group->range.end;
            // The scheduler has said when the job ran, and a shared file of errors covers many.
            const bool bounded = std::ranges::any_of(group->launches, [](const LaunchRecord& own) {
                return own.kind == LaunchKind::Allocation && own.console;
            });
            if (record.begin && !bounded &&
                (!group->dated || isWallClock(range.end) || !isWallClock(group->range.end))) {
                stretch(*group, range, record);
            }
            fillIfEmpty(group->jobId, record.jobId);
            // The scheduler's own record outweighs what a job script printed.
            if (!record.hosts.empty() &&
                (group->hosts.empty() || record.kind == LaunchKind::Allocation)) {
                group->hosts = expandHostList(record.hosts);
            }
            group->launches.push_back(record);
            if (const SourceLine leader = launch.leader.value_or(record.where);
                std::ranges::count(group->leaders, leader) == 0) {
                group->leaders.push_back(leader);
            }
            group->gapUnknown |= launch.gapUnknown;
            appendAll(group->facts.settings, launch.facts.settings);
            appendAll(group->facts.ranks, launch.facts.ranks);
            appendAll(group->facts.arguments, launch.facts.arguments);
        }
        if (LaunchGroup& last = *groups.back();
            record.kind != LaunchKind::Allocation && record.status != Status::Unknown) {
            last.endInferred =
                record.endInferred && (last.endInferred || last.logStatus == Status::Unknown);
            last.logStatus = std::max(last.logStatus, record.status);
        }
        appendAll(groups.front()->facts.phases, launch.facts.phases);
        for (FaultRecord& fault : launch.facts.faults) {
            const Time time =
                fault.time == undated ? fault.latest.value_or(Time::max()) : fault.time;
            const auto later =
                std::find_if(groups.begin() + 1, groups.end(),
                             [&](const LaunchGroup* g) { return g->range.begin > time; });
            (*std::prev(later))->facts.faults.push_back(std::move(fault));
        }
    }

    std::span<const Source> sources_;
    std::deque<LaunchGroup> groups_;
    std::vector<Launch*> bareStarts_;
};

} // namespace

std::vector<Launch> takeLaunches(Facts& facts) {
    std::ranges::sort(facts.launches, {}, &LaunchRecord::where);
    std::vector<Launch> launches(facts.launches.size());
    for (std::size_t i = 0; i < launches.size(); ++i) {
        launches[i].record = facts.launches[i];
    }
    const auto handOver = [&]<class Record>(std::vector<Record> Facts::* list) {
        std::ranges::stable_sort(facts.*list, {}, &Record::where);
        std::vector<Record> others;
        for (Record& record : facts.*list) {
            const auto later =
                std::ranges::upper_bound(launches, record.where, {},
                                         [](const Launch& launch) { return launch.record.where; });
            const bool owned = later != launches.begin() &&
                               std::prev(later)->record.where.source == record.where.source;
            (owned ? std::prev(later)->facts.*list : others).push_back(std::move(record));
        }
        facts.*list = std::move(others);
    };
    handOver(&Facts::settings);
    handOver(&Facts::ranks);
    handOver(&Facts::phases);
    handOver(&Facts::faults);
    handOver(&Facts::arguments);
    return launches;
}

void joinDumps(std::vector<Launch>& launches, std::span<const Hang> hangs, const DumpSets& sets) {
    std::map<std::size_t, Launch> folders;
    std::erase_if(launches, [&](const Launch& launch) {
        const LaunchRecord& record = launch.record;
        if (record.kind == LaunchKind::Dump && record.begin) {
            LaunchRecord& all =
                folders.try_emplace(sets.setOf(record.where.source), launch).first->second.record;
            all.begin = std::min(all.begin, record.begin);
            all.end = std::max(all.end, record.end);
        }
        return record.kind == LaunchKind::Dump;
    });
    for (const Hang& hang : hangs) {
        Launch& launch = folders[hang.dumpSet];
        FaultRecord& fault = launch.facts.faults.emplace_back();
        fault.time = launch.record.end.value_or(hang.time);
        fault.message = "Flight recorder: " + textOf(hang.evidence.front());
        fault.where = hang.evidence.front().where;
    }
    std::ranges::move(folders | std::views::values, std::back_inserter(launches));
}

std::vector<LaunchGroup> groupLaunches(std::vector<Launch> launches,
                                       std::span<const Source> sources) {
    std::ranges::stable_sort(launches, {}, [](const Launch& launch) {
        const LaunchRecord& record = launch.record;
        return std::tuple(record.kind, record.kind == LaunchKind::Allocation && !record.console,
                          !record.begin, record.begin);
    });
    const auto ofKind = [&](LaunchKind kind) {
        return std::ranges::equal_range(launches, kind, {},
                                        [](const Launch& l) { return l.record.kind; });
    };
    LaunchGrouper grouper(sources);
    for (Launch& launch : ofKind(LaunchKind::WithProgress)) {
        grouper.addWithProgress(launch);
    }
    // A scheduler's reports in the log itself say which job each error there belongs to.
    const std::span<Launch> allocations = ofKind(LaunchKind::Allocation);
    const auto inLogs = static_cast<std::size_t>(std::ranges::count_if(
        allocations, [](const Launch& launch) { return launch.record.console; }));
    grouper.addAllocations(allocations.first(inLogs));
    for (Launch& launch : ofKind(LaunchKind::Errors)) {
        grouper.addErrorsOrDump(launch);
    }
    grouper.addBareStarts();
    for (Launch& launch : ofKind(LaunchKind::Errors)) {
        grouper.addIfItDates(launch);
    }
    grouper.addAllocations(allocations.subspan(inLogs));
    for (Launch& launch : ofKind(LaunchKind::Dump)) {
        grouper.addErrorsOrDump(launch);
    }
    grouper.addIfNothingElse(ofKind(LaunchKind::Errors));
    grouper.addIfNothingElse(ofKind(LaunchKind::Silent));
    return grouper.finish();
}

} // namespace badput
