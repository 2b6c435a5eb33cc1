#pragma once

#include "core/analysis/slowdowns/telemetry.h"
#include "core/analysis/views/heatmap.h"

namespace badput {

/// For a run without per-rank times: a row for each host, shaded by its GPUs' telemetry, with its
/// faults marked.
Heatmap buildHostHeatmap(const History& history, const TelemetryReader& reader, TimeRange range,
                         int mostBands);

} // namespace badput
