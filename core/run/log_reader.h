#pragma once

#include "core/analysis/history/history.h"
#include "core/model/progress.h"
#include "core/store/case_file.h"

/// Reads a run's text logs as one: merged by time, a few thousand lines at a go.
namespace badput {

struct LogQuery {
    std::optional<SourceLine> line; ///< To show the lines around; without it, those around `time`.
    Time time;
    std::string search; ///< If given, the lines that hold it are shown instead.
    bool fold = true;
};

struct LogRow {
    SourceLine where;
    Time time;
    bool stamped = false; ///< Otherwise its time is that of a line near it.
    std::string speaker;
    std::string text;
    std::int64_t speakers = 1; ///< That printed the same but for its numbers.
    std::optional<Role> fault;
};

struct LogPage {
    std::vector<LogRow> rows;
    std::optional<std::size_t> focus;
    bool moreBefore = false;
    bool moreAfter = false;
    std::string note;
};

LogPage readLog(const CaseFile& file, std::span<const Source> sources, const History& history,
                const LogQuery& query, Progress& progress);

} // namespace badput
