#pragma once

#include "core/analysis/traces/capture.h"
#include "core/analysis/traces/group_roles.h"

namespace badput {

/// A kernel, copy, fill or graph; or, in a trace without a GPU, a stretch of the host's own work.
struct GpuWork {
    TimeRange range;
    Maybe<Time> launched; ///< When the host began the call that launched it.
    const TraceSpan* span = nullptr;
    Maybe<std::int64_t> amount; ///< A matrix product's FLOPs, or a collective's bytes.
    std::uint32_t group = 0;    ///< For communication, an index into the process's groups.
    Activity activity = Activity::UnknownKernel;
};

/// The work of one process.
struct ProcessWork {
    std::int64_t process = 0;
    /// Each in order of start. Without a GPU, the host's work stands under no device.
    std::map<Maybe<std::int32_t>, std::vector<GpuWork>> devices;
    std::vector<const Lane*> threads;
    std::vector<const Lane*> launchingThreads;
    std::vector<CommGroup> groups;
};

/// Ties each piece of work to its launch, and classifies it by that too. Borrows from `trace`.
std::vector<ProcessWork> findWork(const Trace& trace, const GroupRoles& roles);

} // namespace badput
