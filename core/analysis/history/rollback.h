#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Marks the steps whose work was discarded.
void markRollbacks(std::vector<Attempt>& attempts);

/// The last that was saved or loaded with success, and the step that it holds; or nothing.
std::pair<const Phase*, std::optional<StepNumber>>
lastDurableCheckpoint(std::span<const Attempt> attempts);

} // namespace badput
