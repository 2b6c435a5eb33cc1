#include "core/report/news.h"

#include "core/model/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace badput {

std::vector<std::string> newsSince(const History& before, const History& now) {
    std::multimap<Time, std::string> news;
    for (const Incident& incident : now.incidents) {
        if (std::ranges::count(before.incidents, incident.attempt, &Incident::attempt) == 0) {
            news.emplace(incident.time,
                         fmt::format("{}, at {}", incident.cause.title, formatTime(incident.time)));
        }
    }
    for (const Finding& finding : now.findings) {
        const auto isSame = [&](const Finding& old) {
            return old.cause == finding.cause && old.range.overlaps(finding.range) &&
                   std::ranges::includes(old.words.ranks, finding.words.ranks);
        };
        const bool matters = !finding.words.ranks.empty() ||
                             finding.cause == SlowCause::DataStall ||
                             finding.cause == SlowCause::Network;
        if (matters && std::ranges::none_of(before.findings, isSame)) {
            news.emplace(finding.range.begin, fmt::format("{}, from step {}", finding.words.title,
                                                          formatCount(finding.firstStep)));
        }
    }
    std::vector<std::string> inOrder(news.size());
    std::ranges::transform(news, inOrder.begin(), [](const auto& entry) { return entry.second; });
    return inOrder;
}

std::string describeStall(const History& history, Time now) {
    if (!history.silent() || history.attempts.back().steps.empty() ||
        !isWallClock(history.window.end)) {
        return {};
    }
    // A save or an evaluation is logged only once it is over, and a log may skip steps.
    const Attempt& attempt = history.attempts.back();
    Duration usual = 10 * attempt.medianStep + attempt.steps.back().worked;
    for (const Phase& phase : attempt.phases) {
        usual = std::max(usual, phase.range.end > attempt.steps.front().range.begin
                                    ? 2 * phase.range.length()
                                    : Duration());
    }
    const Duration silence = now - attempt.lastProgress;
    if (silence <= std::max<Duration>(usual, std::chrono::minutes(1))) {
        return {};
    }
    return fmt::format("Stalled? No progress is logged since step {}, {} ago; a step takes {}",
                       formatCount(attempt.steps.back().last), formatRoughly(silence),
                       formatDuration(attempt.medianStep));
}

} // namespace badput
