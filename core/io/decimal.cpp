#include "core/io/decimal.h"

#include <charconv>

namespace badput {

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

} // namespace badput
