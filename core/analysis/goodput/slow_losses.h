#pragma once

#include "core/analysis/goodput/tally.h"

namespace badput {

/// The finding's words, with what ending it would win back.
Cause wordsWithGain(const Finding& finding, const Amount& lost, const Tally& tally);

/// The slowdown bars, with one occurrence for each finding, and no amounts yet.
std::vector<Loss> slowLosses(const History& history, const Tally& tally);

} // namespace badput
