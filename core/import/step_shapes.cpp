#include "core/import/step_shapes.h"

#include "core/import/step_values.h"
#include "core/io/timestamp.h"

#include <utility>

namespace badput {
namespace {

constexpr std::size_t mostShapes = 4;
/// Laying a line out costs as much as reading several, so it waits for so many of one length.
constexpr int linesBeforeLayout = 6;
constexpr std::array stepKeys{Key::Ts,      Key::End,  Key::Dur,  Key::Step,   Key::RankId,
                              Key::Compute, Key::Data, Key::Comm, Key::Tokens, Key::Loss};

bool startsWithPart(const char* text, const StepShapes::Part& part) {
    const char* expected = part.before.data();
    std::size_t left = part.length;
    for (; left > wordBytes; left -= wordBytes, text += wordBytes, expected += wordBytes) {
        if (wordAt(text) != wordAt(expected)) {
            return false;
        }
    }
    return (wordAt(text) ^ wordAt(expected)) << (8 * (wordBytes - left)) == 0;
}

/// Up to eight digits at once, in the lanes of one word. Expecting `usual` of them lets the
/// processor run ahead, instead of waiting for the count.
[[gnu::always_inline]] inline int takeDigits(const char*& at, std::uint64_t& value, int& usual) {
    const char* const begin = at;
    for (int count = 8; count == 8; at += count) {
        std::uint64_t digits = wordAt(at) ^ wordOfZeros;
        const std::uint64_t others =
            ((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U;
        if (others != 0) {
            if (others << static_cast<unsigned>(56 - 8 * usual) != std::uint64_t{1} << 63U)
                [[unlikely]] {
                usual = std::countr_zero(others) / 8;
            }
            count = usual;
            if (count == 0) {
                break;
            }
        }
        digits <<= static_cast<unsigned>(64 - 8 * count);
        value = value * Decimal::tenTo(count) + valueOfDigits(digits);
    }
    return static_cast<int>(at - begin);
}

[[gnu::always_inline]] inline bool storeNumber(const StepShapes::Part& part, Decimal number,
                                               StepRecord& step) {
    if (part.key == Key::Ts || part.key == Key::End) {
        const auto time = unixTime(number);
        step.start = time.valueOr(Time());
        return static_cast<bool>(time);
    }
    const bool counts = part.key == Key::Step || part.key == Key::RankId || part.key == Key::Tokens;
    return (!counts || number.isWhole()) &&
           storeStepValue(part.key, number.times10(part.decimals).value_or(-1), step);
}

const char* takeString(const char* begin, const char* end, Key key, StepRecord& step,
                       bool& zoneless) {
    const char* const after = std::find_if(
        begin, end, [](char c) { return c == '"' || c == '\\' || c < ' ' || c > '~'; });
    if (key != Key::Ts && key != Key::End) {
        return after;
    }
    const auto stamp = parseTimestamp({begin, after});
    step.start = stamp ? stamp->time : Time();
    zoneless = stamp && stamp->zoneless;
    return stamp ? after : nullptr;
}

/// A sign, an exponent, or more digits than fit.
[[gnu::noinline]] const char* takeOddNumber(const char* begin, const char* end,
                                            const StepShapes::Part& part, StepRecord& step) {
    const char* const after =
        std::find_if(begin, end, [](char c) { return c == ',' || c == '}' || c == ' '; });
    const auto number = Decimal::parse({begin, after});
    return number && storeNumber(part, *number, step) ? after : nullptr;
}

/// Returns where the number ends, or null. The line ends in a brace, so the digits do too.
[[gnu::always_inline]] inline const char* takeNumber(const char* begin, const char* end,
                                                     StepShapes::Part& part, StepRecord& step) {
    const char* at = begin;
    std::uint64_t digits = 0;
    const int whole = takeDigits(at, digits, part.wholeDigits);
    const int decimals = *at == '.' ? takeDigits(++at, digits, part.fractionDigits) : 0;
    if (whole == 0 || whole + decimals > Decimal::mostDigits || *at == 'e') {
        return takeOddNumber(begin, end, part, step);
    }
    return storeNumber(part, {digits, -decimals}, step) ? at : nullptr;
}

bool readShape(StepShapes::Shape& shape, std::string_view json, StepRecord& step, bool& zoneless) {
    const char* at = json.data();
    const char* const end = at + json.size();
    for (StepShapes::Part& part : shape.parts) {
        if (end - at <= static_cast<std::ptrdiff_t>(part.length) || !startsWithPart(at, part)) {
            return false;
        }
        at += part.length;
        at = part.quoted ? takeString(at, end, part.key, step, zoneless)
                         : takeNumber(at, end, part, step);
        if (at == nullptr) {
            return false;
        }
    }
    step.start -= shape.givesEnd ? step.duration : Duration();
    return shape.end.size() == 1 ? at + 1 == end : std::string_view(at, end) == shape.end;
}

/// False if `json`, which has this shape, has a value that is not a plain number. Text that varies,
/// such as a host's name, stays fixed in the layout.
bool layOut(const StepShapes::Shape& shape, std::string_view json, StepLayout& layout) {
    layout.begin(json, shape.givesEnd);
    std::size_t at = 0;
    for (const StepShapes::Part& part : shape.parts) {
        at += part.length;
        const std::size_t end =
            part.quoted ? json.find('"', at) : json.find_first_not_of("0123456789.", at);
        const bool plain =
            part.quoted
                ? part.key == Key::Name
                : std::string_view(",} ").find(json[end]) != std::string_view::npos &&
                      layout.addNumber(at, json.substr(at, end - at), part.key, part.decimals);
        if (!plain) {
            return false;
        }
        at = end;
    }
    return true;
}

StepShapes::Part makePart(std::string_view before, Key key, const Field& field, bool quoted) {
    const bool whole = key == Key::Step || key == Key::RankId || key == Key::Tokens;
    const int decimals = key == Key::Loss ? lossDecimals : field.decimals;
    return {std::string(before) + std::string(wordBytes, ' '), before.size(), key,
            whole ? 0 : decimals, quoted};
}

} // namespace

void StepShapes::learn(std::string_view json, const EventFields& fields) {
    Shape shape;
    shape.givesEnd = fields.find(Key::Ts) == nullptr;
    if (fields.find(Key::Dur) == nullptr || (!shape.givesEnd && fields.find(Key::End) != nullptr)) {
        return;
    }
    const char* fixedFrom = json.data();
    for (const Field& field : fields.all()) {
        const auto* key =
            std::ranges::find(stepKeys, &field, [&](Key k) { return fields.find(k); });
        const bool used = key != stepKeys.end();
        // A string with escapes has been copied out of the line.
        const bool inLine = std::less_equal()(fixedFrom, field.text.data()) &&
                            std::less()(field.text.data(), json.data() + json.size());
        const bool quoted = inLine && *(field.text.data() - 1) == '"';
        const bool varies = quoted ? !used || *key == Key::Ts || *key == Key::End
                                   : inLine && Decimal::parse(field.text).has_value();
        if (used && !varies) {
            return;
        }
        if (varies && &field != fields.find(Key::Type)) {
            shape.parts.push_back(
                makePart({fixedFrom, field.text.begin()}, used ? *key : Key::Name, field, quoted));
            fixedFrom = field.text.data() + field.text.size();
        }
    }
    shape.end = {fixedFrom, json.data() + json.size()};
    shapes_.insert(shapes_.begin(), std::move(shape));
    shapes_.resize(std::min(shapes_.size(), mostShapes));
}

bool StepShapes::read(std::string_view json, StepRecord& step, bool& zoneless) {
    if (readLaidOut(json, step)) {
        return true;
    }
    step = {};
    if (!json.ends_with('}')) {
        return false;
    }
    for (auto shape = shapes_.begin(); shape != shapes_.end(); ++shape) {
        if (readShape(*shape, json, step, zoneless)) {
            if (shape != shapes_.begin()) {
                std::iter_swap(shape, shapes_.begin());
            }
            linesOfOneLength_ =
                json.size() == std::exchange(length_, json.size()) ? linesOfOneLength_ + 1 : 1;
            if (linesOfOneLength_ == linesBeforeLayout && !layOut(shapes_.front(), json, layout_)) {
                layout_.clear();
            }
            return true;
        }
        step = {};
        zoneless = false;
    }
    return false;
}

} // namespace badput
