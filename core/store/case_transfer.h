#pragma once

#include "core/model/progress.h"
#include "core/store/case_writer.h"

namespace badput {

/// What becomes of one source of an earlier case file.
struct KeptSource {
    SourceId id{};
    /// Problems and excerpts from this line on are left behind, since it is read again.
    std::int64_t untilLine = std::numeric_limits<std::int64_t>::max();
};

struct Transfer {
    Path file;
    std::vector<std::optional<KeptSource>> sources; ///< By their ids in `file`.
};

/// Copies the facts of the kept sources, and returns their problems. A chunk moves as it is,
/// unless it also holds rows of a source that is not kept.
std::vector<Problem> transferFacts(const Transfer& transfer, CaseWriter& writer,
                                   Progress& progress);

} // namespace badput
