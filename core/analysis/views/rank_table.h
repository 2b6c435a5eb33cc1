#pragma once

#include "core/analysis/goodput/report.h"
#include "core/analysis/views/heatmap.h"

namespace badput {

/// One rank over a window. Values are NaN where it logged no own work.
struct RankRow {
    Rank rank = 0;
    std::string host;
    std::optional<int> gpuIndex;
    std::optional<int> stage;
    float ownWork = 0; ///< Mean, in seconds.
    float excess = 0;  ///< Mean, against its peers.
    float spread = 0;  ///< The standard deviation of that over time.
    float score = 0;   ///< How many robust deviations its excess lies above all ranks'.
    Duration cost{};   ///< Its equal part of the findings that blame it.
};

/// Ranks laid out by where they run. Each cell holds its slowest rank's mean excess.
struct PlacementGrid {
    std::vector<std::string> rows;
    std::vector<std::string> columns;
    std::map<std::pair<std::size_t, std::size_t>, HeatCell> cells; ///< By row and column.
    float worst = 0;                                               ///< Where the colour scale ends.
};

struct StepDistribution {
    Duration low{};
    Duration high{}; ///< The last bin also holds all steps above it.
    std::vector<std::int64_t> bins;
    Duration p50{};
    Duration p95{};
    Duration p99{};
};

struct RankTable {
    std::vector<RankRow> rows; ///< Slowest first.
    PlacementGrid byHost;
    PlacementGrid byStage;
    StepDistribution steps;
};

RankTable buildRankTable(const RankGrids& grids, const History& history, const Report& report,
                         Progress& progress);

} // namespace badput
