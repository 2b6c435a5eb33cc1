#pragma once

#include "core/model/time.h"

#include <nlohmann/json.hpp>

#include <optional>

/// How values are written in every JSON result: what is unknown is null.
namespace badput {

using JsonValue = nlohmann::ordered_json;

template <class T>
JsonValue orNull(const std::optional<T>& value) {
    if constexpr (std::same_as<T, Duration>) {
        return value ? JsonValue(toSeconds(*value)) : JsonValue();
    } else {
        return value ? JsonValue(*value) : JsonValue();
    }
}

inline JsonValue orNull(const std::string& text) {
    return text.empty() ? JsonValue() : JsonValue(text);
}

inline JsonValue lineOrNull(std::int64_t line) {
    return line > 0 ? JsonValue(line) : JsonValue();
}

template <class Items, class ToJson>
JsonValue arrayOf(const Items& items, ToJson toJson) {
    JsonValue array = JsonValue::array();
    for (const auto& item : items) {
        array.push_back(toJson(item));
    }
    return array;
}

} // namespace badput
