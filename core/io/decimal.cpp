#include "core/io/decimal.h"

#include <array>
#include <charconv>
#include <limits>

namespace badput {
namespace {

constexpr int mostDigits = 19;
constexpr auto powersOfTen = [] {
    std::array<std::uint64_t, mostDigits + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) {
        powers[i] = powers[i - 1] * 10;
    }
    return powers;
}();

constexpr std::uint64_t tenTo(int power) {
    return powersOfTen[static_cast<std::size_t>(power)];
}

} // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
    Decimal number;
    const char* at = text.data();
    const char* const end = at + text.size();
    if (at != end && (*at == '-' || *at == '+')) {
        number.negative = *at++ == '-';
    }
    int seen = 0;
    const auto readDigits = [&](int ifKept, int ifDropped) {
        for (; at != end && *at >= '0' && *at <= '9'; ++at, ++seen) {
            if (number.digits < tenTo(mostDigits - 1)) {
                number.digits = number.digits * 10 + static_cast<std::uint64_t>(*at - '0');
                number.exponent += ifKept;
            } else {
                number.exponent += ifDropped;
            }
        }
    };
    readDigits(0, 1);
    if (at != end && *at == '.') {
        ++at;
        readDigits(-1, 0);
    }
    if (seen > 0 && at != end && (*at == 'e' || *at == 'E')) {
        at += (end - at > 1 && at[1] == '+') ? 2 : 1;
        std::int16_t exponent = 0;
        const auto [rest, error] = std::from_chars(at, end, exponent);
        if (error != std::errc()) {
            return std::nullopt;
        }
        number.exponent += exponent;
        at = rest;
    }
    return seen > 0 && at == end ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> Decimal::times10(int power) const {
    power += exponent;
    std::uint64_t value = digits;
    if (value == 0 || power < -mostDigits) {
        return 0;
    }
    if (power < 0) {
        value = (value + tenTo(-power) / 2) / tenTo(-power);
    } else if (power > mostDigits || __builtin_mul_overflow(value, tenTo(power), &value)) {
        return std::nullopt;
    }
    if (value > static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max())) {
        return std::nullopt;
    }
    return negative ? -static_cast<std::int64_t>(value) : static_cast<std::int64_t>(value);
}

bool Decimal::isWhole() const {
    return exponent >= 0 || digits == 0 ||
           (exponent >= -mostDigits && digits % tenTo(-exponent) == 0);
}

} // namespace badput
