#pragma once

#include "core/import/format.h"

namespace badput {

/// One rank's dump of PyTorch's flight recorder, as a pickle or as JSON.
extern const Format flightRecorderFormat;

} // namespace badput
