#pragma once

#include "core/model/derived.h"
#include "core/store/row_chunk.h"

/// A case file may come from anyone. Each of these throws `Error` unless all that the analysis
/// uses as an index or a size is in range.
namespace badput {

void checkSources(std::span<const Source> sources);
void checkFacts(const Facts& facts, std::size_t sources);
void checkChunk(const ChunkInfo& chunk, std::size_t sources);
void checkDerived(const Derived& derived, std::size_t sources);
void checkCollectives(const Collectives& collectives, std::size_t groups, std::size_t profiles);

} // namespace badput
