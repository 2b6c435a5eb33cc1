#pragma once

#include "core/analysis/goodput/report.h"
#include "core/report/json_values.h"

namespace badput {

/// The report's keys that come from profiler traces.
void addTraceJson(const Report& report, JsonValue& json);

} // namespace badput
