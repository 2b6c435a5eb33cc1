#include "core/import/step_layout.h"

#include "core/import/step_values.h"
#include "core/io/decimal.h"

namespace badput {
namespace {

using ByteLanes [[gnu::vector_size(16)]] = std::uint8_t;
using WordLanes [[gnu::vector_size(16)]] = std::uint64_t;

ByteLanes lanesAt(const void* bytes) {
    ByteLanes lanes{};
    std::memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

} // namespace

void StepLayout::begin(std::string_view json, bool givesEnd) {
    size_ = json.size();
    givesEnd_ = givesEnd;
    lowest_.assign(json.begin(), json.end());
    spread_.assign(size_, 0);
    // Whatever follows the line fits.
    lowest_.resize(size_ + sizeof(ByteLanes), 0);
    spread_.resize(size_ + sizeof(ByteLanes), std::numeric_limits<std::uint8_t>::max());
    values_.clear();
}

std::uint64_t StepLayout::Digits::valueIn(std::string_view line) const {
    const char* const word = &line[offset];
    return valueOfDigits((wordAt(word) & mask) | (wordAt(word - 1) & maskBeforePoint)) * weight;
}

bool StepLayout::addNumber(std::size_t offset, std::string_view number, Key key, int decimals) {
    // A Unix time with more digits may be in a smaller unit than seconds.
    constexpr int mostDigitsOfSeconds = 10;
    constexpr int decimalsOfSeconds = 9;
    const bool isTime = key == Key::Ts || key == Key::End;
    const std::size_t whole = std::min(number.find('.'), number.size());
    const std::string_view fraction = number.substr(std::min(whole + 1, number.size()));
    if (key == Key::Name) {
        decimals = static_cast<int>(fraction.size());
    } else if (isTime) {
        decimals = decimalsOfSeconds;
    }
    const int mostWhole = isTime ? mostDigitsOfSeconds : Decimal::mostDigits - 1 - decimals;
    if (whole == 0 || static_cast<int>(whole) > mostWhole || std::ssize(fraction) > decimals ||
        fraction.find('.') != std::string_view::npos) {
        return false;
    }
    Value value{key};
    int power = decimals - static_cast<int>(fraction.size());
    for (std::size_t end = number.size(); end > 0; power += static_cast<int>(wordBytes)) {
        if (offset + end <= wordBytes) {
            return false; // Its word would begin before the line.
        }
        Digits& piece = value.digits.at(value.pieces++);
        piece = {offset + end - wordBytes, 0, 0, Decimal::tenTo(power)};
        std::uint64_t* mask = &piece.mask;
        for (std::size_t place = wordBytes; place > 0 && end > 0;) {
            if (number[--end] == '.') {
                mask = &piece.maskBeforePoint;
            } else {
                *mask |= std::uint64_t{0x0F} << (8 * --place);
                lowest_[offset + end] = '0';
                spread_[offset + end] = 9;
            }
        }
    }
    if (key != Key::Name) {
        values_.push_back(value);
    }
    return true;
}

bool StepLayout::fits(std::string_view json) const {
    WordLanes beyond{};
    for (std::size_t at = 0; at < size_; at += sizeof(ByteLanes)) {
        beyond |= std::bit_cast<WordLanes>(lanesAt(&json[at]) - lanesAt(&lowest_[at]) >
                                           lanesAt(&spread_[at]));
    }
    return (beyond[0] | beyond[1]) == 0;
}

bool StepLayout::read(std::string_view json, StepRecord& step) const {
    if (json.size() != size_ || size_ == 0 || !fits(json)) {
        return false;
    }
    for (const Value& value : values_) {
        std::uint64_t sum = value.digits[0].valueIn(json);
        sum += value.pieces > 1 ? value.digits[1].valueIn(json) : 0;
        sum += value.pieces > 2 ? value.digits[2].valueIn(json) : 0;
        if (!storeStepValue(value.key, static_cast<std::int64_t>(sum), step)) {
            return false;
        }
    }
    step.start -= givesEnd_ ? step.duration : Duration();
    return true;
}

} // namespace badput
