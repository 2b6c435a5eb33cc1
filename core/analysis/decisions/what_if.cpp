#include "core/analysis/decisions/what_if.h"

#include "core/analysis/decisions/checkpoint_interval.h"
#include "core/model/error.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace badput {
namespace {

using enum LossId;

/// FFTrainer's published upper bound.
constexpr Share memoryCheckpointCost = 0.0027;
constexpr std::array restartBars{Down, Queued, Startup, CheckpointLoad};

/// How far the true rate may lie from that of `count` events, by Wilson and Hilferty.
Bounds<double> rateBounds(double count) {
    const auto quantile = [](double n, double z) {
        return n * std::pow(1 - 1 / (9 * n) + z / (3 * std::sqrt(n)), 3);
    };
    return {quantile(count, -1.645) / count, quantile(count + 1, 1.645) / count};
}

/// Whether both are failures of one category, and no step came between them.
bool repeats(const History& history, const Incident& first, const Incident& second) {
    const auto between =
        std::span(history.attempts).subspan(first.attempt + 1, second.attempt - first.attempt);
    return first.category == second.category &&
           std::ranges::none_of(
               between, [](const Attempt& attempt) { return attempt.lastStep().has_value(); });
}

/// Whether it is known to come back, or repeats the failure before it, or is repeated by the next.
bool comesBack(const Report& report, const IncidentReport& entry) {
    const Incident& incident = *entry.incident;
    if (incident.lasts != Persistence::Unknown) {
        return incident.lasts == Persistence::Persistent;
    }
    const auto earlier = report.allIncidents.first(entry.index);
    const auto later = report.allIncidents.subspan(entry.index + 1);
    const auto previous =
        std::ranges::find(earlier.rbegin(), earlier.rend(), false, &Incident::planned);
    const auto next = std::ranges::find(later, false, &Incident::planned);
    return (previous != earlier.rend() && repeats(*report.history, *previous, incident)) ||
           (next != later.end() && repeats(*report.history, incident, *next));
}

class Replay {
public:
    Replay(const Report& report, const Changes& changes) : report_(&report), changes_(&changes) {
        for (const Loss& loss : report.waterfall) {
            result_.before.bars[loss.id] = loss.amount;
        }
        result_.after = result_.before;
        for (const IncidentReport& entry : report.incidents) {
            Failure& failure = failures_.emplace_back(
                Failure{&entry, &report.history->attempts[entry.incident->attempt], {}});
            for (const State state : allOf<State>()) {
                if (const auto id = lossOf(state)) {
                    failure.paid[*id] = entry.lostByState[state];
                }
            }
        }
    }

    WhatIf run() {
        changeCheckpoints();
        changeRecovery();
        evictStragglers();
        widenNvlink();
        for (const LossId id : changes_->removed) {
            std::ranges::for_each(failures_, [&](Failure& failure) { failure.paid[id] = {}; });
            bar(id) = {};
            assume({.kind = Assumption::Kind::Removed, .loss = id});
        }
        resize();
        payForSpares();
        projectFinish();
        const Reliability& reliability = report_->reliability;
        if ((changes_->gpus || result_.finish) &&
            reliability.failures > reliability.randomFailures) {
            assume({Assumption::Kind::NotRandom,
                    static_cast<double>(reliability.failures - reliability.randomFailures)});
        }
        return std::move(result_);
    }

private:
    struct Failure {
        const IncidentReport* entry;
        const Attempt* attempt;
        PerEnum<LossId, Amount> paid;
    };

    Amount& bar(LossId id) { return result_.after.bars[id]; }
    void assume(const Assumption& assumption) { result_.assumptions.push_back(assumption); }

    /// What the whole job costs for so long.
    Amount lasting(Duration length) const {
        return report_->accounted * ratio(length, report_->accounted.time);
    }

    void repay(Failure& failure, LossId id, const Amount& amount) {
        bar(id) += amount - std::exchange(failure.paid[id], amount);
    }

    void scaleTraining(double factor) {
        for (const LossId id : allOf<LossId>()) {
            bar(id) = id >= Warmup ? bar(id) * factor : bar(id);
        }
    }

