#pragma once

#include "core/import/traces/nsight_target.h"
#include "core/model/progress.h"
#include "core/model/record_sink.h"

namespace badput {

/// Adds the changes of the GPU metrics that tell how busy a GPU and its links were.
void readNsightMetrics(const Database& database, const NsightClock& clock,
                       const std::set<NsightGpu>& gpus, SourceId source, RecordSink& sink,
                       Progress& progress);

} // namespace badput
