#include "core/analysis/assembly/other_jobs.h"

#include "core/model/error.h"
#include "core/model/limits.h"
#include "core/model/logged_jobs.h"
#include "core/model/units.h"

#include <fmt/format.h>
#include <set>

namespace badput {
namespace {

using namespace std::chrono_literals;

/// Without logs, this many jobs can still be told apart as experiments.
constexpr std::size_t mostJobsWithoutLogs = 2000;

/// One that is in a job's own output is of no other job.
bool isAllocation(const LaunchRecord& launch) {
    return launch.kind == LaunchKind::Allocation && !launch.console;
}

TimeRange heldBy(const LaunchRecord& allocation) {
    return {allocation.begin.value_or(undated), allocation.end.value_or(limits::latestTime)};
}

bool anyOverlap(std::span<const LaunchRecord> allocations) {
    std::vector<std::pair<TimeRange, std::string_view>> held;
    for (const LaunchRecord& allocation : allocations) {
        held.emplace_back(heldBy(allocation), allocation.jobId);
    }
    std::ranges::sort(held);
    return std::ranges::adjacent_find(held, [](const auto& a, const auto& b) {
               return a.second != b.second && b.first.begin + 1min < a.first.end;
           }) != held.end();
}

} // namespace

void leaveOutOtherJobs(Facts& facts) {
    const auto others = std::ranges::stable_partition(facts.launches, std::not_fn(isAllocation));
    const std::span<const LaunchRecord> allocations(others.begin(), others.end());
    const std::span<const LaunchRecord> logs(facts.launches.begin(), others.begin());
    const bool anyLog =
        !facts.jobs.empty() || std::ranges::any_of(logs, [](const LaunchRecord& log) {
            return log.kind != LaunchKind::Silent;
        });
    if (!anyLog && allocations.size() > mostJobsWithoutLogs) {
        throw NothingToShow(fmt::format("it lists {} and has the log of none; see them all with "
                                        "`badput runs`, or ask sacct for one run's jobs with -j",
                                        formatCount(std::ssize(allocations), "job")));
    }
    if (!anyLog || !anyOverlap(allocations)) {
        return;
    }
    const auto jobs = LoggedJobs(facts.jobs, logs).among(allocations);
    std::set<SourceId> schedulers;
    std::vector<std::pair<SourceLine, std::int64_t>> keptLines;
    for (const LaunchRecord& allocation : allocations) {
        schedulers.insert(allocation.where.source);
        if (jobs.contains(allocation.jobId)) {
            keptLines.emplace_back(allocation.where, allocation.lastLine);
        }
    }
    const auto isOfOther = [&](const auto& record) {
        return schedulers.contains(record.where.source) &&
               std::ranges::none_of(keptLines, [&](const auto& lines) {
                   return lines.first.source == record.where.source &&
                          lines.first.line <= record.where.line &&
                          record.where.line <= lines.second;
               });
    };
    std::erase_if(facts.launches, isOfOther);
    std::erase_if(facts.faults, isOfOther);
    std::erase_if(facts.settings, isOfOther);
    facts.launches.shrink_to_fit();
}

} // namespace badput
