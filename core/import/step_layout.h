#pragma once

#include "core/import/event_fields.h"
#include "core/model/records.h"

namespace badput {

/// The quickest way through a step log. Where numbers are printed with a fixed count of decimals,
/// line after line has its digits in the same places. Such a line is checked against a template in
/// one pass, and its values are then read from known offsets.
class StepLayout {
public:
    /// Begins anew with `json`, a step record that was accepted. `givesEnd` says that its time is
    /// the step's end.
    void begin(std::string_view json, bool givesEnd);
    /// Lets the digits of `number`, a part of that line, vary. Its value is stored under `key`,
    /// times ten to the power of `decimals`. False if it is not plain enough for that.
    bool addNumber(std::size_t offset, std::string_view number, Key key, int decimals);
    void clear() { size_ = 0; }
    /// Of the lines that fit, in bytes. It is 0 while there is no layout.
    std::size_t size() const { return size_; }

    /// False, with `step` spoilt, unless `json` fits and its values are within limits.
    /// `LineBlock::padding` bytes after it must be readable.
    bool read(std::string_view json, StepRecord& step) const;

private:
    /// Up to eight digits, which may have a point among them.
    struct Digits {
        /// Of the word that ends with the last digit. The masks pick the digits' values from it
        /// and, for those before a point, from the word one byte earlier.
        std::size_t offset = 0;
        std::uint64_t mask = 0;
        std::uint64_t maskBeforePoint = 0;
        std::uint64_t weight = 0;

        std::uint64_t valueIn(std::string_view line) const;
    };
    struct Value {
        Key key = Key::Name;
        std::size_t pieces = 0;
        std::array<Digits, 3> digits{};
    };

    bool fits(std::string_view json) const;

    std::size_t size_ = 0;
    bool givesEnd_ = false;
    /// A byte fits if it lies at most `spread_` above `lowest_`.
    std::vector<std::uint8_t> lowest_;
    std::vector<std::uint8_t> spread_;
    std::vector<Value> values_;
};

} // namespace badput
