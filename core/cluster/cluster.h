#pragma once

#include "core/cluster/run_summary.h"
#include "core/model/text_pool.h"

#include <deque>
#include <memory_resource>

namespace badput {

/// Many runs, and what happened on their hosts. A cluster's scheduler may list a million jobs, so a
/// run that has no logs takes little room, and all texts are borrowed from `texts` or `ownTexts`.
struct Cluster {
    struct Allocation : BasicAllocation<std::string_view> {
        std::size_t run = 0;
    };

    struct Run {
        std::string_view name;
        std::string_view user;
        std::string_view account;
        std::string_view jobName;
        std::string_view cause;
        TimeRange window;
        Status status = Status::Unknown;
        int gpus = 0; ///< 0 if unknown.
        int attempts = 0;
        std::optional<double> heldGpuHours;
        const RunSummary* logged = nullptr; ///< Null if only the scheduler tells of it.

        /// A log with only one moment in it, such as that of the job's end, does not say.
        bool knowsStart() const {
            return logged == nullptr || logged->window.length() >= shortestKnownLength;
        }
        /// What its own report counts or, without one, what it held.
        std::optional<double> gpuHours() const {
            return logged != nullptr && logged->gpuHours ? logged->gpuHours : heldGpuHours;
        }
    };

    /// An input that could not be read, or a row of one.
    struct Failure {
        std::string path;
        std::string reason;
    };

    TimeRange window{}; ///< Of the runs that have dates.
    TextPool texts;
    std::pmr::monotonic_buffer_resource ownTexts; ///< For those that seldom repeat, such as ids.
    std::deque<RunSummary> summaries;
    std::deque<Run> runs;
    std::deque<Allocation> allocations;
    std::vector<HostEvent> hostEvents;
    std::vector<DayOfRun> days;     ///< Also of before the window, to compare with.
    std::vector<std::string> files; ///< That records came from, so that none is overwritten.
    std::vector<Failure> unreadable;
    std::vector<Failure> problems;
};

/// Removes the other runs, with their allocations.
template <class Keep>
void keepRuns(Cluster& cluster, Keep keep) {
    constexpr std::size_t removed = std::numeric_limits<std::size_t>::max();
    std::vector<std::size_t> places;
    places.reserve(cluster.runs.size());
    std::size_t kept = 0;
    for (const Cluster::Run& run : cluster.runs) {
        places.push_back(keep(run) ? kept : removed);
        if (places.back() != removed) {
            cluster.runs[kept++] = run;
        }
    }
    cluster.runs.resize(kept);
    for (Cluster::Allocation& allocation : cluster.allocations) {
        allocation.run = places[allocation.run];
    }
    std::erase_if(cluster.allocations,
                  [](const Cluster::Allocation& allocation) { return allocation.run == removed; });
}

} // namespace badput
