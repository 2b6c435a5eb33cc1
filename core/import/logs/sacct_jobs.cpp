#include "core/import/logs/sacct_jobs.h"

#include "core/import/text/scanning.h"
#include "core/io/spreadsheet.h"
#include "core/model/error.h"
#include "core/model/limits.h"
#include "core/model/text.h"

#include <fmt/format.h>

#include <map>
#include <ranges>
#include <set>

namespace badput {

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

namespace {

/// The lines of a larger file are read from the file itself when they are shown.
constexpr std::int64_t mostRowsQuoted = 20'000;

/// Turns the rows of Slurm's accounting into allocations, whichever way they were printed.
class SacctJobs {
public:
    SacctJobs(RecordSink& sink, RecordCounts& counts, const SacctFilter& isWanted)
        : sink_(&sink), counts_(&counts), isWanted_(&isWanted) {}

    void add(const SacctRow& row, SourceId source);

private:
    std::optional<Time> timeOf(std::optional<Timestamp> stamp);
    void addFault(const SacctCell& cell, Time time, std::string_view id, SourceLine where);
    void addLaunch(const SacctCell& cell, std::string_view job, Time start, std::optional<Time> end,
                   SourceLine where);
    void addOwners(const SacctCell& cell, SourceId source);

    RecordSink* sink_;
    RecordCounts* counts_;
    const SacctFilter* isWanted_;
    std::int64_t rowsKept_ = 0;
    bool zoneless_ = false;
    std::set<std::string, std::less<>> jobsSeen_;
    std::set<std::pair<std::string_view, std::string>> ownersSeen_;
    /// The launches whose jobs go on in a later row, by job.
    std::map<std::string, std::size_t, std::less<>> resizing_;
};

std::optional<Time> SacctJobs::timeOf(std::optional<Timestamp> stamp) {
    zoneless_ = zoneless_ || (stamp && stamp->zoneless);
    return stamp ? std::optional(stamp->time) : std::nullopt;
}

void SacctJobs::addFault(const SacctCell& cell, Time time, std::string_view id, SourceLine where) {
    const std::string_view state = cell("state");
    if (state.starts_with("NODE_FAIL") || state.starts_with("OUT_OF_ME")) {
        FaultRecord& fault = sink_->facts().faults.emplace_back();
        fault.time = time;
        const std::string_view node = cell("failednode");
        fault.message = fmt::format("sacct: {} ended in state {}{}", id, state,
                                    node.empty() ? "" : fmt::format("; Node failure on {}", node));
        fault.where = where;
    }
}

void SacctJobs::addLaunch(const SacctCell& cell, std::string_view job, Time start,
                          std::optional<Time> end, SourceLine where) {
    std::vector<LaunchRecord>& launches = sink_->facts().launches;
    // A job that changes its size goes on in a new row, and was not restarted.
    const auto earlier = resizing_.extract(std::string(job));
    const bool resized = !earlier.empty();
    if (cell("state").starts_with("RESIZ")) {
        resizing_.emplace(job, resized ? earlier.mapped() : launches.size());
    }
    LaunchRecord& launch = resized ? launches[earlier.mapped()] : launches.emplace_back();
    if (!resized) {
        launch.where = where;
        launch.kind = LaunchKind::Allocation;
        launch.jobId = job;
        launch.experiment = cell("jobname");
        // A job that waits for another, or is held, is not yet waiting for GPUs.
        launch.submitted = std::max(timeOf(parseTimestamp(cell("submit"))),
                                    timeOf(parseTimestamp(cell("eligible"))));
        launch.begin = start;
        launch.hosts = cell("nodelist");
    }
    launch.lastLine = launch.endLine = where.line;
    launch.end = end;
    launch.status = end ? statusOfState(cell("state")) : Status::Unknown;
    if (const auto gpus = asRank(numberAfter(cell("alloctres"), "gres/gpu=")); gpus > 0) {
        sink_->facts().settings.push_back({"gpus", std::to_string(*gpus),
                                           resized ? std::optional(start) : std::nullopt,
                                           Origin::Scheduler, where});
    }
}

/// A stored row has no header, so nothing else would tell which of its words are names to replace.
void SacctJobs::addOwners(const SacctCell& cell, SourceId source) {
    for (const auto& [column, variable] :
         {std::pair{"user", "SLURM_JOB_USER"}, {"account", "SLURM_JOB_ACCOUNT"}}) {
        if (const std::string_view name = cell(column);
            !name.empty() && ownersSeen_.emplace(column, name).second) {
            sink_->facts().variables.push_back({source, variable, std::string(name)});
        }
    }
}

void SacctJobs::add(const SacctRow& row, SourceId source) {
    const SacctCell& cell = row.cell;
    const SourceLine where{source, row.line};
    const std::string_view id = cell(cell("jobidraw").empty() ? "jobid" : "jobidraw");
    const auto start = timeOf(row.start);
    const auto end = timeOf(row.end);
    if (id.empty()) {
        return;
    }
    ++counts_->records;
    counts_->zoneless += zoneless_ ? 1 : 0;
    const std::string_view job = id.substr(0, id.find('.'));
    if (*isWanted_ && !jobsSeen_.contains(job) &&
        (job != id || !start || !(*isWanted_)(job, *start, end))) {
        return;
    }
    addOwners(cell, where.source);
    if (!row.text.empty() && ++rowsKept_ <= mostRowsQuoted) {
        sink_->add(Excerpt{where, shortened(row.text, limits::excerptBytes)});
    }
    std::vector<LaunchRecord>& launches = sink_->facts().launches;
    // A step speaks for its job only where the job's own row is missing.
    if (job != id && jobsSeen_.contains(job)) {
        if (end && !launches.empty() && launches.back().jobId == job) {
            launches.back().lastLine = where.line;
            addFault(cell, *end, id, where);
        }
        return;
    }
    jobsSeen_.emplace(job);
    if (start && (!end || end > start || (end == start && resizing_.contains(job)))) {
        addLaunch(cell, job, *start, end, where);
        addFault(cell, end.value_or(*start), id, where);
    }
}

} // namespace

std::string visitSacctRow(SacctRow row, const SacctRowVisitor& visit) {
    // Unchecked, a day number would pass for a time in 1970, and a spoiled end for a job that is
    // still running.
    const std::array dates{row.cell("start"), row.cell("end"), row.cell("submit"),
                           row.cell("eligible")};
    for (const std::string_view text : dates) {
        if (std::string damage = spreadsheetDamageOfDate(text); !damage.empty()) {
            return damage;
        }
    }
    for (const auto& [text, stamp] : {std::pair(dates[0], &row.start), {dates[1], &row.end}}) {
        *stamp = parseTimestamp(text);
        if (!*stamp && std::ranges::any_of(text, isDigit)) {
            return fmt::format("{} is no date like 2026-03-01T10:00:00; run sacct with "
                               "SLURM_TIME_FORMAT=standard, or give a spreadsheet's column "
                               "the format yyyy-mm-dd hh:mm:ss",
                               inQuotes(text));
        }
    }
    visit(row);
    return {};
}

void readAllocations(void (*forEachRow)(Input&, const SacctRowVisitor&, const SacctProblem&),
                     Input& input, SourceId source, RecordSink& sink, RecordCounts& counts,
                     const SacctFilter& isWanted) {
    SacctJobs jobs(sink, counts, isWanted);
    forEachRow(
        input, [&](const SacctRow& row) { jobs.add(row, source); },
        [&](std::string problem, std::int64_t line) {
            ++counts.skipped;
            sink.add(Problem{{source, line}, std::move(problem)});
        });
    if (counts.records + counts.skipped == 0) {
        throw Error("is sacct output with no jobs; give it their ids with -j, or a start with -S");
    }
}

} // namespace badput
