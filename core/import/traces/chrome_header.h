#pragma once

#include "core/model/records.h"

#include <set>

namespace badput {

/// Adds what the text around a trace's events says: its clock, rank, GPUs and process groups.
/// Each key is read on its own, so that damage to another costs nothing.
void readChromeHeader(std::string_view text, SourceId source, const std::set<int>& devices,
                      Facts& facts);

/// The JSON array in `text`, or nothing if it was shortened or is none.
std::string wholeRankList(std::string_view text);

} // namespace badput
