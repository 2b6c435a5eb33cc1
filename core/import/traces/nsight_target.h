#pragma once

#include "core/import/traces/nsight_common.h"
#include "core/io/sqlite.h"
#include "core/model/records.h"

#include <set>

/// What an Nsight Systems export says about the machine and the capture, as opposed to its events.
namespace badput {

struct NsightClock {
    Time origin;      ///< When the capture began; the epoch if the file does not say.
    Duration shift{}; ///< What the exporter has already added to every timestamp.
    std::optional<Duration> length;
};

NsightClock readNsightClock(const Database& database);

/// Events carry the CUDA ordinal, which need not be the id in the tables of GPUs.
int nsightGpuId(const Database& database, NsightGpu gpu);

/// Adds the GPUs that did work, the settings that they imply, and the rank and job variables.
void readNsightTarget(const Database& database, SourceId source, const std::set<NsightGpu>& gpus,
                      Facts& facts);

} // namespace badput
