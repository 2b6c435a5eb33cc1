#pragma once

#include "core/io/sqlite.h"
#include "core/model/derived.h"

#include <functional>

namespace badput {

void writeDerived(const Database& database, const Derived& derived);
Derived readDerived(const Database& database);

void writeRankSummary(const Database& database, const RankSummary& summary);
void readRankSummaries(const Database& database,
                       const std::function<void(const RankSummary&)>& visit);

} // namespace badput
