#pragma once

#include "core/analysis/goodput/tally.h"

namespace badput {

/// Every loss that the window has, in order, and then the result. Empty if W is.
std::vector<Loss> buildWaterfall(const History& history, const Tally& tally,
                                 std::vector<Loss> ofStates);

} // namespace badput
