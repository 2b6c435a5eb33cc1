#pragma once

#include "core/analysis/incidents/incident.h"
#include "core/analysis/incidents/restart_changes.h"

/// What the incidents of a whole run add up to.
namespace badput {

enum class FailureGroup : std::uint8_t { Gpu, Software, Network, Maintenance, Host, Unknown };
template <>
struct Names<FailureGroup> {
    static constexpr std::array values{"gpu",         "software", "network",
                                       "maintenance", "host",     "unknown"};
};

/// Failures of one kind, beside the share that Meta published for Llama 3 405B.
struct FailureShare {
    FailureGroup kind = FailureGroup::Unknown;
    std::int64_t count = 0;
    Share share = 0;
    Share inLlama3 = 0;
};

struct RepeatHost {
    std::string host;
    std::int64_t failures = 0;
};

/// Failed attempts in a row that got no further.
struct CrashLoop {
    std::size_t firstIncident = 0;
    std::int64_t attempts = 0;
    TimeRange range;
};

struct PostMortem {
    const Incident* subject = nullptr; ///< The one that ended the run, else the last failure.
    bool ended = false;                ///< The run has not recovered from it.
    const Phase* checkpoint = nullptr; ///< The last that is durable.
    std::optional<StepNumber> checkpointStep;
    std::optional<StepNumber> lastStep;   ///< That the last attempt with steps reached.
    std::optional<StepNumber> totalSteps; ///< As planned.
    /// The step from which every loss of the last attempt is NaN or infinite.
    std::optional<StepNumber> lossNotFiniteSince;
    bool nearlyDone = false;
    std::optional<bool> failsAgain;
    std::vector<std::string> exclude;
    std::vector<FailureShare> mix; ///< Empty without failures.
    std::vector<RepeatHost> repeatHosts;
    std::vector<CrashLoop> crashLoops;
    std::vector<PaceChange> paceChanges;
    PerEnum<Persistence, std::int64_t> persistence;
};

PostMortem examineRun(const History& history, std::span<const Incident> incidents);

} // namespace badput
