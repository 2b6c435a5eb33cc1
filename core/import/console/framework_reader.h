#pragma once

#include "core/import/launches/launch_writer.h"
#include "core/import/text/scanned_text.h"

#include <functional>
#include <memory>

namespace badput {

/// A line of a console log, with its timestamp on the file's clock.
struct ParsedLine {
    Speaker speaker;
    std::string_view text;
    std::optional<Time> time;
    bool isStep = false;
    bool timeIsGiven = false; ///< The file records when each line was printed.
};

/// Reads a text as the log's step line. Returns whether it was one.
using ReadStep = std::function<bool(std::string_view text, std::optional<Time> time)>;

struct ReaderContext {
    LaunchWriter* writer = nullptr;
    ReadStep readStep;
    bool hasStepLines = false; ///< A rule finds the log's steps.
};

/// Code for the part of a framework's log that a dialect's patterns cannot describe. A dialect
/// names it under "readers".
class FrameworkReader {
public:
    FrameworkReader() = default;
    FrameworkReader(const FrameworkReader&) = delete;
    FrameworkReader& operator=(const FrameworkReader&) = delete;
    virtual ~FrameworkReader() = default;

    /// Gets every line first, without its time. Returns whether it is no output of the job's, so
    /// that not even its timestamp counts.
    virtual bool readAside(const ParsedLine& /*line*/) { return false; }
    /// Gets every other line before the rules do. Returns whether it has dealt with it.
    virtual bool readEarly(const ParsedLine& /*line*/) { return false; }
    /// Gets the lines that hold its markers, after the dialects' rules.
    virtual void readMarked(const ParsedLine& /*line*/) {}
    /// May change a step before it is written. Returns false to leave it out.
    virtual bool beforeStep(LoggedStep& /*step*/, std::string_view /*text*/) { return true; }
    virtual void afterStep(const LoggedStep& /*step*/) {}
    virtual void finish() {}
    virtual void serialize(ReaderState& /*state*/) {}
};

struct FrameworkReaderKind {
    std::string_view name;
    std::string_view markers; ///< A pattern.
    std::unique_ptr<FrameworkReader> (*make)(const ReaderContext&);
};

template <class Reader>
std::unique_ptr<FrameworkReader> makeReader(const ReaderContext& context) {
    return std::make_unique<Reader>(context);
}

/// Null if there is none of that name.
const FrameworkReaderKind* findFrameworkReader(std::string_view name);

} // namespace badput
