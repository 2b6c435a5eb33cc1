#include "core/import/console/table_dates.h"

#include "core/model/error.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {

std::optional<Time> settleDayAndMonth(const Stamp& first, const Stamp& last) {
    const Duration monthFirst = std::chrono::abs(last.reading - first.reading);
    const Duration dayFirst = std::chrono::abs(*last.dayFirst - *first.dayFirst);
    if (monthFirst == dayFirst) {
        return std::nullopt;
    }
    return dayFirst < monthFirst ? *first.dayFirst : first.reading;
}

TableDates judgeTableDates(std::span<const SampledStep> steps) {
    std::vector<const SampledStep*> dated;
    StepNumber stepsTaken = 0;
    for (const SampledStep& step : steps) {
        if (step.parsed.stamp) {
            const StepNumber before = (dated.empty() ? step : *dated.back()).parsed.step.number;
            stepsTaken += std::max<StepNumber>(0, step.parsed.step.number - before);
            dated.push_back(&step);
        }
    }
    if (dated.empty()) {
        return {};
    }
    const Stamp& first = *dated.front()->parsed.stamp;
    const Stamp& last = *dated.back()->parsed.stamp;
    const auto numberOf = [](const Stamp& stamp) {
        return toSeconds(stamp.reading.time_since_epoch());
    };
    if (areDayNumbers(std::min(numberOf(first), numberOf(last)),
                      std::max(numberOf(first), numberOf(last)), static_cast<double>(stepsTaken))) {
        throw Error(fmt::format("in line {}, the time {}. If the column holds seconds, map it to "
                                "the field \"elapsed\"",
                                dated.front()->line->number,
                                describeDayNumber(fmt::format("{:.5f}", numberOf(first)))));
    }
    if (!first.dayFirst || first.yearless) {
        return {};
    }
    for (const SampledStep* step : dated) {
        if (const Stamp& stamp = *step->parsed.stamp;
            stamp.dayFirst.value_or(stamp.reading) == stamp.reading) {
            return {stamp.reading, {}};
        }
    }
    if (const auto settled = settleDayAndMonth(first, last)) {
        return {settled, {}};
    }
    return {{},
            Doubt{dated.front()->line->number,
                  fmt::format("the date was read as {}, but with the day first it would be {}; "
                              "give the column the format yyyy-mm-dd hh:mm:ss and save the table "
                              "again",
                              formatIso(first.reading).substr(0, 10),
                              formatIso(*first.dayFirst).substr(0, 10))}};
}

} // namespace badput
