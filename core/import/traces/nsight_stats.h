#pragma once

#include "core/import/format.h"

namespace badput {

/// The reports of `nsys stats -f csv`, alone or as the console showed several.
extern const Format nsightStatsFormat;

} // namespace badput
