#pragma once

#include "core/model/identifiers.h"

#include <string>
#include <vector>

namespace badput {

/// Expands nid[006719,007236-007237],login1. Empty if it is no such list.
std::vector<std::string> expandHostList(std::string_view list);
/// Expands 8,10-11. Empty if it is no such list.
std::vector<Rank> expandRankList(std::string_view list);

} // namespace badput
