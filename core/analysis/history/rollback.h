#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Marks the steps whose work was discarded.
void markRollbacks(std::vector<Attempt>& attempts);

} // namespace badput
