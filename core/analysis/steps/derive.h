#pragma once

#include "core/analysis/assembly/assembly.h"
#include "core/analysis/configuration/rank_map.h"
#include "core/model/progress.h"
#include "core/store/case_writer.h"

namespace badput {

/// Raise it whenever anything derived would come out differently; case files then derive it anew.
constexpr std::string_view analysisVersion = "13";

/// All that derived data depends on besides the facts: the version, and some settings.
std::string analysisStamp(const CaseFile& file, const UserSettings& user);

bool isDerivedFor(const CaseFile& file, const UserSettings& user);

/// Replaces the derived data of a case file, but for the tables that repeat the report.
void deriveAll(CaseWriter& file, const UserSettings& user, Progress& progress);

} // namespace badput
