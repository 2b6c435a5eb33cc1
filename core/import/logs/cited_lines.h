#pragma once

#include "core/io/input.h"
#include "core/model/record_sink.h"

#include <functional>

namespace badput {

/// Hands `read` each line with its number, without colour codes, and stores those for which it
/// returns true with two neighbours on either side. With `now`, which gives the latest time read,
/// it also records where the log view can start reading.
void readCitedLines(Input& input, SourceId source, RecordSink& sink,
                    const std::function<std::optional<Time>()>& now,
                    const std::function<bool(std::string_view, std::int64_t)>& read);

} // namespace badput
