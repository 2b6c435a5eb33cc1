#pragma once

#include "core/analysis/slowdowns/telemetry.h"

namespace badput {

/// Says which of the framework's timers grew during a finding, if the log has any.
void explainByTimers(const Telemetry& telemetry, Finding& finding);

} // namespace badput
