#include "core/analysis/assembly/assembly.h"

#include "core/analysis/assembly/experiments.h"
#include "core/analysis/assembly/fault_placement.h"
#include "core/analysis/assembly/google_marks.h"
#include "core/analysis/assembly/host_names.h"
#include "core/analysis/assembly/other_jobs.h"
#include "core/analysis/assembly/rank_logs.h"
#include "core/analysis/assembly/source_names.h"
#include "core/analysis/assembly/step_sources.h"
#include "core/analysis/assembly/undated_launches.h"
#include "core/analysis/statistics.h"
#include "core/model/text.h"
#include "core/model/units.h"

#include <fmt/format.h>

#include <set>
#include <utility>

namespace badput {
namespace {

using namespace std::chrono_literals;

/// Where Badput's own events say that the job ran.
std::optional<TimeRange> spanOfEvents(const CaseFile& file, const Facts& facts,
                                      std::span<const SourceClock> clocks) {
    std::optional<TimeRange> span;
    const auto cover = [&](TimeRange range) { span = range.unitedWith(span.value_or(range)); };
    std::vector<bool> launched(clocks.size());
    for (const LaunchRecord& launch : facts.launches) {
        launched.at(indexOf(launch.where.source)) = true;
    }
    for (const JobRecord& job : facts.jobs) {
        cover({job.time, job.time});
    }
    for (const ChunkInfo& chunk : file.chunks(ChunkKind::Steps)) {
        if (std::ranges::none_of(chunk.sources,
                                 [&](SourceId id) { return launched.at(indexOf(id)); })) {
            const SourceClock& clock = clocks[indexOf(chunk.sources.front())];
            cover({clock.toUtc(chunk.range.begin), clock.toUtc(chunk.range.end)});
        }
    }
    return span;
}

/// Steps without times may go on for days after the warnings of the start-up, which have them.
bool isEndUnknown(const LaunchGroup& group) {
    const auto mayPrecedeSteps = [](const LaunchRecord& launch) {
        const Time end = launch.end.value_or(undated);
        return launch.steps > 0 ? !launch.hasTimedSteps() && end < launch.stepsPlaced.begin + 1ms
                                : launch.console && launch.kind != LaunchKind::Allocation &&
                                      launch.status == Status::Unknown;
    };
    const auto datesEnd = [](const FaultRecord& fault) {
        return !fault.survived && fault.part != ReportPart::Warning &&
               (!fault.estimated || fault.latest);
    };
    if (group.gapUnknown || !isWallClock(group.range.end)) {
        // Without a clock, its length would be that of the saves and evaluations that it times.
        return group.lastStep && group.range.length() >= 1s &&
               std::ranges::none_of(group.launches,
                                    [](const LaunchRecord& launch) {
                                        return launch.hasTimedSteps() ||
                                               (launch.begin && launch.steps == 0);
                                    }) &&
               std::ranges::any_of(group.facts.phases, [&](const PhaseRecord& phase) {
                   return 2 * phase.range.length() > group.range.length();
               });
    }
    return group.lastStep && std::ranges::all_of(group.launches, mayPrecedeSteps) &&
           std::ranges::none_of(group.facts.faults, datesEnd);
}

/// A job that has failed may still be dying when the next begins. By its time, what it prints then
/// would be taken for the next one's.
void dropFaultsAfterStartOf(const LaunchGroup& next, LaunchGroup& group) {
    const auto isLate = [&](const FaultRecord& fault) { return fault.time >= next.range.begin; };
    const auto endedItBefore = [&](const FaultRecord& fault) {
        return !fault.survived && !isLate(fault);
    };
    if (group.jobId != next.jobId && std::ranges::any_of(group.facts.faults, endedItBefore)) {
        std::erase_if(group.facts.faults, isLate);
    }
}

class Assembler {
public:
    Assembler(Assembly& assembly, std::optional<TimeRange> events)
        : assembly_(&assembly), facts_(&assembly.facts), events_(events),
          eventsHaveStarts_(std::ranges::count(facts_->jobs, JobEvent::Start, &JobRecord::event) >
                            0),
          placesGiven_(!facts_->ranks.empty()) {}

