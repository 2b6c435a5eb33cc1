#pragma once

#include "core/model/time.h"

#include <limits>
#include <type_traits>

namespace badput {

/// An optional integer or duration that takes no extra space, for rows that come by the million.
template <class T>
class Maybe {
public:
    constexpr Maybe() = default;
    constexpr Maybe(T value) : value_(value) {}

    constexpr explicit operator bool() const { return value_ != none(); }
    constexpr T operator*() const { return value_; }
    constexpr T valueOr(T fallback) const { return *this ? value_ : fallback; }
    auto operator<=>(const Maybe&) const = default;

private:
    static constexpr T none() {
        if constexpr (std::is_integral_v<T>) {
            return std::numeric_limits<T>::min();
        } else {
            return T::min();
        }
    }
    T value_ = none();
};

} // namespace badput
