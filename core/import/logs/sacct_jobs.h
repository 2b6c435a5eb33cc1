#pragma once

#include "core/io/input.h"
#include "core/io/timestamp.h"
#include "core/model/record_sink.h"

#include <functional>

namespace badput {

/// Gives a row's value by the lower-case name of its column, or nothing.
using SacctCell = std::function<std::string_view(std::string_view name)>;

struct SacctRow {
    SacctCell cell;
    std::int64_t line = 0;
    std::string_view text; ///< Empty if the file is JSON.
    std::optional<Timestamp> start{};
    std::optional<Timestamp> end{};
};
using SacctRowVisitor = std::function<void(const SacctRow&)>;
/// Is told why a row is bad, with its line.
using SacctProblem = std::function<void(std::string, std::int64_t line)>;

/// Says whether a job, with its id, start and end, is worth keeping.
using SacctFilter = std::function<bool(std::string_view job, Time start, std::optional<Time> end)>;

Status statusOfState(std::string_view state);

/// Reads the row's start and end, and hands it to `visit`. Returns why it is bad, or nothing.
std::string visitSacctRow(SacctRow row, const SacctRowVisitor& visit);

/// Reads a file's rows into `sink`. Throws `Error` if it has none.
void readAllocations(void (*forEachRow)(Input&, const SacctRowVisitor&, const SacctProblem&),
                     Input& input, SourceId source, RecordSink& sink, RecordCounts& counts,
                     const SacctFilter& isWanted = {});

} // namespace badput
