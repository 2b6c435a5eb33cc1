#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Cuts a run into attempts, and gives each its job records, logged steps and phases.
/// Every input must be in order of time.
std::vector<Attempt> findAttempts(std::span<const JobRecord> jobs, std::span<const JobStep> steps,
                                  std::span<const Phase> phases);

/// With nothing but traces, each stretch that they cover stands for an attempt.
std::vector<Attempt> findCaptures(std::span<const JobStep> steps,
                                  std::span<const Profile> profiles);

} // namespace badput
