#pragma once

#include "core/import/import_plan.h"
#include "core/model/progress.h"
#include "core/store/case_writer.h"

namespace badput {

/// Reads what the plan lacks into `writer`, on `threads` threads. A file that cannot be read
/// becomes a problem; `Error` is thrown only if none of them holds a usable record.
void importSources(ImportPlan plan, CaseWriter& writer, Progress& progress, unsigned threads);

} // namespace badput
