#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace badput {

/// A decimal number held exactly, since a Unix time read through a double is off by up to 240 ns.
struct Decimal {
    static constexpr int mostDigits = 19;

    std::uint64_t digits = 0; ///< The first 19 significant ones.
    int exponent = 0;
    bool negative = false;

    static std::optional<Decimal> parse(std::string_view text);

    /// The number times 10^`power`, rounded; nothing if that overflows.
    [[gnu::always_inline]] std::optional<std::int64_t> times10(int power) const {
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

    bool isWhole() const {
        return exponent >= 0 || digits == 0 ||
               (exponent >= -mostDigits && digits % tenTo(-exponent) == 0);
    }

    /// Whether its size is below 10^`power`.
    bool isBelowTenTo(int power) const {
        power -= exponent;
        return digits == 0 || power > mostDigits || (power > 0 && digits < tenTo(power));
    }

    static std::uint64_t tenTo(int power) {
        static constexpr auto powers = [] {
            std::array<std::uint64_t, mostDigits + 1> all{1};
            for (std::size_t i = 1; i < all.size(); ++i) {
                all[i] = all[i - 1] * 10;
            }
            return all;
        }();
        return powers[static_cast<std::size_t>(power)];
    }
};

} // namespace badput
