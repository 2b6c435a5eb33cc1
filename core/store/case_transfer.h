#pragma once

#include "core/model/progress.h"
#include "core/store/case_writer.h"

namespace badput {

/// What an importer wrote of a file only because the file ended there.
struct Unsettled {
    using RowKey = std::tuple<std::int64_t, Time, std::string>;

    static RowKey keyOf(const StepRecord& step) { return {step.line, step.start, ""}; }
    static RowKey keyOf(const SpanRecord& span) { return {span.line, span.start, "span"}; }
    static RowKey keyOf(const MetricRecord& metric) {
        return {metric.line, metric.start, std::string(metric.name)};
    }
    static RowKey keyOf(const Problem& problem) { return {problem.where.line, {}, "problem"}; }

    std::map<std::string, std::size_t, std::less<>> facts; ///< By table: so many of its last.
    std::vector<RowKey> rows;
};

/// What becomes of one source of an earlier case file.
struct KeptSource {
    SourceId id{};
    /// Problems and excerpts from this line on are left behind, since it is read again.
    std::int64_t untilLine = std::numeric_limits<std::int64_t>::max();
    Unsettled unsettled{}; ///< Left behind too.
};

struct Transfer {
    Path file;
    std::vector<std::optional<KeptSource>> sources; ///< By their ids in `file`.
};

/// Copies the facts of the kept sources, and returns their problems. A chunk moves as it is,
/// unless it also holds rows that are left behind.
std::vector<Problem> transferFacts(const Transfer& transfer, CaseWriter& writer,
                                   Progress& progress);

} // namespace badput
