#include "core/analysis/decisions/typed_values.h"

#include "core/io/timestamp.h"
#include "core/model/error.h"
#include "core/model/text.h"

#include <fmt/format.h>

#include <cmath>

namespace badput {

void TypedValue::refuse(std::string_view wanted) const {
    throw UsageError(fmt::format("{} is {}; write {}", key, inQuotes(text), wanted));
}

Duration TypedValue::duration() const {
    const auto length = parseDuration(lowercase(text));
    if (!length || *length > 10 * limits::longestDuration) {
        refuse("a length with its unit, such as 90s, 30m, 24h or 3d");
    }
    return *length;
}

Share TypedValue::share() const {
    const bool percent = text.ends_with('%');
    const double value =
        parseMagnitude(std::string(text.substr(0, text.size() - (percent ? 1 : 0)))).value_or(-1) /
        (percent ? 100 : 1);
    if (value < 0 || value > 1) {
        refuse("a share such as 40% or 0.4");
    }
    return value;
}

double TypedValue::count(int least) const {
    const double value = parseMagnitude(std::string(text)).value_or(-1);
    if (value < least || value > 1e18 || value != std::floor(value)) {
        refuse(fmt::format("a whole number of at least {}", least));
    }
    return value;
}

double TypedValue::amount() const {
    const double value = parseMagnitude(std::string(text)).value_or(0);
    if (value <= 0) {
        refuse("a number above 0");
    }
    return value;
}

bool TypedValue::flag() const {
    const std::string word = lowercase(text);
    if (word != "true" && word != "false") {
        refuse("true or false");
    }
    return word == "true";
}

} // namespace badput
