#pragma once

#include "core/analysis/goodput/report.h"
#include "core/report/document.h"

namespace badput {

/// The report as people read it.
Document summarise(const Report& report);

} // namespace badput
