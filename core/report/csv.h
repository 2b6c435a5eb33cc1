#pragma once

#include "core/analysis/goodput/report.h"

namespace badput {

/// One row for each bar. It holds no text from the inputs, so no cell can be a formula.
std::string waterfallAsCsv(const Report& report);

} // namespace badput