    /// The job goes back to `saved`, and runs the evaluations since then again.
    void rollBackTo(Failure& failure, StepNumber saved) {
        const std::vector<Step>& steps = failure.attempt->steps;
        const auto lost = std::ranges::find(steps, false, &Step::kept);
        const StepNumber last = steps.back().last;
        const StepNumber savedBefore = lost == steps.end() ? last : lost->first() - 1;
        const Amount was = failure.paid[Rollback];
        const Amount each = savedBefore < last ? was * (1 / static_cast<double>(last - savedBefore))
                                               : lasting(failure.attempt->medianStep);
        repay(failure, Rollback, each * static_cast<double>(last - saved));
        if (failure.attempt == &report_->history->attempts.back()) {
            // Nothing was redone, so the run's length stays and its kept work changes.
            const double kept = report_->states[State::Training].weight;
            scaleTraining(kept > 0 ? std::max(0.0, 1 + (was - failure.paid[Rollback]).weight / kept)
                                   : 1);
            return;
        }
        for (const auto& [step, length] : schedule_.evaluations) {
            const int again = static_cast<int>(step > saved && step <= last) -
                              static_cast<int>(step > savedBefore && step <= last);
            bar(Eval) += lasting(length) * again;
        }
    }

    void changeCheckpoints() {
        const Changes& changes = *changes_;
        const bool rescheduled = changes.saveEvery || changes.saveInterval;
        if (!rescheduled && !changes.asyncBlocking && !changes.memoryCheckpoints) {
            return;
        }
        if (!report_->steps.median || *report_->steps.median <= Duration() ||
            (!schedule_.saveCost && !changes.asyncBlocking && rescheduled)) {
            throw Error("the records show no step or no checkpoint save, so saving cannot be "
                        "priced; add those logs, or give async_save");
        }
        StepNumber every = changes.saveEvery.value_or(schedule_.everySteps.value_or(0));
        every = changes.saveInterval
                    ? std::max<StepNumber>(1, *changes.saveInterval / *report_->steps.median)
                    : every;
        const StepNumber first = report_->steps.first.value_or(1);
        const Duration cost =
            changes.asyncBlocking.value_or(schedule_.saveCost.value_or(Duration()));
        if (rescheduled || changes.asyncBlocking) {
            const StepNumber saves =
                rescheduled ? report_->steps.last.value_or(0) / every - (first - 1) / every
                            : report_->saves;
            bar(AsyncSave) =
                bar(AsyncSave) * (static_cast<double>(saves) /
                                  static_cast<double>(std::max<std::int64_t>(report_->saves, 1)));
            bar(CheckpointSave) = lasting(cost) * static_cast<double>(saves);
            assume({Assumption::Kind::Saves, static_cast<double>(saves), cost});
        }
        const StepNumber lag =
            changes.asyncBlocking ? schedule_.saveCost.value_or(Duration()) / *report_->steps.median
                                  : 0;
        for (Failure& failure : failures_) {
            if (failure.attempt->steps.empty()) {
                continue;
            }
            const StepNumber last = failure.attempt->steps.back().last;
            if (changes.memoryCheckpoints && !failure.entry->incident->planned) {
                rollBackTo(failure, last);
            } else if (every > 0 &&
                       (rescheduled || (changes.asyncBlocking && last % every < lag))) {
                rollBackTo(failure, std::clamp((last - lag) / every * every, first - 1, last));
            }
        }
        if (changes.asyncBlocking) {
            assume({Assumption::Kind::BackgroundSaves});
        }
        if (changes.memoryCheckpoints) {
            bar(AsyncSave) += report_->states[State::Training] * memoryCheckpointCost;
            assume({Assumption::Kind::MemoryCheckpoints});
        }
    }

    void limit(Failure& failure, std::span<const LossId> ids, Duration most) {
        Duration taken{};
        for (const LossId id : ids) {
            taken += failure.paid[id].time;
        }
        for (const LossId id : ids.first(taken > most ? ids.size() : 0)) {
            repay(failure, id, failure.paid[id] * ratio(most, taken));
        }
    }

    void changeRecovery() {
        for (Failure& failure : failures_) {
            if (changes_->detection) {
                limit(failure, std::array{Stalled}, *changes_->detection);
            }
            if (changes_->spareGpus && isHardware(failure.entry->incident->category)) {
                limit(failure, std::array{Down, Queued}, {});
            }
            if (changes_->restart &&
                !(changes_->restartOnlyIfItHelps && comesBack(*report_, *failure.entry))) {
                limit(failure, restartBars, *changes_->restart);
            }
        }
        if (changes_->detection) {
            assume({Assumption::Kind::Detection, 0, *changes_->detection});
        }
        if (changes_->restart) {
            assume({Assumption::Kind::Restart, 0, *changes_->restart});
        }
    }

