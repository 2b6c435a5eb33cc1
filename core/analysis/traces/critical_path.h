#pragma once

#include "core/analysis/traces/path_finder.h"

namespace badput {

/// Sums parts of critical paths by their kind and their operator or kernel.
class PathSums {
public:
    explicit PathSums(std::span<const CallSite> sites) : sites_(sites) {}

    void add(const PathPart& part);
    PathSums& operator+=(const PathSums& later);
    /// Most time first, each with its longest part.
    std::vector<std::pair<PathCost, SpanPlace>> costs() const;

private:
    std::span<const CallSite> sites_;
    std::map<std::pair<PathKind, std::optional<std::uint32_t>>, std::pair<Duration, SpanPlace>>
        bySite_;
};

/// Adds each step's path and the costs of all to `results`, and tells each group what its late rank
/// was doing.
void addCriticalPaths(const StoredWork& work, const Collectives& collectives, TraceResults& results,
                      Progress& progress);

} // namespace badput
