#include "core/import/logs/scanning.h"

#include "core/model/limits.h"
#include "core/model/records.h"
#include "core/model/text.h"

#include <fast_float/fast_float.h>

#include <cmath>

namespace badput {

std::optional<std::string_view> textAfter(std::string_view text, std::string_view key) {
    const std::size_t at = text.find(key);
    return at == std::string_view::npos ? std::nullopt
                                        : std::optional(text.substr(at + key.size()));
}

std::optional<double> leadingNumber(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    double value = 0;
    const auto result = fast_float::from_chars(text.data(), text.data() + text.size(), value);
    return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::optional<double> numberAfter(std::string_view text, std::string_view key) {
    return leadingNumber(textAfter(text, key).value_or(""));
}

std::optional<double> groupedNumberAfter(std::string_view text, std::string_view key) {
    std::string digits(textAfter(text, key).value_or("").substr(0, 32));
    std::erase(digits, ',');
    return leadingNumber(digits);
}

std::optional<StepNumber> asStep(std::optional<double> number) {
    const bool valid = number && *number >= 0 && *number == std::floor(*number) &&
                       *number <= static_cast<double>(limits::highestStep);
    return valid ? std::optional(static_cast<StepNumber>(*number)) : std::nullopt;
}

std::optional<Rank> asRank(std::optional<double> number) {
    const auto whole = asStep(number);
    return whole && *whole <= limits::highestRank ? std::optional(static_cast<Rank>(*whole))
                                                  : std::nullopt;
}

std::optional<Duration> asDuration(std::optional<double> number, double secondsPerUnit) {
    const double seconds = number.value_or(-1) * secondsPerUnit;
    return seconds >= 0 && seconds <= toSeconds(limits::longestDuration)
               ? std::optional(fromSeconds(seconds))
               : std::nullopt;
}

Maybe<std::int64_t> asLoss(std::optional<double> number) {
    if (!number) {
        return {};
    }
    return std::abs(*number) < 1e9 ? std::llround(*number * lossScale) : lossNotFinite;
}

Maybe<std::int64_t> asTokens(std::optional<double> number) {
    const auto whole = asStep(number);
    return whole > 0 && whole <= limits::tokensPerStep ? *whole : Maybe<std::int64_t>();
}

} // namespace badput
