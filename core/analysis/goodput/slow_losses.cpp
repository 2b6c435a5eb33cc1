#include "core/analysis/goodput/slow_losses.h"

#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {

Cause wordsWithGain(const Finding& finding, const Amount& lost, const Tally& tally) {
    Cause words = finding.words;
    words.advice += " Ending it would win back " + formatDuration(lost.time);
    if (const double whole = tally.accounted().weight; tally.useful) {
        // The same work would then fit in a shorter window.
        const Share gain =
            tally.useful->weight / (whole - lost.weight) - tally.useful->weight / whole;
        words.advice += gain < 1e-4 ? "" : fmt::format(", or {:.2f} points of goodput", 100 * gain);
    }
    words.advice += '.';
    return words;
}

std::vector<Loss> slowLosses(const History& history, const Tally& tally) {
    std::vector<Loss> losses;
    for (const SlowCause cause : allOf<SlowCause>()) {
        Loss& loss = losses.emplace_back();
        loss.id = lossOf(cause);
        for (std::size_t i = 0; i < history.findings.size(); ++i) {
            const FindingTally& part = tally.findings[i];
            if (history.findings[i].cause != cause || part.amount.time <= Duration()) {
                continue;
            }
            const Cause words = wordsWithGain(history.findings[i], part.amount, tally);
            loss.occurrences.push_back(
                {words.title, part.amount, part.ranges, words, std::nullopt, i});
        }
    }
    return losses;
}

} // namespace badput
