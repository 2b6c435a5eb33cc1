#pragma once

#include "core/store/case_writer.h"

namespace badput {

/// Writes the whole run's attempts, states, incidents and losses as tables, for plain `sqlite3`.
/// Badput itself never reads them. Throws `Error` if the records make no run.
void writeReportTables(CaseWriter& file);

} // namespace badput
