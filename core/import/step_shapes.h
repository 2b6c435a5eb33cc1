#pragma once

#include "core/import/event_fields.h"
#include "core/import/step_layout.h"
#include "core/model/records.h"

namespace badput {

/// The quick way through a step log. A training loop prints the same keys in the same order on
/// every line, so once the JSON parser has accepted one line, a line that differs from it only in
/// its values is valid too. Any other line is left to that parser, which gives the same result.
class StepShapes {
public:
    /// Remembers the shape of `json`, a step record that `fields` holds and that was accepted.
    void learn(std::string_view json, const EventFields& fields);

    /// False, with `step` spoilt, unless `json` has a known shape and plain values within limits.
    /// `LineBlock::padding` bytes after it must be readable.
    bool read(std::string_view json, StepRecord& step, bool& zoneless);
    /// The same, for only those lines that have their digits where the lines before had them.
    bool readLaidOut(std::string_view json, StepRecord& step) {
        const bool fits = layout_.read(json, step);
        linesOfOneLength_ = fits ? 0 : linesOfOneLength_;
        return fits;
    }
    /// The length of such lines, or 0.
    std::size_t laidOutSize() const { return layout_.size(); }

    /// Fixed text, then a value.
    struct Part {
        std::string before; ///< Padded, so that it can be compared a word at a time.
        std::size_t length = 0;
        Key key = Key::Name; ///< Any key that steps do not use stands for a value to pass over.
        int decimals = 0;
        bool quoted = false;
        int wholeDigits = 0; ///< In the line before, which the next nearly always matches.
        int fractionDigits = 0;
    };
    struct Shape {
        std::vector<Part> parts;
        std::string end;
        bool givesEnd = false;
    };

private:
    std::vector<Shape> shapes_; ///< The one used last comes first.
    StepLayout layout_;
    std::size_t length_ = 0;
    std::int64_t linesOfOneLength_ = 0; ///< In a row, none of which fitted the layout.
};

} // namespace badput
