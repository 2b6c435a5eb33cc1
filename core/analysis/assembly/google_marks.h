#pragma once

#include "core/analysis/assembly/launch_groups.h"

namespace badput {

/// Google's logs give only the instants at which things start and end. This makes launches, steps
/// and phases of them.
std::vector<Launch> launchesOfMarks(std::vector<MarkRecord> marks);

} // namespace badput
