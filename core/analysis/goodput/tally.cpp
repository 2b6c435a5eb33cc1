#include "core/analysis/goodput/tally.h"

#include "core/analysis/history/ledger.h"

namespace badput {
namespace {

/// `charged` is the share of the step that slowdowns have already taken from this part.
void addPart(StepPart& part, Maybe<Duration> time, Share charged, const Step& step,
             const Amount& amount) {
    const Duration length = std::max(step.logged->range.length(), step.each());
    if (!time || *time == Duration() || length == Duration()) {
        return;
    }
    part.amount += amount * std::max(0.0, ratio(*time, length) - charged);
    if (*time > part.largestTime) {
        part.largest = step.logged;
        part.largestTime = *time;
    }
}

} // namespace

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

Tally::Tally(const History& history, TimeRange range)
    : window(range), incidents(history.incidents.size()), attempts(history.attempts.size()),
      findings(history.findings.size()), tokens(0), useful(Amount()) {
    forEachInterval(history, window, [&](const Interval& interval) {
        const Amount amount = Amount::of(history.settings, interval.range);
        states[interval.state] += amount;
        if (interval.incident != noIndex) {
            incidents[static_cast<std::size_t>(interval.incident)][interval.state] += amount;
        }
        if (interval.state == State::Training) {
            addTraining(history, interval, amount);
        }
    });
    const Amount& training = states[State::Training];
    if (!anyStep_ && training.time > Duration()) {
        useful.reset();
        tokens.reset();
    }
    constexpr double rounding = 1e-9;
    if (useful && useful->weight > training.weight * (1 + rounding)) {
        impossibleMfu = useful->weight / training.weight;
        useful.reset();
    }
    fitSlowdowns();
}

/// Slowdowns cannot take time that the model's FLOPs need at peak.
void Tally::fitSlowdowns() {
    const Amount& training = states[State::Training];
    const double room = std::max(0.0, training.weight - useful.value_or(Amount()).weight);
    if (const double slow = (training - healthy()).weight; slow > room) {
        for (FindingTally& finding : findings) {
            finding.amount = finding.amount * (room / slow);
        }
        for (Amount& amount : slowdowns.values) {
            amount = amount * (room / slow);
        }
    }
}

Amount Tally::healthy() const {
    Amount rest = states[State::Training];
    for (const FindingTally& finding : findings) {
        rest = rest - finding.amount;
    }
    return rest;
}

void Tally::addTraining(const History& history, const Interval& interval, const Amount& amount) {
    const auto attemptIndex = static_cast<std::size_t>(interval.attempt);
    AttemptTally& attempt = attempts[attemptIndex];
    appendRange(attempt.training, interval.range, invisibleGap());
    attempt.healthy += amount;
    if (interval.step == noIndex) {
        return;
    }
    anyStep_ = true;
    const Step& step =
        history.attempts[attemptIndex].steps[static_cast<std::size_t>(interval.step)];
    Share inData = 0;
    Share inComm = 0;
    for (const StepSlowdown& slowdown : step.slowdowns) {
        const Finding& finding = history.findings[slowdown.finding];
        FindingTally& part = findings[slowdown.finding];
        part.amount += amount * slowdown.share;
        attempt.healthy = attempt.healthy - amount * slowdown.share;
        slowdowns[finding.cause] += amount * slowdown.share;
        appendRange(part.ranges, interval.range, invisibleGap());
        part.first = part.first.value_or(step.first());
        part.last = step.last;
        // Whoever is not late waits in a collective; a slowdown of all ranks lengthens their work.
        const double late = finding.words.ranks.empty()
                                ? 1
                                : std::min(1.0, static_cast<double>(finding.words.ranks.size()) /
                                                    std::max(step.logged->ranks, 1));
        const Share starved = finding.cause == SlowCause::DataStall ? slowdown.share * late : 0;
        const bool inWork = finding.cause == SlowCause::Warmup ||
                            finding.cause == SlowCause::AsyncSave ||
                            finding.cause == SlowCause::Unexplained;
        inData += starved;
        inComm += inWork ? 0 : slowdown.share - starved;
    }
    addPart(attempt.data, step.logged->data, inData, step, amount);
    addPart(attempt.comm, step.logged->comm, inComm, step, amount);

    const auto mfu = useful ? mfuOf(history, step) : std::nullopt;
    useful = mfu && useful ? std::optional(*useful + amount * *mfu) : std::nullopt;
    const auto stepTokens = history.settings.at(step.range.middle()).tokensOf(*step.logged);
    const double steps = static_cast<double>(step.count) * ratio(amount.time, step.worked);
    tokens = tokens && stepTokens ? std::optional(*tokens + *stepTokens * steps) : std::nullopt;
}

Amount Tally::inLayer(Layer layer) const {
    Amount sum;
    for (const State state : allOf<State>()) {
        if (describe(state).layer == layer) {
            sum += states[state];
        }
    }
    return sum;
}

Amount Tally::accounted() const {
    return inLayer(Layer::Infra) + inLayer(Layer::Framework) + states[State::Training];
}

} // namespace badput
