#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

/// Short lists of ids are stored as JSON arrays, which SQLite's `json_each` can open.
namespace badput {

template <class Number>
std::string toNumberList(const std::vector<Number>& numbers) {
    return numbers.empty() ? "[]" : nlohmann::json(numbers).dump();
}

template <class Number>
std::vector<Number> fromNumberList(std::string_view text) {
    return text == "[]" ? std::vector<Number>()
                        : nlohmann::json::parse(text).get<std::vector<Number>>();
}

} // namespace badput
