#include "core/analysis/views/heatmap.h"

#include "core/model/units.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace badput {
namespace {

/// Sorts by number, then by name.
using RowKey = std::pair<int, std::string>;
constexpr int unplacedRow = std::numeric_limits<int>::max();

RowKey rowKeyOf(Rank rank, const RankRecord* place, Grouping grouping) {
    if (grouping == Grouping::ByRank) {
        return {rank, fmt::format("rank {}", rank)};
    }
    if (grouping == Grouping::ByStage && place != nullptr && place->stage) {
        return {*place->stage, fmt::format("stage {}", *place->stage)};
    }
    if (grouping == Grouping::ByHost && place != nullptr && !place->host.empty()) {
        // By length first, so that node9 comes before node10.
        return {static_cast<int>(place->host.size()), place->host};
    }
    return {unplacedRow, std::string(unknownText)};
}

/// Larger is worse. The rank that the others wait for spends the least time in collectives.
float badness(Measure measure, float value) {
    return measure == Measure::Comm ? -value : value;
}

void keepWorse(Measure measure, HeatCell& kept, HeatCell other) {
    if (!std::isnan(other.value) &&
        !(badness(measure, kept.value) >= badness(measure, other.value))) {
        kept = other;
    }
}

/// Averages neighbouring columns until each is about `width` wide.
RankGrid coarsen(RankGrid grid, Duration width) {
    RankGrid wide{{}, {}, grid.low, grid.high};
    std::vector<float> counts;
    for (std::size_t i = 0; i < grid.columns.size(); ++i) {
        const StepSpan& steps = grid.columns[i];
        const std::vector<float>& values = grid.values[i];
        if (wide.columns.empty() || steps.first <= wide.columns.back().last ||
            steps.range.end - wide.columns.back().range.begin > width * 3 / 2) {
            wide.columns.push_back(steps);
            wide.values.emplace_back(values.size(), NAN);
            counts.assign(values.size(), 0);
        }
        wide.columns.back().last = steps.last;
        wide.columns.back().range.end = steps.range.end;
        std::vector<float>& means = wide.values.back();
        for (std::size_t rank = 0; rank < values.size(); ++rank) {
            if (!std::isnan(values[rank])) {
                counts[rank] += 1;
                means[rank] = counts[rank] == 1
                                  ? values[rank]
                                  : means[rank] + (values[rank] - means[rank]) / counts[rank];
            }
        }
    }
    return wide;
}

std::vector<HeatBand> groupRows(const RankGrid& grid, std::span<const Rank> ranks,
                                const RankMap& map, Measure measure, Grouping grouping) {
    std::map<RowKey, HeatBand> rows;
    std::vector<HeatBand*> rowOfRank(ranks.size());
    std::optional<std::size_t> period;
    for (std::size_t column = 0; column < grid.columns.size(); ++column) {
        const Time time = grid.columns[column].range.middle();
        if (const std::size_t now = grouping == Grouping::ByRank ? 0 : map.periodAt(time);
            period != now) {
            period = now;
            std::ranges::transform(ranks, rowOfRank.begin(), [&](Rank rank) {
                const RowKey key = rowKeyOf(rank, map.at(rank, time), grouping);
                HeatBand& row = rows[key];
                row.cells.resize(grid.columns.size());
                row.ranks.push_back(rank);
                return &row;
            });
        }
        for (std::size_t i = 0; i < ranks.size(); ++i) {
            keepWorse(measure, rowOfRank[i]->cells[column], {grid.values[column][i], ranks[i]});
        }
    }
    std::vector<HeatBand> ordered;
    ordered.reserve(rows.size());
    for (auto& [key, row] : rows) {
        row.label = key.second;
        ordered.push_back(std::move(row));
    }
    return ordered;
}

void sortWorstFirst(std::vector<HeatBand>& rows, Measure measure) {
    std::multimap<float, HeatBand, std::greater<>> byMean;
    for (HeatBand& row : rows) {
        float sum = 0;
        float count = 0;
        for (const HeatCell& cell : row.cells) {
            sum += std::isnan(cell.value) ? 0 : badness(measure, cell.value);
            count += std::isnan(cell.value) ? 0.0F : 1.0F;
        }
        byMean.emplace(count > 0 ? sum / count : -INFINITY, std::move(row));
    }
    std::ranges::transform(byMean, rows.begin(),
                           [](auto& entry) { return std::move(entry.second); });
}

Measure mostTelling(const RankGrids& grids) {
    for (const Measure measure : {Measure::Excess, Measure::OwnWork}) {
        if (grids.has(measure)) {
            return measure;
        }
    }
    return Measure::StepTime;
}

std::string whyNothingToDraw(const RankGrids& grids, const RankMap& map, Measure measure,
                             Grouping grouping) {
    if (grids.ranks().empty()) {
        return R"(No rank reported its own steps. Log a step record from every rank, with "rank" and )"
               R"("compute", or mark a trace's steps with NVTX ranges named "step N".)";
    }
    if (!grids.has(measure)) {
        static constexpr std::array keys{R"("compute" on at least two ranks of a pipeline stage)",
                                         R"("compute")", R"("dur")", R"("data")", R"("comm")"};
        return fmt::format("The step records lack this measure. Log {}.",
                           keys.at(indexOf(measure)));
    }
    const bool placed = std::ranges::any_of(grids.ranks(), [&](Rank rank) {
        return rowKeyOf(rank, map.at(rank, Time::max()), grouping).first != unplacedRow;
    });
    return placed
               ? ""
               : fmt::format(
                     R"(Nothing says where the ranks ran. Log a rank record with "{}" for each.)",
                     grouping == Grouping::ByHost ? "host" : "pp_stage");
}

} // namespace

