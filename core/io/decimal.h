#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace badput {

/// A decimal number held exactly, since a Unix time read through a double is off by up to 240 ns.
struct Decimal {
    std::uint64_t digits = 0; ///< The first 19 significant ones.
    int exponent = 0;
    bool negative = false;

    static std::optional<Decimal> parse(std::string_view text);

    /// The number times 10^`power`, rounded; nothing if that overflows.
    std::optional<std::int64_t> times10(int power) const;
    bool isWhole() const;
};

} // namespace badput
