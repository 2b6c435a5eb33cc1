#include "core/model/units.h"

#include "core/model/text.h"

#include <date/date.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace badput {
namespace {

using namespace std::chrono_literals;

std::string twoUnits(Duration duration, Duration large, std::string_view largeName, Duration small,
                     std::string_view smallName) {
    const auto smalls = (duration + small / 2) / small;
    const auto perLarge = large / small;
    const std::string whole = fmt::format("{} {}", formatCount(smalls / perLarge), largeName);
    return smalls % perLarge == 0 ? whole
                                  : fmt::format("{} {} {}", whole, smalls % perLarge, smallName);
}

/// Always with nine decimals.
std::string civilTime(Time time) {
    return date::format("%F %T", time);
}

} // namespace

std::string formatCount(std::int64_t count) {
    return fmt::format("{}{}", count < 0 ? "-" : "",
                       fmt::group_digits(static_cast<std::uint64_t>(std::abs(count))));
}

std::string formatCount(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", formatCount(count), noun, count == 1 ? "" : "s");
}

std::string formatAmount(double amount) {
    const double size = std::abs(amount);
    return size >= 99.95 && size < 1e18 ? formatCount(std::llround(amount))
                                        : fmt::format("{:.3g}", amount);
}

std::string formatLarge(double amount) {
    for (const auto& [size, suffix] : {std::pair{1e12, "T"}, {1e9, "B"}, {1e6, "M"}}) {
        if (amount >= size) {
            return fmt::format("{} {}", formatAmount(amount / size), suffix);
        }
    }
    return formatAmount(amount);
}

std::string formatBytes(double bytes) {
    constexpr std::array units{"B", "kB", "MB", "GB", "TB"};
    std::size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) {
        bytes /= 1000;
    }
    return fmt::format("{} {}", unit == 0 ? formatCount(std::llround(bytes)) : formatAmount(bytes),
                       units.at(unit));
}

std::string formatGpuHours(double hours) {
    constexpr double least = 0.01;
    return (hours > 0 && hours < least ? "<0.01" : formatAmount(hours)) + " GPU-h";
}

std::string formatMoney(double dollars) {
    return dollars < 100 ? fmt::format("${:.2f}", dollars) : "$" + formatAmount(dollars);
}

std::string formatPercent(std::optional<Share> share) {
    if (!share) {
        return std::string(unknownText);
    }
    return *share > 0 && *share < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", *share * 100);
}

std::string formatDuration(Duration duration) {
    const double seconds = toSeconds(duration);
    if (duration >= 48h) {
        return twoUnits(duration, 24h, "d", 1h, "h");
    }
    if (duration >= 1h) {
        return twoUnits(duration, 1h, "h", 1min, "min");
    }
    if (duration >= 100s) {
        return twoUnits(duration, 1min, "min", 1s, "s");
    }
    // These bounds are where three digits would round up to 1,000.
    if (duration >= 999'500us || duration == 0s) {
        return formatAmount(seconds) + " s";
    }
    if (duration >= 999'500ns) {
        return formatAmount(seconds * 1e3) + " ms";
    }
    return duration >= 1us ? formatAmount(seconds * 1e6) + " µs"
                           : fmt::format("{} ns", duration.count());
}

std::string formatRoughly(Duration duration) {
    if (duration >= 100min) {
        return fmt::format("{:.1f} {}", ratio(duration, duration >= 48h ? 24h : 1h),
                           duration >= 48h ? "d" : "h");
    }
    return duration >= 10min ? fmt::format("{:.0f} min", ratio(duration, 1min))
                             : formatDuration(duration);
}

std::string formatIso(Time time) {
    std::string text = civilTime(time);
    text[text.find(' ')] = 'T';
    while (text.ends_with("000") && text.find('.') != std::string::npos) {
        text.resize(text.size() - 3);
    }
    if (text.ends_with('.')) {
        text.pop_back();
    }
    return text + 'Z';
}

std::string formatTime(Time time, int decimals) {
    if (!isWallClock(time) && decimals == 0 && time.time_since_epoch() >= 100s) {
        return '+' + formatDuration(time.time_since_epoch());
    }
    if (!isWallClock(time)) {
        return fmt::format("{:+.{}f} s", toSeconds(time.time_since_epoch()), decimals);
    }
    const std::string text = civilTime(time);
    const auto kept = static_cast<std::size_t>(decimals > 0 ? decimals + 1 : 0);
    return text.substr(0, text.find('.') + kept);
}

std::string formatRange(TimeRange range) {
    int decimals = 0;
    if (!range.empty() && range.length() < 20s) {
        decimals = range.length() < 20ms ? 6 : 3;
    }
    const std::string begin = formatTime(range.begin, decimals);
    std::string end = formatTime(range.end, decimals);
    if (!isWallClock(range.begin)) {
        return fmt::format("{} to {}", begin, end);
    }
    const std::string day = begin.substr(0, begin.find(' ') + 1);
    if (end.starts_with(day)) {
        end.erase(0, day.size());
    }
    return fmt::format("{} to {} UTC", begin, end);
}

std::string formatSteps(StepNumber first, StepNumber last) {
    return first == last ? "step " + formatCount(first)
                         : fmt::format("steps {}–{}", formatCount(first), formatCount(last));
}

std::string formatRanks(std::span<const Rank> ranks) {
    constexpr std::size_t mostRuns = 6;
    std::vector<std::string> runs;
    std::size_t first = 0;
    while (first < ranks.size() && runs.size() < mostRuns) {
        std::size_t last = first;
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) {
            ++last;
        }
        runs.push_back(first == last ? fmt::to_string(ranks[first])
                                     : fmt::format("{}–{}", ranks[first], ranks[last]));
        first = last + 1;
    }
    return fmt::format("rank{} {}{}", ranks.size() == 1 ? "" : "s", fmt::join(runs, ", "),
                       first < ranks.size() ? fmt::format(" and {} more", ranks.size() - first)
                                            : "");
}

} // namespace badput
