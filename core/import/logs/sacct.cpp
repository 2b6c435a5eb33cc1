#include "core/import/logs/sacct.h"

#include "core/import/logs/sacct_jobs.h"
#include "core/import/text/scanning.h"
#include "core/io/line_reader.h"
#include "core/io/patterns.h"
#include "core/io/plain_text.h"
#include "core/model/error.h"
#include "core/model/text.h"

#include <fmt/format.h>
#include <utility>

namespace badput {
namespace {

bool isSacctHeader(std::string_view line) {
    static const RE2 id(R"((?i)\bJob ?ID(?:Raw)?\b)", RE2::Latin1);
    static const RE2 state(R"((?i)\bState\b)", RE2::Latin1);
    static const RE2 names(R"([\w\s|#,;^~"()%\x80-\xFF]+)", RE2::Latin1);
    return contains(line, id) && contains(line, state) && matches(line, names);
}

bool isSacct(std::string_view head) {
    static const RE2 times(R"((?i)\bStart\b.*\bEnd\b|\bEnd\b.*\bStart\b)", RE2::Latin1);
    constexpr int linesSearched = 10;
    constexpr int usualLines = 4;
    std::string scratch;
    for (int number = 0; number < linesSearched; ++number) {
        // Further down, a header without the times is more likely that of squeue in a job's log.
        if (const std::string_view line = withPlainSpaces(takeLine(head), scratch);
            isSacctHeader(line) && (number < usualLines || contains(line, times))) {
            return true;
        }
    }
    return false;
}

class SacctReader {
public:
    explicit SacctReader(const SacctRowVisitor& visit) : visit_(&visit) {}

    /// Returns why the line is bad, or nothing.
    std::string read(std::string_view line, std::int64_t number) {
        // A row has a time in it, and the patterns of a header are slow.
        if (!holds(line, ":") && isSacctHeader(line)) {
            readHeader(line);
            return {};
        }
        if (columns_.empty()) {
            return {};
        }
        if (separator_.empty() && line.find_first_not_of("- ") == std::string_view::npos) {
            readRule(line);
            return {};
        }
        // A comment or a path may hold line ends.
        if (row_.empty() && !separator_.empty() && !holds(line, separator_)) {
            return {};
        }
        std::string problem;
        if (!row_.empty() && cellsOf(row_ + ' ' + std::string(line)).size() > columns_.size() + 1) {
            problem = finish();
        }
        rowLine_ = row_.empty() ? number : rowLine_;
        row_.append(row_.empty() ? "" : " ").append(line);
        cells_ = cellsOf(row_);
        if (cells_.size() >= columns_.size()) {
            problem = visitSacctRow(
                {[this](std::string_view name) { return cell(name); }, rowLine_, row_}, *visit_);
            row_.clear();
        }
        return problem;
    }

    std::string finish() {
        return std::exchange(row_, {}).empty()
                   ? ""
                   : fmt::format("the row of line {} is cut off; run sacct again", rowLine_);
    }

private:
    void readHeader(std::string_view line) {
        static const RE2 between(R"(\w[ ")%]*([|#,;^~\t]+))", RE2::Latin1);
        separator_.clear();
        contains(line, between, &separator_);
        columns_.clear();
        for (const std::string_view name : separator_.empty() ? split(line, ' ') : cellsOf(line)) {
            std::erase(columns_.emplace_back(lowercase(name)), ' ');
        }
        if (separator_.empty()) {
            std::erase(columns_, "");
        }
        for (const char* needed : {"start", "end"}) {
            if (std::ranges::count(columns_, needed) == 0) {
                throw Error("is sacct output without Start and End; run `sacct -D -P -o JobID,"
                            "JobName,Submit,Start,End,State,ExitCode,NodeList,AllocTRES -j JOBS`");
            }
        }
    }

    void readRule(std::string_view line) {
        starts_ = {0};
        for (std::size_t gap = line.find(" -"); gap != std::string_view::npos;
             gap = line.find(" -", gap + 1)) {
            starts_.push_back(gap + 1);
        }
    }

    std::vector<std::string_view> cellsOf(std::string_view row) const {
        std::vector<std::string_view> cells;
        cells.reserve(columns_.size() + 1);
        const auto add = [&](std::string_view cell) {
            cell = trimmed(cell);
            const bool quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
            cells.emplace_back(quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell);
        };
        for (std::size_t i = 0; separator_.empty() && i < starts_.size(); ++i) {
            const std::size_t begin = std::min(starts_[i], row.size());
            add(row.substr(begin,
                           i + 1 < starts_.size() ? starts_[i + 1] - starts_[i] : row.size()));
        }
        for (std::size_t end = 0; !separator_.empty() && end != std::string_view::npos;) {
            // A spreadsheet quotes a cell that holds its separator.
            row.remove_prefix(spanOf(row, [](char c) { return c == ' '; }));
            const std::size_t quote = row.starts_with('"') ? row.find('"', 1) : 0;
            end = row.find(separator_, quote == std::string_view::npos ? 0 : quote);
            add(row.substr(0, end));
            row.remove_prefix(end == std::string_view::npos ? 0 : end + separator_.size());
        }
        return cells;
    }

    std::string_view cell(std::string_view name) const {
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            // The first letter nearly always settles it, and spares a call.
            if (columns_[index][0] == name.front() && columns_[index] == name) {
                return cells_[index];
            }
        }
        return {};
    }

    const SacctRowVisitor* visit_;
    std::string separator_; ///< Empty for fixed columns, which begin at `starts_`.
    std::vector<std::size_t> starts_;
    std::vector<std::string> columns_;
    std::string row_;
    std::int64_t rowLine_ = 0;
    std::vector<std::string_view> cells_; ///< Of `row_`.
};

void readSacct(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts) {
    readAllocations(forEachSacctRow, input, source, sink, counts);
}

} // namespace

void forEachSacctRow(Input& input, const SacctRowVisitor& visit, const SacctProblem& complain) {
    SacctReader reader(visit);
    const auto report = [&](std::string problem, std::int64_t line) {
        if (!problem.empty()) {
            complain(std::move(problem), line);
        }
    };
    std::int64_t number = 0;
    std::string scratch;
    LineReader lines(input);
    for (LineBlock block; lines.next(block);) {
        report(block.problem, block.problemLine);
        number = block.firstLine - 1;
        for (std::string_view rest = withPlainSpaces(block.text(), scratch); !rest.empty();) {
            const std::string_view line = takeLine(rest);
            ++number;
            report(trimmed(line).empty() ? "" : reader.read(line, number), number);
        }
    }
    report(reader.finish(), number);
}

const Format sacctFormat{"sacct", isSacct, nullptr, readSacct};

} // namespace badput
