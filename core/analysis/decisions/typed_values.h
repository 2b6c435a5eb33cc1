#pragma once

#include "core/model/records.h"

namespace badput {

/// A value as the user typed it. Each way of reading it throws `UsageError`, naming the key.
struct TypedValue {
    std::string_view key;
    std::string_view text;

    Duration duration() const;
    /// 40% or 0.4.
    Share share() const;
    double count(int least) const;
    /// Above 0.
    double amount() const;
    bool flag() const;
    [[noreturn]] void refuse(std::string_view wanted) const;
};

} // namespace badput
