#include "core/import/events.h"

#include "core/import/event_parser.h"
#include "core/import/reading/json_objects.h"
#include "core/model/limits.h"
#include "core/model/text.h"

#include <re2/re2.h>
#include <utility>

namespace badput {
namespace {

/// Lines kept on each side of a line that may be cited as evidence.
constexpr std::size_t contextLines = 2;

bool matchesBytes(std::string_view head, const RE2& pattern) {
    return RE2::PartialMatch({head.data(), head.size()}, pattern);
}

bool holdsEvents(std::string_view head) {
    static const RE2 event(
        R"re((?i)"\s*type\s*"\s*:\s*"\s*(run|rank|job|step|phase|fault|metric|stack)\s*")re",
        RE2::Latin1);
    return matchesBytes(head, event);
}

bool holdsEventDocument(std::string_view head) {
    static const RE2 opening(R"(\A\s*(\[\s*\{|\{[ \t]*\r?\n\s*"))", RE2::Latin1);
    return matchesBytes(head, opening) && holdsEvents(head);
}

Excerpt excerptOf(SourceLine where, std::string_view text) {
    return {where, shortened(text, limits::excerptBytes)};
}

/// Reads the records in a stretch of text, and counts them.
class EventReader {
public:
    EventReader(RecordSink& sink, RecordCounts& counts) : sink_(&sink), counts_(&counts) {}

    /// Returns whether the text is worth keeping as evidence.
    bool read(std::string_view text, SourceLine where) {
        StepRecord step;
        if (bool zoneless = false; shapes_.read(text, step, zoneless)) {
            step.source = where.source;
            step.line = where.line;
            sink_->add(step);
            ++counts_->records;
            counts_->zoneless += zoneless ? 1 : 0;
            return false;
        }
        return readAny(text, where);
    }

    /// Takes lines from the front of `text` while they have the layout of the lines before, and
    /// adds them to `lines`. Their length is known, so nothing searches for their ends. It leaves
    /// the last line of the text.
    void takeLaidOutLines(std::string_view& text, SourceLine first,
                          std::vector<std::string_view>& lines) {
        const std::size_t size = shapes_.laidOutSize();
        const auto takeOne = [&](StepRecord& step) {
            step = {};
            if (text.size() <= size + 1 || text[size] != '\n' ||
                !shapes_.readLaidOut(text.substr(0, size), step)) {
                return false;
            }
            step.source = first.source;
            step.line = first.line++;
            lines.push_back(text.substr(0, size));
            text.remove_prefix(size + 1);
            return true;
        };
        // Copying a record right after its fields were written would stall the processor.
        for (std::size_t taken = batch_.size(); taken == batch_.size();) {
            for (taken = 0; taken < batch_.size() && takeOne(batch_[taken]);) {
                ++taken;
            }
            for (const StepRecord& step : std::span(batch_).first(taken)) {
                sink_->add(step);
            }
            counts_->records += static_cast<std::int64_t>(taken);
        }
    }

private:
    bool readAny(std::string_view text, SourceLine where) {
        text = trimmed(text);
        if (text.empty()) {
            return false;
        }
        if (text.front() == '{' && text.back() == '}') {
            const EventResult result = parseEvent(text, where, *sink_, shapes_);
            if (result.wellFormed) {
                return count(result, where);
            }
        }
        return readUntidy(text, where);
    }

    bool count(const EventResult& result, SourceLine where) {
        (result.stored ? counts_->records : counts_->skipped) += 1;
        counts_->zoneless += result.zoneless ? 1 : 0;
        if (!result.problem.empty()) {
            sink_->add(Problem{where, result.problem});
        }
        return result.citable || !result.problem.empty();
    }

    /// Copes with a launcher's prefix, with records that two processes glued together, and with a
    /// whole record written after one that a kill cut short.
    bool readUntidy(std::string_view text, SourceLine where) {
        constexpr int mostFalseStarts = 16;
        bool cited = false;
        int falseStarts = 0;
        bool anyRead = false;
        for (auto open = text.find('{');
             open != std::string_view::npos && falseStarts < mostFalseStarts;
             open = text.find('{')) {
            text.remove_prefix(open);
            const std::size_t length = JsonObjectScanner().endOfObject(text);
            EventResult result;
            if (length > 0) {
                result = parseEvent(text.substr(0, length), where, *sink_, shapes_);
            }
            // Inside a broken record, an object without a type is just one of its values.
            if (result.wellFormed && (result.typed || falseStarts == 0)) {
                cited = count(result, where) || cited;
                anyRead = true;
                text.remove_prefix(length);
            } else {
                ++falseStarts;
                text.remove_prefix(1);
            }
        }
        if (falseStarts > 0 || !anyRead) {
            EventResult broken;
            broken.problem =
                falseStarts > 0
                    ? "the record is cut off or is not valid UTF-8 JSON; write each "
                      "with json.dumps, on a line of its own"
                    : "the line holds no JSON object; keep other output in another file";
            cited = count(broken, where);
        }
        return cited;
    }

