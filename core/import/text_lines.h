#pragma once

#include "core/import/format.h"

#include <functional>

namespace badput {

/// Visits each line that is not blank. `visit` returns why the line is bad, or nothing.
void forEachTextLine(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts,
                     const std::function<std::string(std::string_view, std::int64_t)>& visit);

} // namespace badput
