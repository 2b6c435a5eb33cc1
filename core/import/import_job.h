#pragma once

#include "core/model/progress.h"
#include "core/store/case_writer.h"

namespace badput {

/// Reads every source into `writer`, on `threads` threads. A file that cannot be read becomes a
/// problem; `Error` is thrown only if none of them holds a usable record.
void importSources(std::vector<Source> sources, CaseWriter& writer, Progress& progress,
                   unsigned threads);

} // namespace badput
