#pragma once

#include "core/analysis/assembly/launch_groups.h"

namespace badput {

/// When the first rank that timed out had begun to wait.
std::optional<Time> hangStartOf(const LaunchGroup& group);
/// Gives a time to each fault that was printed without one, and marks those that the job survived.
void placeFaults(LaunchGroup& group);
/// Whether a fault that it did not survive is more than a notice.
bool hasUnsurvivedFault(const LaunchGroup& group);
/// What the scheduler or the log says, unless they claim success and the faults say otherwise.
Status settledStatus(const LaunchGroup& group);

} // namespace badput
