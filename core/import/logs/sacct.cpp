#include "core/import/logs/sacct.h"

#include "core/import/logs/scanning.h"
#include "core/io/patterns.h"
#include "core/io/timestamp.h"
#include "core/model/error.h"
#include "core/model/limits.h"
#include "core/model/slurm_lists.h"
#include "core/model/text.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace badput {
namespace {

bool isSacctHeader(std::string_view line) {
    static const RE2 id(R"((?i)\bJobID(?:Raw)?\b)", RE2::Latin1);
    static const RE2 state(R"((?i)\bState\b)", RE2::Latin1);
    static const RE2 names(R"([\w\s|#,;^~"]+)", RE2::Latin1);
    return contains(line, id) && contains(line, state) && matches(line, names);
}

bool isSacct(std::string_view head) {
    for (int line = 0; line < 4; ++line) {
        if (isSacctHeader(takeLine(head))) {
            return true;
        }
    }
    return false;
}

Status statusOfState(std::string_view state) {
    static const std::map<std::string_view, Status> statuses{
        {"COMP", Status::Completed}, {"FAIL", Status::Failed},    {"NODE", Status::Failed},
        {"OUT_", Status::Failed},    {"BOOT", Status::Failed},    {"TIME", Status::Timeout},
        {"DEAD", Status::Timeout},   {"CANC", Status::Cancelled}, {"PREE", Status::Preempted},
        {"REQU", Status::Preempted}};
    const auto status = statuses.find(state.substr(0, 4));
    return status == statuses.end() || state.starts_with("COMPLETI") ? Status::Unknown
                                                                     : status->second;
}

class SacctReader {
public:
    SacctReader(SourceId source, RecordSink& sink, RecordCounts& counts)
        : source_(source), sink_(&sink), counts_(&counts) {}

