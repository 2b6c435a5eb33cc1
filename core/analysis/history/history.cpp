#include "core/analysis/history/history.h"

#include "core/analysis/assembly/assembly.h"
#include "core/analysis/history/attempts.h"
#include "core/analysis/history/logged_work.h"
#include "core/analysis/history/outcome.h"
#include "core/analysis/history/phases.h"
#include "core/analysis/history/rollback.h"
#include "core/analysis/history/step_placement.h"
#include "core/analysis/statistics.h"
#include "core/model/text.h"
#include "core/model/units.h"

#include <fmt/format.h>

#include <ranges>

namespace badput {
namespace {

TimeRange windowOf(const History& history, const std::vector<Phase>& phases) {
    TimeRange window{Time::max(), Time::min()};
    for (const JobRecord& job : history.jobs) {
        window = window.unitedWith({job.time, job.time});
    }
    for (const Phase& phase : phases) {
        window = window.unitedWith(phase.range);
    }
    for (const Attempt& attempt : history.attempts) {
        window = window.unitedWith(attempt.range);
    }
    return window;
}

/// A kernel log covers other hosts and GPUs too. That can be told only if every rank is placed.
bool isOfOtherJob(const History& history, const Fault& fault) {
    const FaultRecord& record = fault.record;
    const auto gpus = history.settings.at(record.time).gpus;
    if (fault.layer != FaultLayer::Outside || record.host.empty() || record.rank || !gpus ||
        fault.role == Role::Harmless || (fault.signature != nullptr && fault.signature->status)) {
        return false;
    }
    const std::string host = shortHost(record.host);
    const std::string pci =
        fault.category == Category::Software ? pciAddressIn(record.message) : "";
    for (Rank rank = 0; rank < *gpus; ++rank) {
        const RankRecord* place = history.ranks.at(rank, record.time);
        if (place == nullptr || place->host.empty() ||
            (shortHost(place->host) == host &&
             (pci.empty() || place->pci.empty() || samePciAddress(pci, place->pci)))) {
            return false;
        }
    }
    return true;
}

void takeFromLog(const LoggedAttempt& logged, Attempt& attempt) {
    const LaunchRecord& steps = logged.steps;
    attempt.timing = steps.timing;
    attempt.stepsBefore = steps.stepsBefore;
    attempt.gapUnknown = logged.gapUnknown;
    attempt.endUnknown = logged.endUnknown;
    attempt.hangStart = logged.hangStart;
    attempt.logsMeans = logged.showsProgress;
    if (attempt.logged.empty() && (!logged.showsProgress || steps.steps > 0)) {
        attempt.unlogged = {attempt.range};
    }
    const StepNumber timed = attempt.logged.empty()
                                 ? steps.stepsBefore.value_or(steps.firstStep - 1)
                                 : attempt.logged.back().number;
    if (steps.steps > 0 && steps.lastStep > timed && !steps.perRank &&
        (attempt.logged.empty() || steps.console)) {
        attempt.untimed = {timed + 1, steps.lastStep};
    }
}

/// That one attempt's log would show a save says nothing of a later attempt that trained too.
bool wouldShowLastSave(std::span<const LoggedAttempt> attempts) {
    for (const LoggedAttempt& attempt : std::views::reverse(attempts)) {
        if (attempt.showsSaves || attempt.steps.steps > 0) {
            return attempt.showsSaves;
        }
    }
    return false;
}

} // namespace

std::span<const Fault> Attempt::unsurvivedFaults() const {
    const std::size_t finished = logged.size() - (inFlight != nullptr ? 1 : 0);
    const Time lastStart = finished == 0 ? Time::min() : logged[finished - 1].range.begin;
    return {std::ranges::upper_bound(faults, lastStart, {},
                                     [](const Fault& fault) { return fault.record.time; }),
            faults.end()};
}

std::optional<StepNumber> Attempt::firstStep() const {
    if (!steps.empty()) {
        return steps.front().first();
    }
    return untimed ? std::optional(untimed->first) : std::nullopt;
}

std::optional<StepNumber> Attempt::lastStep() const {
    if (untimed) {
        return untimed->last;
    }
    return steps.empty() ? std::nullopt : std::optional(steps.back().last);
}

Time Attempt::progressedUntil() const {
    if (!steps.empty() || unlogged.empty()) {
        return lastProgress;
    }
    return stuckSince();
}

Time Attempt::stuckSince() const {
    const auto ofHang = weighing.isHang() ? hangStart : std::nullopt;
    const auto since = cause != nullptr ? cause->record.time : ofHang;
    return std::clamp(since.value_or(range.end), lastProgress, range.end);
}

bool History::silent() const {
    return !traceOnly && !attempts.empty() && attempts.back().end == nullptr &&
           attempts.back().status == Status::Unknown;
}

History buildHistory(const Assembly& assembly, const Derived& derived, bool traceOnly,
                     const UserSettings& user, const UserSettings& defaults) {
    const Facts& facts = assembly.facts;
    const Time firstStepEnd = derived.steps.empty() ? Time::max() : derived.steps.front().range.end;
    std::vector<SettingRecord> settings = loggedWork(assembly, derived.steps);
    settings.insert(settings.end(), facts.settings.begin(), facts.settings.end());
    History history(RunSettings(std::move(settings), user, defaults, firstStepEnd),
                    mapRanks(facts, derived.traces.profiles));
    history.traces = &derived.traces;
    history.assembly = &assembly;
    history.traceOnly = traceOnly;
    history.jobs = facts.jobs;
    // At one instant, an attempt ends before the next is submitted and starts.
    sortByContent(history.jobs, [](const JobRecord& job) {
        return std::tuple(job.time, job.event != JobEvent::End, job.event, job.status,
                          std::string_view(job.jobId), job.rank);
    });
    history.faults = classifyFaults(facts.faults, *history.signatures);
    for (Fault& fault : history.faults) {
        fault.role = isOfOtherJob(history, fault) ? Role::Harmless : fault.role;
    }
    const std::vector<Phase> phases = unitePhases(facts.phases);

    if (traceOnly) {
        history.attempts = findCaptures(derived.steps, derived.traces.profiles);
    } else {
        history.attempts = findAttempts(history.jobs, derived.steps, phases);
        for (Attempt& attempt : history.attempts) {
            if (const LoggedAttempt* logged = assembly.attemptAt(attempt.range.begin)) {
                takeFromLog(*logged, attempt);
            }
        }

        decideOutcomes(history.attempts, history.faults, facts.stacks,
                       history.settings.at(Time::max()).settings.flag("dead"));
    }
    history.window = windowOf(history, phases);
    if (history.window.end < history.window.begin && !facts.fabric.empty()) {
        history.window = {}; // A fabric can be accepted before any job has run on it.
    }
    if (history.window.end < history.window.begin && !facts.kernels.empty()) {
        throw NothingToShow(
            "holds figures for kernels, but no timeline. Open it together with a trace of "
            "the run, such as an SQLite export or `nsys stats -r cuda_gpu_trace`");
    }
    if (history.window.end < history.window.begin) {
        throw NothingToShow(
            fmt::format("nothing says when the job ran{}. Open it together with the job's "
                        "own output, its sacct rows or its step log",
                        facts.faults.empty()
                            ? ""
                            : fmt::format(", but there {} {}, the first: {}",
                                          facts.faults.size() == 1 ? "is" : "are",
                                          formatCount(std::ssize(facts.faults), "fault"),
                                          history.faults.front().signature != nullptr
                                              ? history.faults.front().signature->titleWith(
                                                    history.faults.front().named)
                                              : inQuotes(history.faults.front().record.message))));
    }
    const auto isSave = [](const Phase& phase) { return phase.state == State::CheckpointSave; };
    const bool logsEverySave = wouldShowLastSave(assembly.attempts);
    history.showsSaves =
        assembly.attempts.empty() || std::ranges::any_of(phases, isSave) || logsEverySave;
    placeSteps(history.attempts);
    if (!traceOnly) {
        markRollbacks(history.attempts, logsEverySave);
    }
    for (Attempt& attempt : history.attempts) {
        for (Step& step : attempt.steps) {
            step.position = history.stepCount++;
        }
    }
    return history;
}

std::optional<Share> mfuOf(const History& history, const Step& step) {
    const Capacity& capacity = history.settings.at(step.range.middle());
    const auto flops = capacity.flopsOf(*step.logged);
    if (!flops || !capacity.peakFlops || !capacity.gpus || !history.settings.weighsGpus() ||
        step.worked <= Duration()) {
        return std::nullopt;
    }
    return *flops * static_cast<double>(step.count) /
           (toSeconds(step.worked) * *capacity.gpus * *capacity.peakFlops);
}

} // namespace badput
