#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Lays each attempt's finished steps on the clock, without overlaps, and accounts for the steps
/// that its log skips.
void placeSteps(std::vector<Attempt>& attempts);

/// The step that an attempt's checkpoint held, if it loaded one that says.
std::optional<StepNumber> resumedFrom(const Attempt& attempt);

} // namespace badput
