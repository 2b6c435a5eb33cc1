#pragma once

#include "core/analysis/steps/rank_map.h"
#include "core/model/progress.h"
#include "core/store/case_writer.h"

namespace badput {

/// Raise it whenever anything derived would come out differently; case files then derive it anew.
constexpr std::string_view analysisVersion = "2";

/// Replaces the derived data of a case file, but for the tables that repeat the report.
void deriveAll(CaseWriter& file, Progress& progress);

/// `TraceSteps` when traces are all that there is. Beside a log they would only confuse the
/// ledger: they cover a few steps, and often number them from the start of the capture.
ChunkKind stepChunkKind(const CaseFile& file, const Facts& facts);

/// The rank records, and the hosts that traces name.
RankMap mapRanks(const Facts& facts, std::span<const Profile> profiles);

} // namespace badput
