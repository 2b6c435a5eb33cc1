#pragma once

#include "core/analysis/goodput/tally.h"

namespace badput {

/// The bars of the ledger's states, with their occurrences in any order and no amount yet.
std::vector<Loss> stateLosses(const History& history, TimeRange window);

} // namespace badput
