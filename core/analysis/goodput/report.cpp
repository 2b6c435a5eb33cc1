#include "core/analysis/goodput/report.h"

#include "core/analysis/goodput/caveats.h"
#include "core/analysis/goodput/occurrences.h"
#include "core/analysis/goodput/shares.h"
#include "core/analysis/goodput/waterfall.h"
#include "core/analysis/statistics.h"

#include <cmath>

namespace badput {
namespace {

StepCounts countSteps(const History& history, const StepSums& timed, TimeRange window) {
    StepCounts counts;
    counts.first = timed.first;
    counts.last = timed.last;
    counts.kept = timed.kept;
    counts.discarded = timed.discarded;
    counts.averaged = timed.averaged;
    for (const Attempt& attempt : history.attempts) {
        if (const auto& untimed = attempt.untimed; untimed && window.touches(attempt.range.end)) {
            counts.first = std::min(counts.first.value_or(untimed->first), untimed->first);
            counts.last = std::max(counts.last.value_or(untimed->last), untimed->last);
            counts.kept += untimed->kept;
            counts.discarded += untimed->last - untimed->first + 1 - untimed->kept;
        }
    }
    counts.seen = counts.last || std::ranges::all_of(history.attempts, [](const Attempt& a) {
                      return a.unlogged.empty();
                  });
    const bool died = !history.attempts.empty() && history.attempts.back().interrupted;
    counts.discardedKnown =
        counts.seen && (history.showsSaves || !died || counts.discarded > 0 || !counts.last);
    return counts;
}

void addLoggedFigures(const History& history, Report& report) {
    LoggedFigures& figures = report.logged;
    for (const LoggedAttempt& attempt : history.assembly->attempts) {
        const LaunchRecord& launch = attempt.steps;
        if (attempt.range.begin <= report.window.end && attempt.range.end >= report.window.begin) {
            report.steps.total = launch.totalSteps ? launch.totalSteps : report.steps.total;
            figures.tflopsPerGpu = launch.tflops ? launch.tflops : figures.tflopsPerGpu;
            figures.mfu = launch.mfu ? launch.mfu : figures.mfu;
            figures.peakMemoryGib = std::max(figures.peakMemoryGib, launch.memoryGib);
        }
    }
    const auto implied =
        quotient(figures.tflopsPerGpu, report.settings.number("peak_tflops").value_or(0));
    figures.impliedMfu = implied <= 1.0 ? implied : std::nullopt;
    const auto perStep = quotient(report.settings.number("flops_per_step"),
                                  report.settings.number("gpus").value_or(0) * 1e12);
    report.throughput.tflopsPerGpu =
        figures.tflopsPerGpu || report.impossibleMfu
            ? figures.tflopsPerGpu
            : quotient(perStep, toSeconds(report.steps.median.value_or(Duration())));
}

void addAttempts(const History& history, Report& report) {
    const TimeRange window = report.window;
    for (const Attempt& attempt : history.attempts) {
        if (attempt.range.overlaps(window) || window.touches(attempt.range.middle())) {
            report.held += Amount::of(history.settings, attempt.range.clippedTo(window));
            // A gap between traces is the profiler's pause, and says nothing of a restart.
            if (history.traceOnly && !report.attempts.empty()) {
                report.attempts.back().range.end = attempt.range.end;
                continue;
            }
            report.attempts.push_back({static_cast<std::size_t>(&attempt - history.attempts.data()),
                                       attempt.range, attempt.status,
                                       attempt.start != nullptr ? attempt.start->jobId : ""});
        }
    }
}

void addIncidents(const Analysis& analysis, Report& report) {
    const History& history = analysis.history;
    Reliability& reliability = report.reliability;
    Duration recovering{};
    std::int64_t recoveries = 0;
    for (std::size_t i = 0; i < report.allIncidents.size(); ++i) {
        const Incident& incident = report.allIncidents[i];
        const PerEnum<State, Amount> charged = analysis.ledgerIndex.chargedTo(i, report.window);
        const Amount lost = sumOf(charged);
        // The message that explains an end may come just after it.
        const bool inside = report.window.touches(std::min(incident.time, history.window.end));
        if (inside || lost.time > Duration()) {
            const Attempt& attempt = history.attempts[incident.attempt];
            const bool hidden = !attempt.unlogged.empty() || attempt.untimed ||
                                attempt.gapUnknown || attempt.estimated() ||
                                (!history.showsSaves && !attempt.steps.empty());
            Amount paid;
            for (const State state : allOf<State>()) {
                paid += report.paid.charges(state) ? charged[state] : Amount();
            }
            report.incidents.push_back(
                {i, &incident, lost, charged, paid, !hidden || lost.time >= shortestKnownLength});
        }
        if (inside) {
            ++reliability.interruptions;
            reliability.failures += incident.planned ? 0 : 1;
            reliability.randomFailures += incident.isRandom() ? 1 : 0;
            recovering += incident.ownRecovery().value_or(Duration());
            recoveries += incident.ownRecovery() ? 1 : 0;
        }
    }
    const auto meanTime = [running = report.held.time](std::int64_t failures) {
        return failures > 0 && running >= shortestKnownLength ? std::optional(running / failures)
                                                              : std::nullopt;
    };
    reliability.meanTimeToFailure = meanTime(reliability.failures);
    reliability.meanTimeToRandomFailure = meanTime(reliability.randomFailures);
    if (recoveries > 0) {
        reliability.meanTimeToRecovery = recovering / recoveries;
    }
}

Throughput throughputOf(const Tally& tally, bool knowsGpus) {
    const Amount whole = tally.accounted();
    const Amount& training = tally.sums.states[State::Training];
    const auto tokens = training.time > Duration() ? tally.tokens : std::nullopt;
    const auto perGpu = knowsGpus ? tokens : std::nullopt;
    return {tokens ? std::optional(std::round(*tokens)) : std::nullopt,
            quotient(tokens, toSeconds(whole.time)),
            quotient(perGpu, whole.weight),
            quotient(tokens, toSeconds(training.time)),
            quotient(perGpu, training.weight),
            {}};
}

/// The first settings under which a step of the window has no MFU say what is missing.
MissingForMfu findMissingForMfu(const Report& report, const StepSums& steps, const Capacity& last) {
    MissingForMfu missing;
    if (!steps.any || report.states[State::Training].time == Duration()) {
        missing = last.missingForMfu(false);
    } else if (const Step* step = steps.firstWithoutMfu) {
        const Capacity& capacity = report.history->settings.at(step->range.middle());
        missing = capacity.missingForMfu(capacity.tokensOf(*step->logged).has_value());
        missing.inputs.resize(std::max<std::size_t>(missing.inputs.size(), 1),
                              MfuInput::GpusFromStart);
    }
    if (!steps.any && report.history->traceOnly) {
        missing.inputs.push_back(MfuInput::Steps);
    }
    return missing;
}

/// Returns their sums by cause.
PerEnum<SlowCause, Amount> addSlowdowns(const Analysis& analysis, const Tally& tally,
                                        Report& report) {
    PerEnum<SlowCause, Amount> byCause;
    const std::vector<Finding>& findings = analysis.slowdowns().findings;
    const double whole = report.accounted.weight;
    for (std::size_t i = 0; i < findings.size(); ++i) {
        const FindingSums sums = analysis.ledgerIndex.lostTo(i, report.window);
        const Amount lost = sums.amount * tally.slowdownScale;
        if (lost.time <= Duration()) {
            continue;
        }
        byCause[findings[i].cause] += lost;
        report.slowdowns.push_back({i, &findings[i], lost, sums.first, sums.last, {}});
        if (tally.useful) {
            // The same work would then fit in a shorter window.
            report.slowdowns.back().gain =
                tally.useful->weight / (whole - lost.weight) - tally.useful->weight / whole;
        }
    }
    return byCause;
}

/// What holds for the whole run, whatever the window.
Report reportOfRun(const Analysis& analysis, std::span<const Source> sources) {
    const History& history = analysis.history;
    const Assembly& assembly = *history.assembly;
    Report report;
    report.analysis = &analysis;
    report.history = &history;
    report.sources = sources;
    report.traces = history.traces;
    report.postMortem = &analysis.postMortem;
    report.allIncidents = analysis.incidents.all;
    report.userNotes = analysis.incidents.notes;
    report.utilisation = analysis.measured.utilisation;
    report.clocks = assembly.clocks;
    report.arrivals = &assembly.arrivals;
    report.clockOffsets = assembly.hostClocks.offsets();
    report.inferences = assembly.facts.inferences;
    report.experiments = assembly.experiments;
    report.chosenExperiment = assembly.chosen;
    report.knowsGpus = history.settings.weighsGpus();
    report.knowsPrice = history.settings.priced();
    if (history.silent()) {
        report.silentSince = history.attempts.back().range.end;
    }
    report.profiled = std::ranges::any_of(history.traces->profiles, [&](const Profile& profile) {
        return history.traceOnly || !profile.hostOnly;
    });
    for (const LoggedAttempt& attempt : assembly.attempts) {
        const auto* own =
            attempt.steps.steps > 0 ? report.inferenceOf(attempt.steps.where.source) : nullptr;
        report.stepInference = own != nullptr ? own : report.stepInference;
    }
    return report;
}

} // namespace

std::optional<Duration> Report::length() const {
    const bool timeless =
        !history->assembly->attempts.empty() && history->window.length() < shortestKnownLength;
    const bool endUnknown = !history->attempts.empty() && history->attempts.back().endUnknown;
    return timeless || endUnknown ? std::nullopt : std::optional(window.length());
}

bool Report::knowsHeld() const {
    const auto isWhole = [&](const AttemptReport& attempt) {
        return !attempt.jobId.empty() ||
               history->assembly->attemptAt(attempt.range.begin) == nullptr ||
               attempt.status == Status::Completed;
    };
    return length() && std::ranges::none_of(history->attempts, &Attempt::endUnknown) &&
           (accounted.time > Duration() || steps.last || std::ranges::any_of(attempts, isWhole));
}

Share Report::shareOf(const Amount& amount) const {
    return quotient(amount.weight, accounted.weight).value_or(0);
}

std::optional<double> Report::gpuHoursOf(const Amount& amount) const {
    return knowsGpus ? std::optional(amount.weight / toSeconds(std::chrono::hours(1)))
                     : std::nullopt;
}

std::optional<double> Report::costOf(const Amount& amount) const {
    return knowsPrice ? std::optional(amount.cost) : std::nullopt;
}

const Loss* Report::find(LossId id) const {
    const auto loss = std::ranges::find(waterfall, id, &Loss::id);
    return loss == waterfall.end() ? nullptr : &*loss;
}

const InferenceRecord* Report::inferenceOf(SourceId source) const {
    const auto found = std::ranges::find(
        inferences, source, [](const InferenceRecord& one) { return one.where.source; });
    return found == inferences.end() ? nullptr : &*found;
}

std::string Report::fileOf(SourceId source) const {
    return indexOf(source) < sources.size() ? sources[indexOf(source)].name : std::string();
}

const std::vector<Occurrence>& Report::occurrencesOf(const Loss& loss) const {
    const std::scoped_lock lock(opened->mutex);
    const auto known = opened->occurrences.find(loss.id);
    return known != opened->occurrences.end()
               ? known->second
               : opened->occurrences.emplace(loss.id, listOccurrences(*this, loss)).first->second;
}

Story Report::storyOf(std::size_t incident) const {
    return buildStory(*history, analysis->ledger(), allIncidents, incident);
}

Report buildReport(const Analysis& analysis, std::span<const Source> sources, TimeRange window) {
    const History& history = analysis.history;
    Report report = reportOfRun(analysis, sources);
    report.window = analysis.ledger().accountable(window);
    report.wholeRun = report.window == history.window;
    const Capacity& capacity = history.settings.at(report.window.end - Duration(1));
    report.settings = capacity.settings;
    report.flopsFormula = capacity.formula;
    report.flopsOmitAttention = capacity.omitsAttention;

    const StepSums steps = analysis.stepIndex().sumOver(report.window);
    report.steps = countSteps(history, steps, report.window);
    report.steps.median = analysis.stepIndex().medianIn(report.window);
    report.steps.unit =
        report.stepInference != nullptr ? report.stepInference->unit : CounterUnit::Steps;
    report.saves = analysis.stepIndex().countEnded(State::CheckpointSave, report.window);
    report.loads = analysis.stepIndex().countEnded(State::CheckpointLoad, report.window);

    Tally tally(analysis, report.window);
    report.states = tally.sums.states;
    report.accounted = tally.accounted();
    report.notTraining = report.accounted - report.states[State::Training];
    report.impossibleMfu = tally.impossibleMfu;
    if (!tally.useful || report.states[State::Training].time == Duration()) {
        report.missingForMfu = findMissingForMfu(report, steps, capacity);
    }
    if (!report.missingForMfu.empty()) {
        tally.useful.reset();
    }
    const PerEnum<SlowCause, Amount> slowdowns = addSlowdowns(analysis, tally, report);
    report.goodput = goodputOf(tally);
    report.overheads = overheadsOf(tally, slowdowns[SlowCause::AsyncSave]);
    report.throughput = throughputOf(tally, report.knowsGpus);
    report.split = splitByProfiles(history, tally);
    report.waterfall = buildWaterfall(tally, slowdowns, report.split);
    report.step = judgeStep(report);
    addAttempts(history, report);
    report.timeShares = timeSharesOf(tally);
    report.paid = paidPartOf(
        tally, report.held,
        fromName<Billing>(report.settings.text("billing")).value_or(Billing::Allocation));
    report.flopsFromLog = capacity.flopsFromLog;
    if (capacity.flopsFromLog && capacity.formulaOverLog && report.goodput.model) {
        report.formulaMfu = *report.goodput.model * *capacity.formulaOverLog;
    }
    addLoggedFigures(history, report);
    addIncidents(analysis, report);
    report.caveats = findCaveats(report, window);
    return report;
}

} // namespace badput
