#pragma once

#include "core/import/format.h"

namespace badput {

/// torchtitan's structured log: one rank's spans, as JSON lines.
extern const Format titanSpansFormat;

} // namespace badput
