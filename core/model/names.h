#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

namespace badput {

/// Specialised with `static constexpr std::array values`: an enum's public names, in its order.
template <class Enum>
struct Names;

template <class Enum>
concept NamedEnum = requires { Names<Enum>::values; };

template <class Enum>
    requires std::is_enum_v<Enum>
constexpr std::size_t indexOf(Enum value) {
    return static_cast<std::size_t>(value);
}

template <NamedEnum Enum>
constexpr std::size_t countOf = Names<Enum>::values.size();

template <NamedEnum Enum>
constexpr std::string_view nameOf(Enum value) {
    return Names<Enum>::values.at(indexOf(value));
}

template <NamedEnum Enum>
constexpr std::array<Enum, countOf<Enum>> allOf() {
    std::array<Enum, countOf<Enum>> all{};
    for (std::size_t i = 0; i < all.size(); ++i) {
        all[i] = static_cast<Enum>(i);
    }
    return all;
}

template <NamedEnum Enum>
constexpr std::optional<Enum> fromName(std::string_view name) {
    for (const Enum value : allOf<Enum>()) {
        if (nameOf(value) == name) {
            return value;
        }
    }
    return std::nullopt;
}

/// One value for each member of an enum.
template <NamedEnum Enum, class Value>
struct PerEnum {
    std::array<Value, countOf<Enum>> values{};

    Value& operator[](Enum key) { return values[indexOf(key)]; }
    const Value& operator[](Enum key) const { return values[indexOf(key)]; }
    bool operator==(const PerEnum&) const = default;
};

} // namespace badput
