#pragma once

#include "core/import/format.h"

namespace badput {

/// dmesg in its several forms, and syslog.
extern const Format kernelLogFormat;

} // namespace badput
