#pragma once

#include "core/analysis/goodput/tally.h"

namespace badput {

/// The bars that split the kept steps' healthy time, `Useful` among them, with no amounts yet.
std::vector<Loss> trainingLosses(const History& history, const Tally& tally);

} // namespace badput
