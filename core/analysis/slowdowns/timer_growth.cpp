#include "core/analysis/slowdowns/timer_growth.h"

#include "core/analysis/statistics.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {
namespace {

struct TimerGrowth {
    std::string_view name;
    double before = 0;
    double during = 0;
    SourceLine example;
};

std::optional<TimerGrowth> growthOf(const Samples& samples, TimeRange range,
                                    const Finding& finding) {
    std::vector<double> outside;
    for (std::size_t bin = 0; bin < telemetryBins; ++bin) {
        const Duration width = range.length() / telemetryBins;
        const Time begin = range.begin + width * static_cast<std::int64_t>(bin);
        if (samples.counts.at(bin) > 0 && !finding.range.overlaps({begin, begin + width})) {
            outside.push_back(samples.sums.at(bin) / static_cast<float>(samples.counts.at(bin)));
        }
    }
    if (outside.empty() || samples.during.empty()) {
        return std::nullopt;
    }
    return TimerGrowth{{}, median(std::move(outside)), median(samples.during), samples.example};
}

} // namespace

void explainByTimers(const Telemetry& telemetry, Finding& finding) {
    std::vector<TimerGrowth> grown;
    for (const auto& [name, devices] : telemetry.metrics) {
        auto growth = name.starts_with(timerPrefix)
                          ? growthOf(devices.begin()->second, telemetry.range, finding)
                          : std::nullopt;
        if (growth && growth->during > 1.05 * growth->before) {
            growth->name = std::string_view(name).substr(timerPrefix.size());
            grown.push_back(*growth);
        }
    }
    const auto gain = [](const TimerGrowth& growth) { return growth.during - growth.before; };
    const double most = grown.empty() ? 0 : gain(std::ranges::max(grown, {}, gain));
    std::erase_if(grown, [&](const TimerGrowth& growth) { return gain(growth) < most / 2; });
    // Timers nest, so of those that grew alike the shortest is the innermost.
    std::ranges::sort(grown, {}, &TimerGrowth::before);
    std::vector<std::string> phrases;
    for (const TimerGrowth& growth :
         std::span(grown).first(std::min<std::size_t>(grown.size(), 3))) {
        phrases.push_back(fmt::format("{} grew from {} to {}", growth.name,
                                      formatDuration(fromSeconds(growth.before)),
                                      formatDuration(fromSeconds(growth.during))));
    }
    if (!phrases.empty()) {
        finding.words.explanation +=
            fmt::format(" Of the log's timers, {}.", fmt::join(phrases, "; "));
        finding.words.evidence.push_back({grown.front().example, "That timer", phrases.front()});
    }
}

} // namespace badput