    void evictStragglers() {
        if (!changes_->evictAfter) {
            return;
        }
        const auto starts = static_cast<double>(std::max<std::size_t>(report_->attempts.size(), 1));
        const Amount startup = result_.before.bars[Startup] * (1 / starts);
        const Amount load = result_.before.bars[CheckpointLoad] *
                            (1 / static_cast<double>(std::max<std::int64_t>(report_->loads, 1)));
        const Amount save = lasting(schedule_.saveCost.value_or(Duration()));
        std::int64_t evicted = 0;
        for (const SlowdownReport& slowdown : report_->slowdowns) {
            const Amount won = slowdown.lost *
                               (1 - ratio(*changes_->evictAfter, slowdown.finding->range.length()));
            if (slowdown.finding->cause == SlowCause::Straggler &&
                won.weight > (startup + load + save).weight) {
                bar(Straggler) = bar(Straggler) - won;
                bar(Startup) += startup;
                bar(CheckpointLoad) += load;
                bar(CheckpointSave) += save;
                ++evicted;
            }
        }
        assume({Assumption::Kind::Evictions, static_cast<double>(evicted),
                (startup + load + save).time});
    }

    void widenNvlink() {
        if (const auto domain = changes_->nvlinkDomain) {
            const double tp = report_->settings.number("tp").value_or(0);
            const double pp = report_->settings.number("pp").value_or(0);
            if (tp < 1 || pp < 1) {
                throw Error("a wider NVLink domain needs the layout; give tp and pp with --set");
            }
            double stages = pp;
            while (std::fmod(stages, 2) == 0 && tp * pp / stages * 2 <= *domain) {
                stages /= 2;
            }
            bar(PipelineBubble) =
                pp > 1 ? bar(PipelineBubble) * ((stages - 1) / (pp - 1)) : bar(PipelineBubble);
            assume(
                {.kind = Assumption::Kind::Layout, .layout = {tp, pp, tp * pp / stages, stages}});
        }
        if (const auto faster = changes_->bandwidthRatio) {
            for (const LossId id : {TpComm, CpComm, EpComm, OtherComm}) {
                bar(id) = bar(id) * (1 / *faster);
            }
            assume({Assumption::Kind::Bandwidth, *faster});
        }
    }

    /// Of the failures that came by chance.
    Budget costOfFailures() const {
        Budget cost;
        for (const Failure& failure : failures_) {
            for (const LossId id : allOf<LossId>()) {
                cost.bars[id] += !failure.entry->incident->isRandom() ? Amount() : failure.paid[id];
            }
        }
        return cost;
    }

    void resize() {
        if (!changes_->gpus) {
            return;
        }
        const double factor = *changes_->gpus / gpus();
        // The same work takes the same GPU-hours, and so meets as many failures; but each stops
        // more GPUs.
        const auto wider = [&](const Amount& a) {
            return Amount{a.time, a.weight * factor, a.cost * factor};
        };
        const auto shorter = [&](const Amount& a) {
            return Amount{scaled(a.time, 1 / factor), a.weight, a.cost};
        };
        for (const LossId id : allOf<LossId>()) {
            Amount random;
            for (Failure& failure : failures_) {
                random += !failure.entry->incident->isRandom() ? Amount() : failure.paid[id];
                failure.paid[id] = wider(failure.paid[id]);
            }
            bar(id) = wider(random) + shorter(bar(id) - random);
        }
        if (const auto count = static_cast<double>(report_->reliability.randomFailures);
            count > 0) {
            const Bounds<double> rates = rateBounds(count);
            const auto boundsOf = [&](const Amount& whole, const Amount& failures) {
                const auto resultAt = [&](double rate) {
                    return bar(Useful).weight / (whole.weight + (rate - 1) * failures.weight);
                };
                return Bounds<Share>(resultAt(rates.second), resultAt(rates.first));
            };
            result_.bounds = boundsOf(result_.after.total(), costOfFailures().total());
            result_.paidBounds = boundsOf(result_.after.paidUnder(report_->paid),
                                          costOfFailures().paidUnder(report_->paid));
        }
        assume({Assumption::Kind::Gpus, *changes_->gpus});
    }

    double gpus() const {
        if (!report_->knowsGpus) {
            throw Error("that change needs the run's number of GPUs; give it with --set gpus=512");
        }
        return report_->accounted.weight / toSeconds(report_->accounted.time);
    }

