#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Unites what several ranks report of one phase. The result is in order of start.
std::vector<Phase> unitePhases(std::vector<PhaseRecord> records);

/// A stretch of time that one phase owns.
struct PhasePiece {
    TimeRange range;
    std::int32_t phase = 0;
};

/// The attempt's phases without overlaps, in order. A load goes before a save, an evaluation and
/// any other phase.
std::vector<PhasePiece> flattenPhases(const Attempt& attempt);

/// The pieces that overlap `range`.
std::span<const PhasePiece> piecesIn(std::span<const PhasePiece> pieces, TimeRange range);

} // namespace badput
