#pragma once

#include "core/sql/views.h"

struct sqlite3;

namespace badput {

/// What the views of one query share. No exception may pass through SQLite, so it is kept here.
struct ScanState {
    Progress* progress = nullptr;
    std::int64_t batchesRead = 0;
    std::exception_ptr failure{};
};

/// Makes `view` a read-only table of the connection. Both arguments must outlive it.
void addVirtualTable(sqlite3* connection, const SqlView& view, ScanState& state);

} // namespace badput
