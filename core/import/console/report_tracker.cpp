#include "core/import/console/report_tracker.h"

#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/model/text.h"
#include <fmt/format.h>

namespace badput {

namespace {

/// The lines of other ranks that may come between two lines of one report.
constexpr std::int64_t longestInterruption = 2000;
/// NCCL's "Last error" and JAX's list of tasks come within so many lines of their message.
constexpr std::int64_t longestMessage = 6;
/// A process that is dying prints fewer lines than this that belong to no report.
constexpr std::int64_t mostLinesOfExit = 60;
constexpr std::size_t mostSpeakers = 50'000;

std::string keyOf(const Speaker& speaker) {
    return fmt::format("{} {} {} {}", *speaker.task, *speaker.local, *speaker.rank, speaker.host);
}

/// A logger may put its prefix, with other digits, before each line of a traceback.
std::string_view withoutPrefix(std::string_view text, std::string_view prefix) {
    const auto alike = [](char a, char b) { return a == b || (isDigit(a) && isDigit(b)); };
    return std::ranges::equal(text.substr(0, prefix.size()), prefix, alike)
               ? text.substr(prefix.size())
               : text;
}

bool isIndentedOrBoxed(std::string_view text) {
    return text.starts_with(' ') || text.starts_with('\t') || text.starts_with("│") ||
           text.starts_with("╰") || text.starts_with("╭");
}

/// After frames, any name ends a traceback. Elsewhere the name must sound like an exception's.
bool namesException(std::string_view text, bool afterFrames) {
    static const RE2 usual(
        R"(^ *(?:\| )?(?:what\(\):|(?:\w+\.)*(?:[A-Z_]\w*)?(?:Error|Exception|Iteration|Interrupt))"
        R"((?:\(\w+\))?(?:: |:?$)))",
        RE2::Latin1);
    static const RE2 any(R"(^(?:(?:[\w<>]+\.)+[A-Z]\w*|(?:[A-Z]+[a-z]+){2,})(?:: |:?$))",
                         RE2::Latin1);
    static const RE2 prose(R"(^ *Error\b|^SystemExit: 0)", RE2::Latin1);
    return (contains(text, usual) || (afterFrames && contains(text, any))) &&
           !contains(text, prose);
}

/// Whether a line without a label cannot be the rest of the C++ message before it.
bool beginsOwnMessage(std::string_view text) {
    return holds(text, "Traceback") || holds(text, "NCCL WARN") ||
           (namesException(text, false) && !holds(text, "what():"));
}

} // namespace

bool isLoggedAsWarning(std::string_view text) {
    static const RE2 level(
        R"(^\[?[IW]\d{3,4} |^.{0,60}\b(?:WARNING|INFO|DEBUG)\b|^\S* ?\w*Warning: |)"
        R"(^[\d-]+ [\d:.]+: [IW] |(?i:\bretrying\b|\bwill retry\b))",
        RE2::Latin1);
    return contains(text, level);
}

void ReportTracker::readFrame(Report& report, std::string_view text) {
    static const RE2 frame(R"re(File "([^"]+)", line (\d+), in (\S+))re", RE2::Latin1);
    static const RE2 boxed(R"(^\S+ (\S+\.py):(\d+) in (\S+))", RE2::Latin1);
    // A line that Python could not parse is in no function.
    static const RE2 unparsed(R"re(File "([^"]+)", line (\d+)$)re", RE2::Latin1);
    std::string file;
    std::string line;
    std::string function;
    if (!contains(text, frame, &file, &line, &function) &&
        !contains(text, boxed, &file, &line, &function) &&
        !contains(text, unparsed, &file, &line)) {
        return;
    }
    report.caught |= function == "_run_finalizers";
    // The script that a package installs as its command only calls that package.
    const bool inLibrary = (holds(file, "/bin/") && !file.ends_with(".py")) ||
                           holds(file, "-packages/") || holds(file, "/lib/python") ||
                           file.starts_with('<');
    if (!report.interleaved && (!inLibrary || report.inLibrary)) {
        constexpr std::size_t longest = 120;
        report.raisedIn = shortened(fmt::format("{}{}{}:{}", function, function.empty() ? "" : ", ",
                                                file.substr(file.find_last_of("/\\") + 1), line),
                                    longest);
        report.inLibrary = inLibrary;
    }
}

/// Returns whether the line only gives a report its shape.
bool ReportTracker::readStructure(Report& report, std::string_view text, std::int64_t number) {
    static const RE2 ignored("Exception ignored |--- Logging error|Error in atexit", RE2::Latin1);
    static const RE2 joined("During handling of the above|The above exception was", RE2::Latin1);
    // A fatal signal's dump has no comma after the line's number, and ends with no exception.
    static const RE2 frame(R"(^ +File ".*", line \d+,)", RE2::Latin1);
    const auto begin = [&] {
        report = {};
        report.firstLine = number;
    };
    const std::size_t header = text.find("Traceback (most recent call");
    const bool isHeader = header != std::string_view::npos && !holds(text.substr(header), "):\\n");
    if (contains(text, ignored) || holds(text, "Exception in thread")) {
        begin();
        report.caught = !(report.inThread = holds(text, "Exception in thread"));
        report.stage = Stage::Announced;
    } else if (contains(text, joined)) {
        report.stage = Stage::Announced;
    } else if (isHeader || (report.stage != Stage::Frames && contains(text, frame))) {
        const bool interleaved = report.stage == Stage::Frames && number - report.lastLine < 3;
        if (report.stage != Stage::Announced && !report.quotesTraceback()) {
            begin();
        }
        report.interleaved = interleaved;
        const std::string_view before = text.substr(0, isHeader ? header : 0);
        if (before.ends_with("] ") || before.ends_with("| ")) {
            report.prefix = before;
        }
        report.caught |= isLoggedAsWarning(before);
        report.stage = Stage::Frames;
        report.inLibrary = true;
        report.raisedIn.clear();
        readFrame(report, text);
    } else {
        return false;
    }
    return true;
}

std::optional<ReportTracker::Placed> ReportTracker::read(const ParsedLine& line,
                                                         std::int64_t number) {
    if (number > followUntil_ + longestInterruption || reports_.size() > mostSpeakers) {
        reports_.clear();
    }
    Placed placed{line.text, ReportPart::Line, number, line.speaker};
    std::string key = keyOf(line.speaker);
    if (lastRank_ && !line.speaker.rank && !line.time) {
        Speaker continued = line.speaker;
        continued.rank = lastRank_;
        if (keyOf(continued) == lastSpeaker_ && reports_[lastSpeaker_].linesLeft > 0 &&
            !beginsOwnMessage(line.text)) {
            key = lastSpeaker_;
            placed.speaker = continued;
        }
    }
    lastRank_ = placed.speaker.rank && key == lastSpeaker_ ? lastRank_ : Maybe<Rank>();
    Report& report = reports_[lastSpeaker_ = std::move(key)];
    report = number - report.lastLine > longestInterruption ? Report() : std::move(report);
    const std::string_view text = placed.text = withoutPrefix(line.text, report.prefix);
    const bool raised = namesException(text, report.stage == Stage::Frames);
    // An exception can quote the traceback of another process after its own name.
    const bool shapes = !raised && readStructure(report, text, number);
    if (shapes || (report.stage == Stage::Frames && !raised && isIndentedOrBoxed(text))) {
        readFrame(report, shapes ? "" : text);
        report.afterQuiet |= report.firstLine == number && number - lastReported_ > mostLinesOfExit;
        report.lastLine = lastReported_ = number;
        followUntil_ = number + longestInterruption;
        return std::nullopt;
    }
    if (raised) {
        if (report.stage != Stage::Frames && !report.quotesTraceback()) {
            report = {};
            report.firstLine = number;
        }
        placed.part = report.inThread ? ReportPart::Warning : ReportPart::Exception;
        placed.raisedIn = report.raisedIn;
        placed.afterQuiet = report.afterQuiet;
        report.stage = Stage::Message;
        report.wraps = holds(text, "Traceback (most recent call");
        report.linesLeft = longestMessage;
        report.lastLine = number;
    } else if (report.stage == Stage::Message && !line.time && report.linesLeft-- > 0) {
        placed.part = report.inThread ? ReportPart::Warning : ReportPart::Detail;
    } else {
        report.linesLeft = 0;
        report.wraps &= !line.time;
        lastReported_ = placed.text.starts_with("frame #") ? number : lastReported_;
        return placed;
    }
    placed.firstLine = report.firstLine;
    placed.caught = report.caught;
    return placed;
}

void ReportTracker::markFault(const ParsedLine& line, std::int64_t number, bool wraps) {
    Report& report = reports_[lastSpeaker_];
    if (report.stage != Stage::Frames && report.linesLeft <= 0) {
        report = {};
        report.firstLine = report.lastLine = number;
        report.stage = Stage::Message;
        report.linesLeft = longestMessage;
        lastRank_ = line.time ? line.speaker.rank : Maybe<Rank>();
    }
    report.wraps |= wraps;
    lastReported_ = number;
    followUntil_ = std::max(followUntil_, number + longestMessage);
}

void ReportTracker::Report::serialize(ReaderState& state) {
    auto number = static_cast<std::uint8_t>(stage);
    state(firstLine, lastLine, linesLeft, number, caught, inThread, wraps, afterQuiet, inLibrary,
          interleaved, prefix, raisedIn);
    stage = static_cast<Stage>(number);
}

void ReportTracker::serialize(ReaderState& state) {
    state(reports_, followUntil_, lastReported_, lastRank_, lastSpeaker_);
}

} // namespace badput
