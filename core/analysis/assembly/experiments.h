#pragma once

#include "core/analysis/assembly/assembly.h"
#include "core/analysis/assembly/launch_groups.h"

namespace badput {

/// Lists the experiments in `assembly` and chooses one: the user's, or else the latest. Returns
/// each group's, which is past the last for a group that is no attempt of any.
std::vector<std::size_t> findExperiments(std::span<const LaunchGroup> groups,
                                         const UserSettings& user, Assembly& assembly);

} // namespace badput