    void add(LaunchGroup& group, const LaunchGroup* next) {
        const bool besideEvents =
            events_ && (!group.dated || (group.gapUnknown && !group.lastStep) ||
                        group.range.overlaps({events_->begin - 1h, events_->end + 1h}));
        if (besideEvents && (!group.dated || (group.gapUnknown && !group.lastStep))) {
            group.range = {events_->end, events_->end};
        }
        placeFaults(group);
        if (next != nullptr) {
            dropFaultsAfterStartOf(*next, group);
        }
        const std::size_t chosen = chooseStepSources(group);
        uniteSaves(group, chosen);
        if (!besideEvents || (group.showsProgress && !eventsHaveStarts_)) {
            addJobs(group, next);
            addDetails(group, chosen);
        }
        std::set<SourceLine> kept;
        for (const LaunchRecord& launch : launchesOfRanks(group, chosen)) {
            assembly_->ofRanks[launch.where.source].emplace_back(launch, kept.empty());
            kept.insert(launch.where);
        }
        for (const LaunchRecord& launch : std::span(group.launches).subspan(chosen)) {
            if (!kept.contains(launch.where)) {
                leaveOut(launch);
            }
        }
        std::ranges::move(group.steps, std::back_inserter(assembly_->madeSteps));
        addPlaces(group);
        std::ranges::move(group.facts.faults, std::back_inserter(facts_->faults));
        std::ranges::move(group.facts.phases, std::back_inserter(facts_->phases));
        // Each of thousands of ranks' logs may repeat a setting.
        std::ranges::stable_sort(group.facts.settings, std::greater(), &SettingRecord::origin);
        std::set<std::string> given;
        for (SettingRecord& setting : group.facts.settings) {
            if (setting.from || given.insert(setting.key).second) {
                setting.from = setting.from.value_or(group.range.begin);
                facts_->settings.push_back(std::move(setting));
            }
        }
    }

    void leaveOut(const LaunchRecord& launch) {
        if (launch.steps > 0) {
            assembly_->dropped[launch.where.source].emplace_back(launch.where.line,
                                                                 launch.lastLine);
        }
    }

private:
    void addJobs(LaunchGroup& group, const LaunchGroup* next) {
        if (next != nullptr) {
            group.range.end = std::clamp(next->range.begin, group.range.begin, group.range.end);
        }
        if (group.submitted) {
            facts_->jobs.push_back({std::min(*group.submitted, group.range.begin), JobEvent::Submit,
                                    Status::Unknown, group.jobId, group.beginsAt});
        }
        facts_->jobs.push_back({group.range.begin,
                                JobEvent::Start,
                                Status::Unknown,
                                group.jobId,
                                group.beginsAt,
                                {},
                                true});
        Status status = settledStatus(group);
        // A log that just stops shows no end; if another attempt follows, that was its end.
        if (status == Status::Unknown && !hasUnsurvivedFault(group) && next != nullptr &&
            group.showsProgress && group.range.end > group.lastProgress && !group.gapUnknown) {
            status = Status::Failed;
        }
        // Without an end between them, two starts that are close would be taken for one.
        const bool needsEnd =
            next != nullptr && (group.gapUnknown || next->range.begin - group.range.begin < 10s);
        if (status != Status::Unknown || hasUnsurvivedFault(group) || !group.showsProgress ||
            needsEnd) {
            // At one instant ends come before starts, so this one would end the attempt before.
            const bool instant =
                group.range.empty() && next != nullptr && next->range.begin > group.range.end;
            facts_->jobs.push_back({group.range.end + Duration(instant ? 1 : 0),
                                    JobEvent::End,
                                    status,
                                    group.jobId,
                                    group.endsAt,
                                    {},
                                    true});
        }
    }

    void addDetails(const LaunchGroup& group, std::size_t chosen) {
        LoggedAttempt& attempt = assembly_->attempts.emplace_back();
        attempt.range = group.range;
        attempt.showsProgress = group.showsProgress;
        attempt.gapUnknown = group.gapUnknown;
        attempt.endUnknown = isEndUnknown(group);
        attempt.hangStart = hangStartOf(group);
        attempt.showsSaves = std::ranges::any_of(group.launches, &LaunchRecord::showsSaves);
        attempt.hosts = group.hosts;
        for (const LaunchRecord& launch : group.launches) {
            attempt.lines.emplace_back(launch.where, launch.lastLine);
        }
        for (const ArgumentRecord& argument : group.facts.arguments) {
            attempt.arguments.emplace(argument.key, argument.value);
        }
        LaunchRecord& steps = attempt.steps = chosen > 0 ? group.launches.front() : LaunchRecord();
        for (const LaunchRecord& launch : std::span(group.launches).first(chosen)) {
            steps.stepsBefore = std::min(steps.stepsBefore, launch.stepsBefore);
            steps.firstStep = std::min(steps.firstStep, launch.firstStep);
            steps.lastStep = std::max(steps.lastStep, launch.lastStep);
            steps.timing = std::max(steps.timing, launch.timing);
        }
    }

