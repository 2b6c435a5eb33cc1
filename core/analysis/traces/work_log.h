#pragma once

#include "core/analysis/traces/host_waits.h"

namespace badput {

/// Why a GPU idled for so long before work that had been launched, or whose launch is not traced.
/// No launch takes milliseconds to arrive, so then the trace lacks the work that ran meanwhile.
/// Only a copy from pageable memory may, since the host first gathers its bytes.
inline Activity idleAfterLaunch(bool launchTraced, Activity next, Duration idle) {
    const bool explained =
        launchTraced && (idle <= std::chrono::milliseconds(5) || next == Activity::Copy ||
                         next == Activity::StartupCopy);
    return explained ? Activity::LaunchIdle : Activity::OtherIdle;
}

/// Numbers call sites in order of their first appearance, and keeps their texts.
class CallSites {
public:
    std::uint32_t add(CallSite site);
    const CallSite& operator[](std::uint32_t index) const { return sites_[index]; }
    std::span<const CallSite> all() const { return sites_; }

private:
    TextPool texts_;
    std::vector<CallSite> sites_;
    std::map<std::tuple<ContextKey, const char*, SpanKind, Activity>, std::uint32_t> ids_;
};

/// What is kept of one GPU's trace once its spans are gone.
struct WorkLog {
    CallSites sites;
    std::vector<WorkRecord> records; ///< In order of start.

    /// Each piece of work gets the record of its index, until the waits are added.
    void addWork(const Trace& trace, const ProcessWork& process, std::span<const GpuWork> work);
    void addWaits(const Trace& trace, const ProcessWork& process, std::span<const HostWait> waits);
};

/// Reads the call sites and records that the analysis stored. May be used from several threads.
class StoredWork {
public:
    StoredWork(const CaseFile& file, std::span<const Profile> profiles);

    std::span<const CallSite> sites() const { return sites_; }
    std::span<const Profile> profiles() const { return profiles_; }
    /// In order of start. They may also be those of other GPUs in the same trace.
    std::span<const ChunkInfo> chunksOf(std::size_t profile) const;
    /// Appends those of the profile, in order of start and on the aligned clock.
    void read(std::size_t profile, const ChunkInfo& chunk, std::vector<WorkRecord>& records) const;
    std::vector<WorkRecord> recordsOf(std::size_t profile) const;

private:
    const CaseFile* file_;
    std::span<const Profile> profiles_;
    std::vector<std::vector<std::string>> texts_;
    std::vector<CallSite> sites_;
    std::map<SourceId, std::vector<ChunkInfo>> chunks_;
};

} // namespace badput
