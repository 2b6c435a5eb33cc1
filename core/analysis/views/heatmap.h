#pragma once

#include "core/analysis/slowdowns/finding.h"
#include "core/analysis/views/rank_grid.h"

namespace badput {

enum class Grouping : std::uint8_t { ByRank, ByHost, ByStage };
template <>
struct Names<Grouping> {
    static constexpr std::array values{"rank", "host", "stage"};
};

enum class RowOrder : std::uint8_t { Name, Worst };
template <>
struct Names<RowOrder> {
    static constexpr std::array values{"name", "worst"};
};

struct HeatmapOptions {
    std::optional<Measure> measure; ///< None: the most telling one that the run has.
    Grouping grouping = Grouping::ByRank;
    RowOrder order = RowOrder::Name;
    std::size_t firstRow = 0;
    std::size_t rowCount = 0; ///< 0: all.

    bool operator==(const HeatmapOptions&) const = default;
};

struct HeatCell {
    float value = std::numeric_limits<float>::quiet_NaN();
    Rank rank = 0; ///< Whose value it is.
};

/// One or more rows drawn as one. Each cell shows its worst rank, so that a slow one never hides.
struct HeatBand {
    std::string label; ///< Of its first row.
    std::vector<HeatCell> cells;
    std::vector<Rank> ranks{};
};

/// Neighbouring bands that hold a finding's culprits.
struct Outline {
    TimeRange range;
    std::size_t firstBand = 0;
    std::size_t lastBand = 0;
};

/// What a heatmap of samples has in place of steps.
struct SampleView {
    struct Mark {
        const Fault* fault = nullptr;
        std::size_t band = 0;
        std::string row; ///< Its label.

        Time time() const { return fault->record.time; }
        bool primary() const { return fault->role <= Role::Fallback; }
    };

    bool shaded =
        false; ///< Otherwise nothing is sampled, and a cell shows only that the host was in use.
    bool ofGpus = false;     ///< Its rows are GPUs whose ranks are not known.
    bool lacksHosts = false; ///< The hosts of some attempt are not known.
    bool trustsClocks = false;
    std::span<const Source> sources; ///< They decide what would give ranks.
    std::vector<Mark> faults;
};

/// What the records lack, if there is nothing to draw.
enum class HeatmapGap : std::uint8_t {
    None,
    Ranks,
    TheMeasure,
    Places,
    StepsInRange,
    RanksAndHosts
};

struct Heatmap {
    Measure measure = Measure::Excess;
    Grouping grouping = Grouping::ByRank;
    std::vector<StepSpan> columns;
    std::vector<HeatBand> bands;
    std::vector<Outline> outlines;
    std::optional<SampleView> sampled; ///< If it is set, a cell's rank is its band.
    std::size_t firstRow = 0;
    std::size_t rowsShown = 0;
    std::size_t rowsInAll = 0;
    std::size_t rowsPerBand = 1;
    float usual = 0; ///< Where the colour scale begins.
    float worst = 0; ///< Where it ends.
    HeatmapGap lacks = HeatmapGap::None;

    /// Whether the run has nothing by rank or host, whatever measure is chosen.
    bool showsNothing() const {
        return lacks == HeatmapGap::Ranks || lacks == HeatmapGap::RanksAndHosts ||
               (lacks == HeatmapGap::None && sampled && !sampled->shaded &&
                sampled->faults.empty());
    }
    /// 0 for a usual value and 1 for the worst.
    float severity(float value) const { return (value - usual) / (worst - usual); }
};

void outlineFindings(Heatmap& heatmap, std::span<const Finding> findings);

Heatmap buildHeatmap(const RankGrids& grids, const RankMap& map, const HeatmapOptions& options,
                     TimeRange range, int mostColumns, int mostBands, Progress& progress);

} // namespace badput
