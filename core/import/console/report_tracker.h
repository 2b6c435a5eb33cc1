#pragma once

#include "core/import/console/framework_reader.h"

#include <map>

namespace badput {

/// Whether the logger called it a warning or less, or says that it will try again.
bool isLoggedAsWarning(std::string_view text);

/// Follows the messages that take several lines, and says what each line is within its message.
///
/// Ranks print at the same time, so each speaker has a report of its own. A traceback's frames and
/// the code that they quote are no faults. Its exception joins the one before it only where Python
/// says that they are a chain, because ranks without labels cannot be told apart otherwise.
class ReportTracker {
public:
    /// Finds the lines that can begin a report or change the next.
    static constexpr std::string_view markers =
        R"(Traceback \(most recent call|^ +File ".*", line \d|Exception ignored |Exception in thread|)"
        R"(--- Logging error|Error in atexit|During handling of the above|The above exception was|)"
        R"(^ *(?:what\(\):|[\w.]*(?:Error|Exception|Interrupt|Iteration)\b))";

    struct Placed {
        std::string_view text; ///< Without a logger's prefix.
        ReportPart part = ReportPart::Line;
        std::int64_t firstLine = 0;
        Speaker speaker{};
        bool caught = false; ///< The program said that it went on.
        std::string_view raisedIn{};
        bool afterQuiet = false; ///< Many ordinary lines came between the last report and this one.
    };

    /// While it is, every line must be given to `read`.
    bool isFollowing(std::int64_t line) const { return line <= followUntil_; }
    /// Nothing for a frame, quoted code, or the words that join exceptions.
    std::optional<Placed> read(const ParsedLine& line, std::int64_t number);
    /// The line that was just read reports a fault, so the next ones may continue it. With `wraps`,
    /// so may a traceback.
    void markFault(const ParsedLine& line, std::int64_t number, bool wraps);
    void serialize(ReaderState& state);

private:
    enum class Stage : std::uint8_t { None, Announced, Frames, Message };

    struct Report {
        std::int64_t firstLine = 0;
        std::int64_t lastLine = 0;
        std::int64_t linesLeft = 0; ///< That may still continue its message.
        Stage stage = Stage::None;
        bool caught = false;
        bool inThread = false;
        bool wraps = false;
        bool afterQuiet = false;
        bool interleaved =
            false;             ///< With another process's traceback, so its last frame is unknown.
        bool inLibrary = true; ///< No frame so far is of the program's own code.
        std::string prefix;    ///< That a logger puts before each of its lines.
        std::string raisedIn;

        bool quotesTraceback() const { return stage == Stage::Message && wraps; }
        void serialize(ReaderState& state);
    };

    static bool readStructure(Report& report, std::string_view text, std::int64_t number);
    static void readFrame(Report& report, std::string_view text);

    std::map<std::string, Report> reports_; ///< By speaker.
    std::int64_t followUntil_ = 0;
    std::int64_t lastReported_ = 0; ///< The last line of any report.
    /// C++ labels only the first line of a message with its rank.
    Maybe<Rank> lastRank_;
    std::string lastSpeaker_;
};

} // namespace badput
