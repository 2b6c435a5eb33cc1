#pragma once

#include <re2/re2.h>

#include <string_view>

/// RE2 on string views, which the RE2 of Debian 12 does not take.
namespace badput {

template <class... Captures>
bool contains(std::string_view text, const RE2& pattern, Captures*... captures) {
    return RE2::PartialMatch({text.data(), text.size()}, pattern, captures...);
}

template <class... Captures>
bool matches(std::string_view text, const RE2& pattern, Captures*... captures) {
    return RE2::FullMatch({text.data(), text.size()}, pattern, captures...);
}

} // namespace badput