std::string_view titleOf(Measure measure) {
    static constexpr std::array titles{"Own work against peers", "Own work", "Step time",
                                       "Data wait", "Time in collectives"};
    return titles.at(indexOf(measure));
}

std::string formatMeasure(Measure measure, float value) {
    if (measure != Measure::Excess) {
        return formatDuration(fromSeconds(static_cast<double>(value)));
    }
    const double percent = std::round(static_cast<double>(value) * 1000) / 10;
    return percent == 0 ? "0%" : fmt::format("{:+g}%", percent);
}

void outlineFindings(Heatmap& heatmap, std::span<const Finding> findings) {
    for (const Finding& finding : findings) {
        const auto isCulprit = [&](Rank rank) {
            return std::ranges::binary_search(finding.words.ranks, rank);
        };
        bool open = false;
        for (std::size_t band = 0; band < heatmap.bands.size() && !finding.words.ranks.empty();
             ++band) {
            const bool holds = std::ranges::any_of(heatmap.bands[band].ranks, isCulprit);
            if (holds && !open) {
                heatmap.outlines.push_back({finding.range, band, band});
            } else if (holds) {
                heatmap.outlines.back().lastBand = band;
            }
            open = holds;
        }
    }
}

Heatmap buildHeatmap(const RankGrids& grids, const RankMap& map, const HeatmapOptions& options,
                     TimeRange range, int mostColumns, int mostBands, Progress& progress) {
    Heatmap heatmap;
    heatmap.measure = options.measure ? *options.measure : mostTelling(grids);
    heatmap.grouping = options.grouping;
    heatmap.whyEmpty = whyNothingToDraw(grids, map, heatmap.measure, options.grouping);
    if (!heatmap.whyEmpty.empty()) {
        return heatmap;
    }
    const Duration width = range.length() / std::max(mostColumns, 1);
    RankGrid grid = coarsen(grids.grid(heatmap.measure, range, width, progress), width);
    const bool lowIsWorse = badness(heatmap.measure, 1) < 0;
    heatmap.usual = lowIsWorse ? grid.high : grid.low;
    heatmap.worst = lowIsWorse ? grid.low : grid.high;
    std::vector<HeatBand> rows =
        groupRows(grid, grids.ranks(), map, heatmap.measure, options.grouping);
    if (rows.empty()) {
        heatmap.whyEmpty = "No rank reported a step in this stretch of time.";
        return heatmap;
    }
    if (options.order == RowOrder::Worst) {
        sortWorstFirst(rows, heatmap.measure);
    }
    heatmap.columns = std::move(grid.columns);
    heatmap.rowsInAll = rows.size();
    heatmap.rowsShown =
        options.rowCount == 0 ? rows.size() : std::min(options.rowCount, rows.size());
    heatmap.firstRow = std::min(options.firstRow, rows.size() - heatmap.rowsShown);

    // A power of two, so that bands tend to follow hosts.
    const auto bands = static_cast<std::size_t>(std::max(mostBands, 1));
    heatmap.rowsPerBand = std::bit_ceil((heatmap.rowsShown + bands - 1) / bands);
    for (std::size_t i = 0; i < heatmap.rowsShown; ++i) {
        HeatBand& row = rows[heatmap.firstRow + i];
        if (i % heatmap.rowsPerBand == 0) {
            heatmap.bands.push_back(std::move(row));
            continue;
        }
        std::ranges::copy(row.ranks, std::back_inserter(heatmap.bands.back().ranks));
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            keepWorse(heatmap.measure, heatmap.bands.back().cells[column], row.cells[column]);
        }
    }
    return heatmap;
}

} // namespace badput
