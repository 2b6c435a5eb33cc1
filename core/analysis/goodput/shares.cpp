#include "core/analysis/goodput/shares.h"

#include <algorithm>

namespace badput {
namespace {

/// Less uncovered time than this share cannot move a figure by more than a point.
constexpr Share leastUncoveredTold = 0.01;

/// The goodput if all the uncovered time was spent in `state`, and training went on as in the rest.
Goodput goodputIf(Tally tally, const Amount& uncovered, State state) {
    if (const double training = tally.sums.states[State::Training].weight;
        state == State::Training && tally.useful) {
        *tally.useful += uncovered * (training > 0 ? tally.useful->weight / training : 1);
    }
    tally.sums.states[state] += uncovered;
    return goodputOf(tally);
}

} // namespace

std::optional<double> quotient(std::optional<double> part, double whole) {
    return part && whole > 0 ? std::optional(*part / whole) : std::nullopt;
}

Goodput goodputOf(const Tally& tally) {
    const double whole = tally.accounted().weight;
    const double training = tally.sums.states[State::Training].weight;
    const double up = tally.inLayer(Layer::Framework).weight + training;
    const auto useful = tally.useful ? std::optional(tally.useful->weight) : std::nullopt;
    const double queued = tally.sums.states[State::Queued].weight;
    const double allocated = up + tally.sums.states[State::Stalled].weight;
    return {quotient(up, whole),           quotient(training, up),
            quotient(useful, training),    quotient(training, whole),
            quotient(useful, whole),       quotient(allocated, whole),
            quotient(training, allocated), quotient(training, allocated + queued)};
}

Amount sumOf(const PerEnum<State, Amount>& states) {
    Amount sum;
    for (const Amount& amount : states.values) {
        sum += amount;
    }
    return sum;
}

Overheads overheadsOf(const Tally& tally, const Amount& inBackgroundSaves) {
    const double failures = sumOf(tally.sums.charged).weight;
    const double whole = tally.accounted().weight;
    const double background = inBackgroundSaves.weight;
    const double saves = tally.sums.states[State::CheckpointSave].weight + background;
    const double training = tally.sums.states[State::Training].weight - background;
    const double rest = whole - failures - saves;
    return {tally.useful ? quotient(tally.useful->weight, training) : std::nullopt,
            quotient(failures, whole), quotient(saves, whole - failures),
            quotient(std::max(0.0, rest - training), rest)};
}

std::optional<TimeShares> timeSharesOf(const Tally& tally) {
    const double whole = tally.accounted().weight;
    if (whole <= 0) {
        return std::nullopt;
    }
    TimeShares shares{tally.sums.states[State::Training].weight / whole,
                      sumOf(tally.sums.charged).weight / whole,
                      tally.sums.states[State::CheckpointSave].weight / whole};
    shares.other = std::max(0.0, 1 - shares.kept - shares.failures - shares.checkpoints);
    return shares;
}

Paid paidPartOf(Tally tally, const Amount& held, Billing billing) {
    Paid paid;
    paid.billing = billing;
    for (const State state : allOf<State>()) {
        if (!paid.charges(state)) {
            paid.delay += tally.sums.states[state].time;
            tally.sums.states[state] = tally.sums.charged[state] = {};
        }
    }
    paid.covered = tally.accounted();
    const Amount uncovered =
        billing == Billing::Allocation ? held - paid.covered : tally.sums.states[State::Unknown];
    paid.uncovered = uncovered.time >= shortestKnownLength ? uncovered : Amount();
    paid.notTraining = paid.covered - tally.sums.states[State::Training];
    paid.goodput = goodputOf(tally);
    paid.shares = timeSharesOf(tally);
    // Where every step was lost, so would be any that the uncovered time holds.
    const bool allLost = paid.goodput.time == 0.0 && tally.sums.states[State::Rollback].weight > 0;
    if (!allLost && paid.covered.weight > 0 &&
        paid.uncovered.weight >= leastUncoveredTold * paid.all().weight) {
        Goodput lowest = goodputIf(tally, paid.uncovered, State::Stalled);
        lowest.framework = goodputIf(tally, paid.uncovered, State::Other).framework;
        paid.bounds = {lowest, goodputIf(tally, paid.uncovered, State::Training)};
    }
    // The training may all lie in the time that no log covers.
    if (!allLost && paid.goodput.time == 0.0 && paid.uncovered.weight > paid.covered.weight) {
        paid.goodput = {};
        paid.shares.reset();
    }
    return paid;
}

} // namespace badput
