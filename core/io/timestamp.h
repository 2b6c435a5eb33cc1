#pragma once

#include "core/model/time.h"

#include <optional>
#include <string_view>

namespace badput {

struct Timestamp {
    Time time;
    bool zoneless = false; ///< The text named no zone, and was read as UTC.
};

/// Reads ISO 8601, or a Unix time whose size gives its unit away. Nothing outside 1970 to 2100.
std::optional<Timestamp> parseTimestamp(std::string_view text);

/// Reads "90s", "2h", "1h30m" or "1.5d".
std::optional<Duration> parseDuration(std::string_view text);

} // namespace badput
