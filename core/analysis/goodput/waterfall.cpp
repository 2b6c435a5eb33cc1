#include "core/analysis/goodput/waterfall.h"

#include "core/analysis/goodput/slow_losses.h"
#include "core/analysis/goodput/training_losses.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {
namespace {

constexpr std::size_t mostOccurrences = 200;

void foldSmallest(std::vector<Occurrence>& occurrences) {
    if (occurrences.size() <= mostOccurrences) {
        return;
    }
    const auto smallest = std::span(occurrences).subspan(mostOccurrences - 1);
    Occurrence rest{formatCount(std::ssize(smallest), "smaller one"), {}, {}, {}};
    for (const Occurrence& occurrence : smallest) {
        rest.amount += occurrence.amount;
        rest.ranges.insert(rest.ranges.end(), occurrence.ranges.begin(), occurrence.ranges.end());
    }
    rest.ranges = uniteRanges(std::move(rest.ranges));
    rest.cause = {rest.title,
                  fmt::format("The largest of them, cited below, took {}.",
                              formatDuration(smallest.front().amount.time)),
                  "Select a shorter time range to see them one by one."};
    rest.cause.evidence = smallest.front().cause.evidence;
    occurrences.resize(mostOccurrences);
    occurrences.back() = std::move(rest);
}

} // namespace

std::vector<Loss> buildWaterfall(const History& history, const Tally& tally,
                                 std::vector<Loss> ofStates) {
    if (tally.accounted().time == Duration()) {
        return {};
    }
    std::vector<Loss> losses = std::move(ofStates);
    std::ranges::move(slowLosses(history, tally), std::back_inserter(losses));
    std::ranges::move(trainingLosses(history, tally), std::back_inserter(losses));
    for (Loss& loss : losses) {
        loss.title = loss.title.empty() ? describe(loss.id).title : loss.title;
        // What is left after a subtraction may be a rounding error.
        const double noise = tally.accounted().weight * 1e-12;
        std::erase_if(loss.occurrences, [&](const Occurrence& occurrence) {
            return occurrence.amount.time <= Duration() && occurrence.amount.weight <= noise;
        });
        std::ranges::stable_sort(loss.occurrences, std::greater(),
                                 [](const Occurrence& o) { return o.amount.weight; });
        foldSmallest(loss.occurrences);
        for (const Occurrence& occurrence : loss.occurrences) {
            loss.amount += occurrence.amount;
        }
    }
    std::erase_if(losses,
                  [](const Loss& l) { return l.occurrences.empty() && l.id != LossId::Useful; });
    return losses;
}

} // namespace badput
