#pragma once

#include "core/analysis/slowdowns/pace.h"

namespace badput {

/// Finds stage and load imbalance of 5% of a step or more, and takes their cost out of the paces.
void detectImbalance(std::vector<Pace>& paces, std::vector<Detection>& detections);

} // namespace badput
