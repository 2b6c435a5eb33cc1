#include "core/analysis/steps/excess_table.h"

#include "core/analysis/steps/rank_measures.h"

#include <algorithm>

namespace badput {
namespace {

/// The table takes about 16 MB, or twice that for 16,384 ranks.
constexpr std::size_t mostCells = std::size_t{2} << 20U;
constexpr std::size_t fewestRows = 256;
constexpr std::size_t mostRows = 32'768;
/// One step counts for no more than this, so that a single long pause cannot outweigh the rest.
constexpr float mostExcess = 0.5F;

ExcessCell cellOf(float excess) {
    const float known = zeroIfNan(excess);
    const float notLow = known > -mostExcess ? known : -mostExcess;
    return {notLow < mostExcess ? notLow : mostExcess, std::isnan(excess) ? 0.0F : 1.0F};
}

/// `row` must be at least as long as `values`.
template <class Value, class ToCell>
void addTo(std::span<ExcessCell> row, std::span<const Value> values, ToCell toCell) {
    const std::size_t count = values.size();
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
        row[i].sum += toCell(values[i]).sum;
        row[i].count += toCell(values[i]).count;
    }
}

} // namespace

std::vector<ExcessRow> halved(std::span<const ExcessRow> rows) {
    std::vector<ExcessRow> half((rows.size() + 1) / 2);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        ExcessRow& both = half[i / 2];
        both.resize(std::max(both.size(), rows[i].size()));
        addTo(both, std::span(rows[i]), std::identity());
    }
    return half;
}

void ExcessTableBuilder::add(std::size_t index, std::span<const Rank> ranks,
                             std::span<const float> excess) {
    if (std::ranges::all_of(excess, [](float value) { return std::isnan(value); })) {
        return;
    }
    column_.resize(std::max(column_.size(), static_cast<std::size_t>(ranks.back()) + 1));
    const std::size_t room =
        std::clamp(mostCells / std::max(table_.ranks.size(), ranks.size()), fewestRows, mostRows);
    while (index / table_.blockSteps >= room) {
        table_.rows = halved(table_.rows);
        table_.blockSteps *= 2;
    }
    table_.rows.resize(index / table_.blockSteps + 1);
    ExcessRow& row = table_.rows.back();
    row.resize(table_.ranks.size());
    if (std::ranges::equal(ranks, table_.ranks)) {
        addTo(row, excess, [](float value) { return cellOf(value); });
        return;
    }
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        std::uint32_t& column = column_[static_cast<std::size_t>(ranks[i])];
        if (column == 0) {
            table_.ranks.push_back(ranks[i]);
            row.emplace_back();
            column = static_cast<std::uint32_t>(row.size());
        }
        row[column - 1] = row[column - 1] + cellOf(excess[i]);
    }
}

ExcessTable ExcessTableBuilder::finish() {
    const bool inOrder = std::ranges::is_sorted(table_.ranks);
    std::ranges::sort(table_.ranks);
    for (ExcessRow& row : table_.rows) {
        row.resize(table_.ranks.size());
        if (!inOrder) {
            std::ranges::transform(table_.ranks, row.begin(), [this, before = row](Rank rank) {
                return before[column_[static_cast<std::size_t>(rank)] - 1];
            });
        }
    }
    return std::move(table_);
}

} // namespace badput