    /// A rank that this attempt's logs do not place is nowhere, not where it was before.
    void addPlaces(LaunchGroup& group) {
        if (placesGiven_) {
            return;
        }
        std::map<Rank, RankRecord> now;
        for (RankRecord& record : group.facts.ranks) {
            if (RankRecord& place = now[record.rank];
                place.pci.empty() && (!place.gpuIndex || record.gpuIndex)) {
                place = std::move(record);
            }
        }
        for (const auto& [rank, host] : hostsBefore_) {
            now.try_emplace(rank, RankRecord{rank, {}, {}, {}, {}, {}, {}, group.beginsAt, true});
        }
        firstBegin_ = std::min(firstBegin_, group.range.begin);
        for (auto& [rank, place] : now) {
            const auto [before, isNew] = hostsBefore_.try_emplace(rank, place.host);
            if (isNew && firstBegin_ < group.range.begin) {
                facts_->ranks.push_back({rank, firstBegin_, {}, {}, {}, {}, {}, place.where, true});
            }
            if (isNew || std::exchange(before->second, place.host) != place.host) {
                place.from = group.range.begin;
                facts_->ranks.push_back(std::move(place));
            }
        }
    }

    Assembly* assembly_;
    Facts* facts_;
    std::optional<TimeRange> events_;
    bool eventsHaveStarts_;
    bool placesGiven_;
    std::map<Rank, std::string> hostsBefore_;
    Time firstBegin_ = Time::max();
};

void leaveOutStrays(const std::vector<Stray>& strays, Assembly& assembly) {
    std::set<SourceLine> others;
    for (const Stray& stray : strays) {
        if (stray.isStep) {
            assembly.dropped[stray.where.source].emplace_back(stray.where.line, stray.where.line);
        } else {
            others.insert(stray.where);
        }
    }
    const auto isStray = [&](const auto& record) { return others.contains(record.where); };
    std::erase_if(assembly.facts.jobs, isStray);
    std::erase_if(assembly.facts.phases, isStray);
    std::erase_if(assembly.facts.faults, isStray);
}

/// A host's kernel log covers other jobs too.
void screenKernelFaults(Assembly& assembly, std::span<const Source> sources) {
    const HostNames names(assembly);
    const bool logged = !assembly.attempts.empty();
    std::erase_if(assembly.facts.faults, [&](FaultRecord& fault) {
        const Source& source = sources[indexOf(fault.where.source)];
        if (!source.traits.coversOtherJobs) {
            return false;
        }
        fault.host = fault.host.empty() ? names.inPath(source.name) : names.spelling(fault.host);
        if (fault.part == ReportPart::Untimed) {
            fault.time = logged ? assembly.attempts.back().range.end : undated;
            fault.earliest = undated;
        }
        const LoggedAttempt* attempt = assembly.attemptAt(fault.time);
        const bool elsewhere = attempt != nullptr && !attempt->hosts.empty() &&
                               !fault.host.empty() &&
                               std::ranges::count(attempt->hosts, fault.host) == 0;
        return logged ? elsewhere || attempt == nullptr || fault.time > attempt->range.end + 1h
                      : fault.part == ReportPart::Untimed;
    });
}

void moveToUtc(const Assembly& assembly, StepRecord& step) {
    if (const auto launches = assembly.moved.find(step.source); launches != assembly.moved.end()) {
        const auto later =
            std::ranges::upper_bound(launches->second, step.line, {},
                                     [](const LaunchRecord& launch) { return launch.where.line; });
        if (later != launches->second.begin() && step.line <= std::prev(later)->lastLine) {
            const LaunchRecord& launch = *std::prev(later);
            const Time end = mapTime(step.end(), launch.stepsStored, launch.stepsPlaced);
            step.start = mapTime(step.start, launch.stepsStored, launch.stepsPlaced);
            step.duration = end - step.start;
            return;
        }
    }
    step.start = assembly.clocks.at(indexOf(step.source)).toUtc(step.start);
}

} // namespace

bool Assembly::movesStepsOf(SourceId source) const {
    return dropped.contains(source) || moved.contains(source) || ofRanks.contains(source) ||
           clocks.at(indexOf(source)).moves() || !hostClocks.offsets().empty();
}

void Assembly::place(StepRecord step, std::vector<StepRecord>& placed) const {
    if (const auto lines = dropped.find(step.source);
        lines != dropped.end() && std::ranges::any_of(lines->second, [&](const auto& range) {
            return range.first <= step.line && step.line <= range.second;
        })) {
        return;
    }
    moveToUtc(*this, step);
    bool alsoOfJob = false;
    if (const auto launches = ofRanks.find(step.source); launches != ofRanks.end()) {
        for (const auto& [launch, ofJob] : launches->second) {
            if (launch.where.line <= step.line && step.line <= launch.lastLine) {
                step.rank = launch.rank.value_or(0);
                alsoOfJob = ofJob;
            }
        }
    }
    if (!hostClocks.offsets().empty()) {
        step.start += step.rank ? hostClocks.correctionOf(*step.rank, step.start)
                                : clocks.at(indexOf(step.source)).correction;
    }
    if (alsoOfJob) {
        placed.emplace_back(step).rank = {};
    }
    // A console log counts the job's tokens, whereas a rank's record would be read as its own
    // share.
    step.tokens = step.rank && ofRanks.contains(step.source) ? Maybe<std::int64_t>() : step.tokens;
    placed.push_back(step);
}

const LoggedAttempt* Assembly::attemptAt(Time time) const {
    const auto later = std::ranges::upper_bound(
        attempts, time, {}, [](const LoggedAttempt& attempt) { return attempt.range.begin; });
    return later == attempts.begin() ? nullptr : &*std::prev(later);
}

Assembly assemble(const CaseFile& file, const UserSettings& user) {
    Assembly assembly;
    const std::vector<Source> sources = file.sources();
    Facts& facts = assembly.facts = file.facts();
    nameJobsAfterFiles(facts.launches, sources);
    leaveOutOtherJobs(facts);
    assembly.clocks = findClocks(sources, facts, user);
    moveToUtc(facts, assembly.clocks);
    const auto events = spanOfEvents(file, facts, assembly.clocks);

    std::vector<Launch> launches = takeLaunches(facts);
    placeUndatedLaunches(launches, sources);
    for (std::size_t i = 0; i < launches.size(); ++i) {
        const LaunchRecord& launch = facts.launches[i] = launches[i].record;
        if (launch.hasTimedSteps() && launch.stepsStored != launch.stepsPlaced &&
            (launches[i].moved || launch.timing != StepTiming::Timestamps)) {
            assembly.moved[launch.where.source].push_back(launch);
        }
    }
    std::ranges::move(launchesOfMarks(std::exchange(facts.marks, {})),
                      std::back_inserter(launches));
    const DumpSets dumps(facts, sources);
    assembly.hangs = findHangs(facts.pending, dumps);
    assembly.arrivals = findArrivals(std::exchange(facts.arrivals, {}), dumps);
    joinDumps(launches, assembly.hangs, dumps);
    std::vector<LaunchGroup> groups = groupLaunches(std::move(launches), sources);
    const std::vector<std::size_t> belongsTo = findExperiments(groups, user, assembly);

    Assembler assembler(assembly, events);
    std::vector<LaunchGroup*> chosen;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        if (belongsTo[i] == assembly.chosen) {
            chosen.push_back(&groups[i]);
            continue;
        }
        for (const LaunchRecord& launch : groups[i].launches) {
            assembler.leaveOut(launch);
        }
    }
    assembly.savesFromFiles = addCheckpointFiles(chosen, std::exchange(facts.checkpoints, {}));
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        nameRanksOfLogs(*chosen[i], sources);
        assembler.add(*chosen[i], i + 1 < chosen.size() ? chosen[i + 1] : nullptr);
    }
    screenKernelFaults(assembly, sources);
    leaveOutStrays(file.strays(), assembly);
    assembly.hostClocks = HostClocks(file.clockOffsets(), facts);
    assembly.hostClocks.correct(facts, assembly.clocks);
    facts.arguments.clear();
    return assembly;
}

} // namespace badput
