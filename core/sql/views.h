#pragma once

#include "core/run/run.h"

#include <variant>

/// The tables that SQL sees: docs/sql.md. Their names and columns are public.
namespace badput {

using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string>;

/// The least and greatest values that a query can want.
struct SqlFilter {
    using Bounds = std::pair<std::int64_t, std::int64_t>;
    static constexpr Bounds everything{std::numeric_limits<std::int64_t>::min(),
                                       std::numeric_limits<std::int64_t>::max()};

    Bounds time = everything; ///< Of the column start_ns or time_ns.
    Bounds step = everything;
    Bounds rank = everything;
};

/// Some rows of a view.
struct SqlBatch {
    std::size_t rows = 0;
    std::function<SqlValue(std::size_t row, std::size_t column)> cell;
};

/// A batch that has not been read yet.
using SqlBatchReader = std::function<SqlBatch()>;

struct SqlView {
    std::string name;
    std::vector<std::string> columns; ///< Each with its type.
    /// Leaves out batches that the filter rules out. Rows that it rules out may remain.
    std::function<std::vector<SqlBatchReader>(const SqlFilter&)> scan;
};

/// They borrow from both.
std::vector<SqlView> viewsOf(const Run& run, const Report& report);

} // namespace badput
