#include "core/import/step_shapes.h"

#include "core/io/timestamp.h"
#include "core/model/limits.h"

#include <bit>
#include <cstring>

namespace badput {
namespace {

constexpr std::size_t mostShapes = 4;
constexpr std::size_t wordBytes = sizeof(std::uint64_t);
constexpr std::array stepKeys{Key::Ts,      Key::End,  Key::Dur,  Key::Step,   Key::Rank,
                              Key::Compute, Key::Data, Key::Comm, Key::Tokens, Key::Loss};

static_assert(std::endian::native == std::endian::little);

std::uint64_t wordAt(const char* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, wordBytes);
    return word;
}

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

/// Appends the digits at `at` to `value`, eight at a time and with no branch for each.
[[gnu::always_inline]] inline int takeDigits(const char*& at, std::uint64_t& value) {
    int total = 0;
    for (int count = wordBytes; count == wordBytes && total <= Decimal::mostDigits;
         total += count) {
        std::uint64_t word = wordAt(at) ^ 0x3030303030303030U;
        count = std::countr_zero((word | (word + 0x7676767676767676U)) & 0x8080808080808080U) / 8;
        if (count == 0) {
            break;
        }
        word <<= 64U - 8U * static_cast<unsigned>(count);
        word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FFU;
        word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFFU;
        value = value * Decimal::tenTo(count) + ((word * 10000 + (word >> 32U)) & 0xFFFFFFFFU);
        at += count;
    }
    return total;
}

[[gnu::always_inline]] inline bool takeNumber(const char*& at, const char* end, Decimal& number) {
    const char* const begin = at;
    int count = takeDigits(at, number.digits);
    if (*at == '.') {
        number.exponent = -takeDigits(++at, number.digits);
        count -= number.exponent;
    }
    if (count > 0 && count <= Decimal::mostDigits && *at != 'e') {
        return true;
    }
    at = std::find_if(begin, end, [](char c) { return c == ',' || c == '}' || c == ' '; });
    const auto parsed = Decimal::parse({begin, at});
    number = parsed.value_or(Decimal());
    return parsed.has_value();
}

bool storeNumber(const StepShapes::Part& part, const Decimal& number, StepRecord& step) {
    if (part.key == Key::Ts || part.key == Key::End) {
        const auto time = unixTime(number);
        step.start = time.value_or(Time());
        return time.has_value();
    }
    const std::int64_t value = number.times10(part.decimals).value_or(-1);
    const auto wholeUpTo = [&](std::int64_t most) {
        return value >= 0 && value <= most && number.isWhole();
    };
    switch (part.key) {
    case Key::Dur: step.duration = Duration(value); break;
    case Key::Compute: step.compute = Duration(value); break;
    case Key::Data: step.data = Duration(value); break;
    case Key::Comm: step.comm = Duration(value); break;
    case Key::Step: step.step = value; return wholeUpTo(limits::highestStep);
    case Key::Rank: step.rank = static_cast<Rank>(value); return wholeUpTo(limits::highestRank);
    case Key::Tokens: step.tokens = value; return wholeUpTo(limits::tokensPerStep);
    case Key::Loss: step.loss = value; return value != -1;
    default: return true;
    }
    return value >= 0 && Duration(value) <= limits::longestDuration;
}

bool takeString(const char*& at, const char* end, Key key, StepRecord& step, bool& zoneless) {
    const char* const begin = at;
    at = std::find_if(at, end, [](char c) { return c == '"' || c == '\\' || c < ' ' || c > '~'; });
    if (key != Key::Ts && key != Key::End) {
        return true;
    }
    const auto stamp = parseTimestamp({begin, at});
    step.start = stamp ? stamp->time : Time();
    zoneless = stamp && stamp->zoneless;
    return stamp.has_value();
}

bool readShape(const StepShapes::Shape& shape, std::string_view json, StepRecord& step,
               bool& zoneless) {
    const char* at = json.data();
    const char* const end = at + json.size();
    for (const StepShapes::Part& part : shape.parts) {
        if (end - at <= static_cast<std::ptrdiff_t>(part.length) || !startsWithPart(at, part)) {
            return false;
        }
        at += part.length;
        Decimal number;
        if (!(part.quoted ? takeString(at, end, part.key, step, zoneless)
                          : takeNumber(at, end, number) && storeNumber(part, number, step))) {
            return false;
        }
    }
    step.start -= shape.givesEnd ? step.duration : Duration();
    return at <= end && std::ranges::equal(std::string_view(at, end), shape.end);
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
            Part& part = shape.parts.emplace_back(
                Part{{fixedFrom, field.text.data()}, 0, used ? *key : Key::Name, 0, quoted});
            part.length = part.before.size();
            part.before.append(wordBytes, ' ');
            const bool whole =
                part.key == Key::Step || part.key == Key::Rank || part.key == Key::Tokens;
            part.decimals = whole ? 0 : (part.key == Key::Loss ? lossDecimals : field.decimals);
            fixedFrom = field.text.data() + field.text.size();
        }
    }
    shape.end = {fixedFrom, json.data() + json.size()};
    shapes_.insert(shapes_.begin(), std::move(shape));
    shapes_.resize(std::min(shapes_.size(), mostShapes));
}

bool StepShapes::read(std::string_view json, StepRecord& step, bool& zoneless) {
    for (auto shape = shapes_.begin(); shape != shapes_.end(); ++shape) {
        if (readShape(*shape, json, step, zoneless)) {
            if (shape != shapes_.begin()) {
                std::iter_swap(shape, shapes_.begin());
            }
            return true;
        }
        step = {};
        zoneless = false;
    }
    return false;
}

} // namespace badput
