#pragma once

#include "core/model/records.h"

#include <set>

namespace badput {

/// In bytes. Larger output of sacct is taken for a whole cluster's.
constexpr std::int64_t largestAccountingOfOneRun = 4'000'000;

/// What a run's logs tell of which of the scheduler's jobs are its own.
class LoggedJobs {
public:
    LoggedJobs(std::span<const JobRecord> jobs, std::span<const LaunchRecord> logs);

    /// Whether a log names the job, or one that names none fits its time.
    bool mayInclude(std::string_view job, Time start, std::optional<Time> end) const;
    /// The jobs that the logs name and, for each log that names none, the closest fit.
    std::set<std::string, std::less<>> among(std::span<const LaunchRecord> allocations) const;

private:
    std::set<std::string, std::less<>> named_;
    std::set<TimeRange> unnamed_;
};

} // namespace badput
