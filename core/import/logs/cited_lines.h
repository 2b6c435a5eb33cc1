#pragma once

#include "core/import/logs/console_line.h"
#include "core/import/reading.h"

#include <re2/re2.h>

#include <functional>

namespace badput {

/// A line or, where carriage returns cut it, one part of it.
struct ScannedLine {
    std::int64_t number = 0;
    std::string_view text; ///< Without colour codes.
    ConsoleLine peeled;
    bool marked = false;
};

struct LineVisitor {
    /// Returns whether a record cites the line.
    std::function<bool(const ScannedLine&)> read;
    /// The latest time read. If given, the places where the log view can start reading are stored.
    std::function<std::optional<Time>()> now{};
    const RE2* markers = nullptr; ///< Marks the lines in which it is found.
};

/// Visits the lines in order, while other threads prepare those ahead. Cited ones are stored, each
/// with two neighbours on either side.
void readCitedLines(Reading& file, const LineVisitor& visitor);

} // namespace badput