    void payForSpares() {
        if (const auto spares = changes_->spareGpus) {
            const Amount all = lasting(result_.after.total().time) * (*spares / gpus());
            result_.after.spares = {{}, all.weight, all.cost};
            assume({Assumption::Kind::Spares, *spares});
        }
    }

    void projectFinish() {
        const auto total = report_->settings.number("total_tokens");
        const double tokens = report_->throughput.tokens.value_or(0);
        if (!total || tokens <= 0 || report_->steps.kept == 0 ||
            result_.before.bars[Useful].weight <= 0) {
            return;
        }
        // Steps from before the records count as done.
        const double done =
            tokens / static_cast<double>(report_->steps.kept) *
                static_cast<double>(std::max<StepNumber>(report_->steps.first.value_or(1) - 1, 0)) +
            tokens;
        const double runs = std::max(0.0, *total - done) /
                            (tokens * bar(Useful).weight / result_.before.bars[Useful].weight);
        if (!(runs * toSeconds(result_.after.total().time) < 50 * 365 * 86'400.0)) {
            assume({Assumption::Kind::FinishTooFar});
            return;
        }
        Finish& finish =
            result_.finish.emplace(Finish{std::max(0.0, *total - done),
                                          result_.after.total() * runs,
                                          result_.after.paidUnder(report_->paid) * runs,
                                          {}});
        if (const auto count = static_cast<double>(report_->reliability.randomFailures);
            count > 0) {
            const auto [few, many] = rateBounds(count);
            const Duration failures = costOfFailures().total().time;
            finish.bounds = {finish.amount.time + scaled(failures, (few - 1) * runs),
                             finish.amount.time + scaled(failures, (many - 1) * runs)};
        }
        assume({Assumption::Kind::SamePace});
    }

    const Report* report_;
    const Changes* changes_;
    CheckpointSchedule schedule_ = scheduleOf(*report_);
    std::vector<Failure> failures_;
    WhatIf result_;
};

} // namespace

Amount Budget::total() const {
    Amount sum = spares;
    for (const Amount& amount : bars.values) {
        sum += amount;
    }
    return sum;
}

Amount Budget::paidUnder(const Paid& paid) const {
    Amount sum = spares;
    for (const LossId id : allOf<LossId>()) {
        sum += paid.partOf(id, bars[id]);
    }
    return sum;
}

Budget Budget::paidPart(const Paid& paid) const {
    Budget part = *this;
    for (const LossId id : allOf<LossId>()) {
        part.bars[id] = paid.charges(id) ? bars[id] : Amount();
    }
    return part;
}

Share Budget::shareOf(const Amount& amount) const {
    return total().weight > 0 ? amount.weight / total().weight : 0;
}

std::optional<Obstacle> obstacleTo(const Report& report, const Changes& changes) {
    constexpr Share mostUncovered = 0.25;
    if (changes == Changes()) {
        return std::nullopt;
    }
    const bool ofSaves = changes.saveEvery || changes.saveInterval || changes.asyncBlocking ||
                         changes.memoryCheckpoints;
    // Stalls and restarts are measured by themselves, but these need the whole of the training.
    if ((ofSaves || changes.gpus || changes.spareGpus) &&
        report.paid.uncovered.weight > mostUncovered * report.paid.all().weight) {
        return Obstacle::UncoveredTime;
    }
    if (ofSaves && !report.history->showsSaves) {
        return Obstacle::SavesInvisible;
    }
    if (report.states[State::Training].time <= Duration()) {
        return Obstacle::NoKeptSteps;
    }
    if (changes.detection && !report.incidents.empty() &&
        std::ranges::none_of(report.incidents, &IncidentReport::lostKnown)) {
        return Obstacle::StallsUnknown;
    }
    const bool ofNetwork =
        changes.bandwidthRatio &&
        std::ranges::none_of(std::array{TpComm, CpComm, EpComm, OtherComm},
                             [&](LossId id) { return report.find(id) != nullptr; });
    return ofNetwork && !report.profiled ? std::optional(Obstacle::CommunicationUnknown)
                                         : std::nullopt;
}

WhatIf replay(const Report& report, const Changes& changes) {
    if (report.accounted.time <= Duration()) {
        throw Error("no source says what the job did in this window, so there is nothing to "
                    "replay; add its step log");
    }
    return Replay(report, changes).run();
}

} // namespace badput
