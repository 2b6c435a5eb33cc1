#include "core/import/event_fields.h"

#include "core/io/decimal.h"
#include "core/io/line_reader.h"
#include "core/io/timestamp.h"
#include "core/model/limits.h"
#include "core/model/text.h"

#include <fmt/format.h>
#include <simdjson.h>

namespace badput {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(LineBlock::padding >= simdjson::SIMDJSON_PADDING);

struct KeyMeaning {
    std::optional<Key> key;
    int decimals = 9;
};

KeyMeaning meaningOf(std::string_view written) {
    const std::string name = lowercase(trimmed(written));
    if (const auto key = fromName<Key>(name)) {
        return {key};
    }
    using Unit = std::pair<std::string_view, int>;
    for (const auto& [suffix, decimals] : {Unit{"_s", 9}, {"_ms", 6}, {"_us", 3}, {"_ns", 0}}) {
        if (name.ends_with(suffix)) {
            const auto key = fromName<Key>(name.substr(0, name.size() - suffix.size()));
            if (key == Key::Dur || key == Key::Compute || key == Key::Data || key == Key::Comm) {
                return {key, decimals};
            }
        }
    }
    return {};
}

/// Lines nearly always repeat the keys of the line before, in the same order.
const KeyMeaning& cachedMeaning(std::size_t position, std::string_view written) {
    thread_local std::array<std::pair<std::string, KeyMeaning>, 32> cache;
    auto& [name, meaning] = cache[position % cache.size()];
    if (name != written) {
        name = written;
        meaning = meaningOf(written);
    }
    return meaning;
}

/// The content of the string whose opening quote is just before `begin`, if it has no escapes.
std::optional<std::string_view> plainString(const char* begin) {
    const char* end = begin;
    while (*end != '"' && *end != '\\') {
        ++end;
    }
    return *end == '"' ? std::optional(std::string_view(begin, end)) : std::nullopt;
}

template <class Container>
bool readNested(simdjson::simdjson_result<Container> result, Field& field) {
    Container container;
    return std::move(result).get(container) == simdjson::SUCCESS &&
           container.raw_json().get(field.text) == simdjson::SUCCESS;
}

bool readValue(ondemand::value& value, Field& field) {
    const std::string_view token = value.raw_json_token();
    switch (token.empty() ? ',' : token.front()) {
    case '"':
        if (const auto plain = plainString(token.data() + 1)) {
            field.text = *plain;
            return value.get_raw_json_string().error() == simdjson::SUCCESS;
        }
        return value.get_string().get(field.text) == simdjson::SUCCESS;
    case '{': return readNested(value.get_object(), field);
    case '[': return readNested(value.get_array(), field);
    case ',':
    case ':':
    case '}':
    case ']': return false;
    default: field.text = token.back() > ' ' ? token : trimmed(token); return true;
    }
}

} // namespace

bool EventFields::parse(std::string_view json) {
    thread_local ondemand::parser parser;
    fields_.clear();
    slots_ = {};
    zoneless_ = false;
    ondemand::document document;
    ondemand::object object;
    if (parser.iterate(json.data(), json.size(), json.size() + LineBlock::padding).get(document) !=
            simdjson::SUCCESS ||
        document.get_object().get(object) != simdjson::SUCCESS) {
        return false;
    }
    for (auto entry : object) {
        ondemand::field member;
        if (std::move(entry).get(member) != simdjson::SUCCESS) {
            return false;
        }
        Field field;
        field.key = plainString(member.key().raw()).value_or("");
        if (!readValue(member.value(), field)) {
            return false;
        }
        add(field);
    }
    const bool atEnd = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return atEnd;
}

void EventFields::add(Field field) {
    if (field.text.empty() || field.text == "null") {
        return;
    }
    const KeyMeaning& meaning = cachedMeaning(fields_.size(), field.key);
    field.decimals = meaning.decimals;
    fields_.push_back(field);
    if (meaning.key) {
        slots_[*meaning.key] = static_cast<std::uint32_t>(fields_.size());
    }
}

void EventFields::refuse(Key key, std::string_view expected) const {
    const Field* field = find(key);
    throw BadRecord{field == nullptr
                        ? fmt::format(R"("{}" is missing; give {})", nameOf(key), expected)
                        : fmt::format("{} is {}; give {}", inQuotes(field->key),
                                      inQuotes(field->text), expected)};
}

std::string_view EventFields::text(Key key) const {
    const Field* field = find(key);
    return field == nullptr ? std::string_view() : trimmed(field->text);
}

std::optional<Time> EventFields::time(Key key) {
    if (find(key) == nullptr) {
        return std::nullopt;
    }
    const auto stamp = parseTimestamp(text(key));
    if (!stamp) {
        refuse(key, "a Unix time or ISO 8601, such as 2026-03-01T12:00:00Z, before the year 2100");
    }
    zoneless_ = zoneless_ || stamp->zoneless;
    return stamp->time;
}

std::optional<Duration> EventFields::duration(Key key) const {
    const Field* field = find(key);
    if (field == nullptr) {
        return std::nullopt;
    }
    const auto number = Decimal::parse(text(key));
    if (!number && key != Key::Dur && isNotFinite(field->text)) {
        return std::nullopt;
    }
    const auto count = number ? number->times10(field->decimals) : std::nullopt;
    // A part worked out by subtraction can be negative by a rounding error.
    const Duration least = key == Key::Dur ? Duration() : std::chrono::milliseconds(-1);
    if (!count || Duration(*count) < least || Duration(*count) > limits::longestDuration) {
        refuse(key, "a duration from 0 to 90 days as a plain number, such as 2.8");
    }
    return std::max(Duration(*count), Duration());
}

std::optional<std::int64_t> EventFields::integer(Key key, std::int64_t least,
                                                 std::int64_t most) const {
    if (find(key) == nullptr) {
        return std::nullopt;
    }
    const auto number = Decimal::parse(text(key));
    const auto value = number && number->isWhole() ? number->times10(0) : std::nullopt;
    if (!value || *value < least || *value > most) {
        refuse(key, fmt::format("a whole number from {} to {}", least, most));
    }
    return value;
}

std::optional<bool> EventFields::flag(Key key) const {
    const std::string word = lowercase(text(key));
    if (word.empty()) {
        return std::nullopt;
    }
    const bool set = word == "true" || word == "1";
    if (!set && word != "false" && word != "0") {
        refuse(key, "true or false");
    }
    return set;
}

bool isNotFinite(std::string_view text) {
    const std::string word = lowercase(text.substr(text.starts_with('-') ? 1 : 0));
    return word == "nan" || word == "inf" || word == "infinity";
}

} // namespace badput
