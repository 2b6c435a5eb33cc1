#include "core/model/logged_jobs.h"

#include <algorithm>

namespace badput {
namespace {

/// How far a log may reach beyond its job, since two clocks wrote them.
constexpr Duration earlyLog = std::chrono::minutes(1);
constexpr Duration lateLog = std::chrono::minutes(2);
/// Among a cluster's jobs many hold any given time, so a looser fit says nothing.
constexpr Duration loosestFit = std::chrono::minutes(20);

/// How much longer a job ran than a log that lies inside it.
Duration misfitOf(TimeRange logged, Time start, std::optional<Time> end) {
    const bool holds = start - earlyLog <= logged.begin && (!end || logged.end <= *end + lateLog);
    return holds ? logged.begin - start + (end.value_or(logged.end) - logged.end) : Duration::max();
}

} // namespace

LoggedJobs::LoggedJobs(std::span<const JobRecord> jobs, std::span<const LaunchRecord> logs) {
    for (const JobRecord& job : jobs) {
        named_.insert(job.jobId);
    }
    for (const LaunchRecord& log : logs) {
        named_.insert(log.jobId);
        if (log.jobId.empty() && log.begin && log.kind == LaunchKind::WithProgress) {
            unnamed_.insert({*log.begin, log.end.value_or(*log.begin)});
        }
    }
}

bool LoggedJobs::mayInclude(std::string_view job, Time start, std::optional<Time> end) const {
    return named_.contains(job) ||
           std::any_of(unnamed_.lower_bound({start - earlyLog, Time::min()}),
                       unnamed_.lower_bound({start + loosestFit + lateLog, Time::min()}),
                       [&](TimeRange logged) { return misfitOf(logged, start, end) < loosestFit; });
}

std::set<std::string, std::less<>>
LoggedJobs::among(std::span<const LaunchRecord> allocations) const {
    auto jobs = named_;
    for (const TimeRange logged : unnamed_) {
        const auto misfit = [&](const LaunchRecord& allocation) {
            return allocation.begin ? misfitOf(logged, *allocation.begin, allocation.end)
                                    : Duration::max();
        };
        if (const auto best = std::ranges::min_element(allocations, {}, misfit);
            best != allocations.end() && misfit(*best) < loosestFit) {
            jobs.insert(best->jobId);
        }
    }
    return jobs;
}

} // namespace badput
