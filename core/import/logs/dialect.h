#pragma once

#include "core/import/logs/launch_writer.h"

namespace badput {

/// A line of a console log, with its stamp on the file's clock.
struct HeardLine {
    Speaker speaker;
    std::string_view text;
    std::optional<Time> time;
    bool marked = false; ///< It matches some dialect's `markers`.
};

/// What one framework prints.
class Dialect {
public:
    explicit Dialect(LaunchWriter& writer) : writer_(&writer) {}
    Dialect(const Dialect&) = delete;
    Dialect& operator=(const Dialect&) = delete;
    virtual ~Dialect() = default;

    /// For the lines that come by the million. Returns whether the line was its own.
    virtual bool readCommon(const HeardLine& /*line*/) { return false; }
    /// For the other marked lines.
    virtual void readMarked(const HeardLine& /*line*/) {}
    /// An override calls this too.
    virtual void carry(ReaderState& state) { state(name_); }
    /// Public: reports show it as the source's format. Empty until a line was its own.
    std::string_view name() const { return name_; }

protected:
    LaunchWriter& writer() const { return *writer_; }
    void claim(std::string_view name) { name_ = name; }
    /// The line's time or, without one, the latest so far.
    Time timeOf(const HeardLine& line) const {
        return line.time.value_or(writer_->now().value_or(Time()));
    }

private:
    LaunchWriter* writer_;
    std::string name_;
};

} // namespace badput