    /// Returns why the line is bad, or nothing.
    std::string read(std::string_view line, std::int64_t number) {
        if (isSacctHeader(line)) {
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
            problem = readRow();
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
        static const RE2 between(R"(\w"?([^\w"]+))", RE2::Latin1);
        contains(line, between, &separator_);
        columns_.clear();
        if (separator_.starts_with(' ')) {
            separator_.clear();
            std::ranges::transform(split(line, ' '), std::back_inserter(columns_), lowercase);
            std::erase(columns_, "");
        } else {
            std::ranges::transform(cellsOf(line), std::back_inserter(columns_), lowercase);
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

    std::vector<std::string> cellsOf(std::string_view row) const {
        std::vector<std::string> cells;
        const auto add = [&](std::string_view cell) {
            cell = trimmed(cell);
            const bool quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
            cells.emplace_back(quoted ? cell.substr(1, cell.size() - 2) : cell);
        };
        for (std::size_t i = 0; separator_.empty() && i < starts_.size(); ++i) {
            const std::size_t begin = std::min(starts_[i], row.size());
            add(row.substr(begin,
                           i + 1 < starts_.size() ? starts_[i + 1] - starts_[i] : row.size()));
        }
        for (std::size_t end = 0; !separator_.empty() && end != std::string_view::npos;) {
            // A spreadsheet quotes a cell that holds its separator.
            const std::size_t quote = row.starts_with('"') ? row.find('"', 1) : 0;
            end = row.find(separator_, quote == std::string_view::npos ? 0 : quote);
            add(row.substr(0, end));
            row.remove_prefix(end == std::string_view::npos ? 0 : end + separator_.size());
        }
        return cells;
    }

    std::string_view cell(std::string_view name) const {
        const auto index =
            static_cast<std::size_t>(std::ranges::find(columns_, name) - columns_.begin());
        return index < columns_.size() ? std::string_view(cells_[index]) : std::string_view();
    }

    std::optional<Time> timeIn(std::string_view name) {
        const auto stamp = parseTimestamp(cell(name));
        zoneless_ = zoneless_ || (stamp && stamp->zoneless);
        return stamp ? std::optional(stamp->time) : std::nullopt;
    }

    void addFault(Time time, std::string_view id) {
        const std::string_view state = cell("state");
        if (state.starts_with("NODE_FAIL") || state.starts_with("OUT_OF_ME")) {
            FaultRecord& fault = sink_->facts().faults.emplace_back();
            fault.time = time;
            const std::string_view node = cell("failednode");
            fault.message =
                fmt::format("sacct: {} ended in state {}{}", id, state,
                            node.empty() ? "" : fmt::format("; Node failure on {}", node));
            fault.where = {source_, rowLine_};
        }
    }

    std::string readRow() {
        const std::string_view id = cell(cell("jobidraw").empty() ? "jobid" : "jobidraw");
        const auto start = timeIn("start");
        const auto end = timeIn("end");
        if (id.empty()) {
            return {};
        }
        if (!start && cell("start").find_first_of("0123456789") != std::string_view::npos) {
            return fmt::format("{} is no date; run sacct with SLURM_TIME_FORMAT=standard",
                               inQuotes(cell("start")));
        }
        ++counts_->records;
        counts_->zoneless += zoneless_ ? 1 : 0;
        sink_->add(Excerpt{{source_, rowLine_}, shortened(row_, limits::excerptBytes)});
        std::vector<LaunchRecord>& launches = sink_->facts().launches;
        const std::string_view job = id.substr(0, id.find('.'));
        // A step speaks for its job only where the job's own row is missing.
        if (job != id && jobsSeen_.contains(job)) {
            if (end && !launches.empty() && launches.back().jobId == job) {
                launches.back().lastLine = rowLine_;
                addFault(*end, id);
            }
            return {};
        }
        jobsSeen_.emplace(job);
        if (!start || (end && end <= start)) {
            return {}; // It never ran.
        }
        LaunchRecord& launch = launches.emplace_back();
        launch.where = {source_, rowLine_};
        launch.lastLine = launch.endLine = rowLine_;
        launch.kind = LaunchKind::Allocation;
        launch.jobId = job;
        launch.experiment = cell("jobname");
        launch.submitted = timeIn("submit");
        launch.begin = start;
        launch.end = end;
        launch.status = end ? statusOfState(cell("state")) : Status::Unknown;
        launch.hosts = fmt::format("{}", fmt::join(expandHostList(cell("nodelist")), ","));
        if (const auto gpus = asRank(numberAfter(cell("alloctres"), "gres/gpu=")); gpus > 0) {
            sink_->facts().settings.push_back(
                {"gpus", std::to_string(*gpus), {}, Origin::Scheduler, launch.where});
        }
        addFault(end.value_or(*start), id);
        return {};
    }

    SourceId source_;
    RecordSink* sink_;
    RecordCounts* counts_;
    std::string separator_; ///< Empty for fixed columns, which begin at `starts_`.
    std::vector<std::size_t> starts_;
    std::vector<std::string> columns_;
    std::string row_;
    std::int64_t rowLine_ = 0;
    std::vector<std::string> cells_;
    bool zoneless_ = false;
    std::set<std::string, std::less<>> jobsSeen_;
};

void readSacct(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts) {
    SacctReader reader(source, sink, counts);
    const auto report = [&](std::string problem, std::int64_t line) {
        if (!problem.empty()) {
            ++counts.skipped;
            sink.add(Problem{{source, line}, std::move(problem)});
        }
    };
    std::int64_t number = 0;
    const std::string text = readWhole(input);
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view line = takeLine(rest);
        ++number;
        report(trimmed(line).empty() ? "" : reader.read(line, number), number);
    }
    report(reader.finish(), number);
    if (counts.records + counts.skipped == 0) {
        throw Error("is sacct output with no jobs; give it their ids with -j, or a start with -S");
    }
}

} // namespace

const Format sacctFormat{"sacct", isSacct, nullptr, readSacct};

} // namespace badput
