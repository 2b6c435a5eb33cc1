#pragma once

#include "core/import/format.h"
#include "core/rules/mappings.h"

namespace badput {

/// A log that a mapping or a framework's own words give away. It goes before the formats that a job
/// script may print into its log.
extern const Format frameworkLogFormat;
/// Any other text, which may yet hold steps or a traceback.
extern const Format consoleLogFormat;

/// Reads a log with `mapping`, if that is not null, and names its format in its source. Throws
/// `Unrecognised` if it holds nothing.
void readConsoleLog(Reading& file, const Mapping* mapping);

} // namespace badput
