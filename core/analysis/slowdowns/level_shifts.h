#pragma once

#include "core/analysis/slowdowns/pace.h"

namespace badput {

/// Finds where a regime's steps stay above its healthy level, suddenly or by drifting, and blames
/// the part of the step that grew.
void detectLevelShifts(const std::vector<Pace>& paces, Shift regime,
                       std::vector<Detection>& detections);

} // namespace badput
