#pragma once

#include "core/analysis/goodput/report.h"
#include "core/analysis/goodput/tally.h"

namespace badput {

/// Adds the notes, and the problems that only the analysis can see. `wanted` is the window as
/// asked.
void addCaveats(const History& history, const Tally& tally, TimeRange wanted, Report& report);

} // namespace badput
