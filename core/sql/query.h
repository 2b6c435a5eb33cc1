#pragma once

#include "core/report/data_table.h"
#include "core/sql/views.h"

namespace badput {

struct SqlResult {
    std::vector<std::string> columns;
    std::vector<std::vector<SqlValue>> rows;
    bool cut = false; ///< There were more rows.
    std::int64_t batchesRead = 0;

    /// It borrows from the result.
    DataTable table() const;
    /// From the row's start_ns or time_ns, and its dur_ns or end_ns.
    std::optional<TimeRange> timeOf(std::size_t row) const;
};

/// Runs one SELECT. Each row is added to the result and `take` is called, which may remove rows; it
/// returns whether to go on. Throws `Error` or `Cancelled`.
SqlResult runQuery(const Run& run, const Report& report, const std::string& sql, Progress& progress,
                   const std::function<bool(SqlResult&)>& take);

enum class SqlFormat : std::uint8_t { Text, Csv, Json };
template <>
struct Names<SqlFormat> {
    static constexpr std::array values{"text", "csv", "json"};
};

/// Streams the rows, but for a text table, which has the first 1,000.
void writeQuery(const Run& run, const Report& report, const std::string& sql, SqlFormat format,
                const Path& target, Progress& progress);

struct SqlExample {
    std::string_view title;
    std::string_view sql;
};

std::span<const SqlExample> sqlExamples();

} // namespace badput