    RecordSink* sink_;
    RecordCounts* counts_;
    StepShapes shapes_;
    std::array<StepRecord, 32> batch_;
};

/// `ofLastLine` gets the counts of the last line alone.
RecordCounts readEventLines(const LineBlock& block, SourceId source, RecordSink& sink,
                            RecordCounts& ofLastLine) {
    RecordCounts counts;
    EventReader reader(sink, counts);
    std::vector<std::string_view> lines;
    std::size_t keptUpTo = 0;
    const auto lineAt = [&](std::size_t index) {
        return SourceLine{source, block.firstLine + static_cast<std::int64_t>(index)};
    };
    const auto keepLast = [&](std::size_t count) {
        for (keptUpTo = std::max(keptUpTo, lines.size() - std::min(count, lines.size()));
             keptUpTo < lines.size(); ++keptUpTo) {
            sink.add(excerptOf(lineAt(keptUpTo), lines[keptUpTo]));
        }
    };
    // The edges of a block are kept, since its neighbour may need them as context.
    std::size_t keepUntil = block.offset > 0 ? contextLines : 0;
    for (std::string_view rest = block.text(); !rest.empty();) {
        if (lines.size() >= keepUntil) {
            reader.takeLaidOutLines(rest, lineAt(lines.size()), lines);
        }
        const std::string_view line = takeLine(rest);
        const SourceLine where = lineAt(lines.size());
        lines.emplace_back(line.data(), line.size());
        const std::int64_t recordsBefore = counts.records;
        const std::int64_t skippedBefore = counts.skipped;
        const bool cited = reader.read(line, where);
        if (rest.empty()) {
            ofLastLine = {counts.records - recordsBefore, counts.skipped - skippedBefore};
        }
        constexpr std::int64_t mostBadLinesKept = 20;
        if (cited && (counts.skipped == skippedBefore || counts.skipped <= mostBadLinesKept)) {
            keepLast(contextLines + 1);
            keepUntil = lines.size() + contextLines;
        } else if (lines.size() <= keepUntil) {
            keepLast(1);
        }
    }
    keepLast(block.last ? 0 : contextLines);
    return counts;
}

/// A last line without its end is read again if it was refused, and passed over if it was whole.
Bookmark bookmarkAfter(const LineBlock& block, const RecordCounts& ofLastLine) {
    const std::string_view text = block.text();
    const std::size_t whole = text.rfind('\n') + 1;
    const bool cut = whole < text.size() && ofLastLine.skipped > 0;
    if (!block.problem.empty() || (cut && ofLastLine.records + ofLastLine.skipped > 1)) {
        return {};
    }
    return {block.offset + static_cast<std::int64_t>(cut ? whole : text.size()), block.nextLine,
            cut};
}

class EventLines : public BlockReader {
public:
    EventLines(Input& input, Source& source)
        : lines_(input, source.bookmark.offset, std::max<std::int64_t>(source.bookmark.line, 1)),
          source_(&source), seekable_(input.plain()) {
        input.skip(std::exchange(source.bookmark, {}).offset);
    }

    bool next(LineBlock& block) override { return lines_.next(block); }

    RecordCounts read(LineBlock& block, RecordSink& sink) override {
        RecordCounts ofLastLine;
        const RecordCounts counts = readEventLines(block, source_->id, sink, ofLastLine);
        if (block.last && seekable_) {
            source_->bookmark = bookmarkAfter(block, ofLastLine);
        }
        return counts;
    }

private:
    LineReader lines_;
    Source* source_;
    bool seekable_;
};

std::unique_ptr<BlockReader> openEventLines(Input& input, Source& source) {
    return std::make_unique<EventLines>(input, source);
}

void readEventDocument(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts) {
    EventReader reader(sink, counts);
    forEachJsonObject(input, [&](std::string_view object, std::int64_t line) {
        if (reader.read(object, {source, line})) {
            static const RE2 lineBreak(R"(\s*\n\s*)");
            std::string oneLine(object);
            RE2::GlobalReplace(&oneLine, lineBreak, " ");
            sink.add(excerptOf({source, line}, oneLine));
        }
    });
}

} // namespace

bool beginsWithEvent(std::string_view head) {
    static const RE2 event(
        R"re(\A\{[^\n{]*"type": ?"(?:run|rank|job|step|phase|fault|metric|stack)"[^\n]*\}\r?\n)re",
        RE2::Latin1);
    return matchesBytes(head.substr(0, head.find('\n') + 1), event);
}

const Format eventLinesFormat{"badput-events", holdsEvents, openEventLines, nullptr};
const Format eventDocumentFormat{"badput-events", holdsEventDocument, nullptr, readEventDocument};

} // namespace badput
