#pragma once

#include "core/analysis/traces/busy_times.h"
#include "core/analysis/traces/kernel_table.h"
#include "core/analysis/traces/work_log.h"
#include "core/analysis/traces/work_totals.h"

#include <memory>
#include <mutex>

namespace badput {

/// Which of the traced work to count.
struct WorkFilter {
    std::optional<TimeRange> range{}; ///< Without it, each GPU's steps.
    std::string query{};              ///< Searched for in every name of a call site, in any case.
    /// With these, work counts only for the time that the waterfall gives to one of them. Idle time
    /// goes to the work that the GPU waited for, or to the call that held the host up.
    std::optional<PerEnum<Activity, bool>> activities{};

    TimeRange rangeOf(const Profile& profile) const { return range.value_or(profile.covered()); }
    bool matches(std::initializer_list<std::string_view> names) const;
};

/// One cause of idle time, at one call site if the host waited there.
struct IdleCause {
    Activity activity = Activity::HostIdle;
    const CallSite* site = nullptr;
    Duration idle{};
    Duration blocked{}; ///< How long the host waited.
    std::int64_t count = 0;
    SpanPlace longest{};
};

struct WorkSums {
    std::vector<WorkTotals> bySite;
    std::vector<IdleCause> idle; ///< Most first. The query does not narrow the GPU's own gaps.
    Duration traced{};           ///< The time in range, summed over the GPUs.
};

/// The counted work of one GPU.
struct GpuSums {
    BusyTimes busy;
    GpuKernels kernels;
};

/// Sums the work in any range. May be used from several threads.
///
/// The sums of a chunk that lies wholly inside a range are the same for every such range, so they
/// are kept until the query or the activities change. After that only the two chunks at the ends of
/// a range are read.
class WorkSummer {
public:
    using Visit = std::function<void(std::size_t profile, const GpuSums&)>;

    explicit WorkSummer(const StoredWork& work);
    WorkSummer(const WorkSummer&) = delete;
    WorkSummer& operator=(const WorkSummer&) = delete;
    ~WorkSummer();

    /// Processes without a GPU count only if no other has one.
    WorkSums sum(const WorkFilter& filter, Progress& progress, const Visit& visit = {}) const;

private:
    class Chunks;

    const StoredWork* work_;
    mutable std::mutex mutex_;
    mutable std::unique_ptr<Chunks> chunks_;
};

} // namespace badput
