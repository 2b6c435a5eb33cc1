#pragma once

#include "core/import/inference/step_style.h"
#include "core/io/spreadsheet.h"

namespace badput {

struct TableDates {
    std::optional<Time> reference; ///< One of the table's times, with its day and month settled.
    std::optional<Doubt> doubt;
};

/// The true time of `first`, where both stamps can be read with the day or the month first. A file
/// that crosses midnight lasts a day in one order and a month in the other. Nothing if it does not.
std::optional<Time> settleDayAndMonth(const Stamp& first, const Stamp& last);

/// Judges the times of a sample of a CSV file's steps together, since no single cell tells 03/04
/// from 04/03, or days from seconds. Throws `Error` if they are a spreadsheet's counts of days.
TableDates judgeTableDates(std::span<const SampledStep> steps);

} // namespace badput
