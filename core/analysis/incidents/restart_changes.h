#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// A restart after which steps took longer or shorter.
struct PaceChange {
    std::size_t attempt = 0;
    Duration before{};
    Duration after{};
    std::vector<std::string> changes; ///< Of hosts, versions and arguments.
};

std::vector<PaceChange> findPaceChanges(const History& history);

} // namespace badput
