#pragma once

#include "core/model/large_vectors.h"
#include "core/model/text_pool.h"
#include "core/store/row_chunk.h"

#include <cmath>
#include <functional>
#include <numbers>
#include <unordered_set>
#include <utility>

namespace badput {

/// Collects records from any number of files, and cuts them into chunks that are narrow in time.
template <class Row>
class RowPool {
public:
    using Output = std::function<void(const PackedChunk&)>;

    explicit RowPool(Output output) : output_(std::move(output)) {}

    std::size_t size() const { return rows_.size(); }
    /// Room that stays unused costs no memory, whereas growing touches each page twice.
    void reserve(std::size_t rows) { reserveLarge(rows_, rows); }

    /// A log in order fills a chunk with a few steps. Pooling more would only outgrow the cache.
    bool holdsNarrowChunk() const {
        return rows_.size() == mostChunkRows && moves_ <= mostChunkSteps;
    }

    void add(const Row& row) {
        if (!rows_.empty() && movesOn(rows_.back(), row)) {
            ++moves_;
        }
        rows_.push_back(row);
        forEachColumn<Row>([&](const char* /*name*/, auto member) {
            if constexpr (std::same_as<decltype(member), std::string_view Row::*>) {
                const std::string_view before =
                    rows_[rows_.size() - std::min<std::size_t>(rows_.size(), 2)].*member;
                rows_.back().*member =
                    rows_.size() > 1 && before == row.*member ? before : texts_.intern(row.*member);
            }
        });
    }

    void flush() {
        // Within a part rows keep their order of arrival, in which line numbers and ranks count up
        // and compress to nothing.
        for (const Pieces& part : splitAt(cutsInTime())) {
            pack(part);
        }
        rows_.clear();
        texts_ = {};
        moves_ = 0;
    }

private:
    using Pieces = std::vector<std::span<const Row>>;
    static constexpr std::size_t mostChunkSteps = 256;
    static constexpr std::size_t fewChunkSteps = 32;

    static bool movesOn(const Row& before, const Row& row) {
        if constexpr (std::same_as<Row, StepRecord>) {
            return row.step != before.step;
        } else {
            // A trace is always read whole, so order gains it nothing.
            return std::same_as<Row, MetricRecord> && row.start != before.start;
        }
    }

    /// The sweep holds a chunk's steps for all ranks of the run, so a chunk of few ranks is short.
    std::size_t mostRows() const {
        if constexpr (std::same_as<Row, StepRecord>) {
            // Files of one rank each give many chunks of the same time, which are held at once.
            const bool rankByRank = moves_ > rows_.size() / 2;
            const std::size_t steps = rankByRank ? fewChunkSteps : mostChunkSteps;
            std::unordered_set<Rank> ranks;
            for (auto row = rows_.begin();
                 row != rows_.end() && ranks.size() * steps < mostChunkRows; ++row) {
                if (row == rows_.begin() || row->rank != (row - 1)->rank) {
                    ranks.insert(*row->rank);
                }
            }
            return std::clamp(mostChunkRows / 8, ranks.size() * steps,
                              ranks.size() * mostChunkSteps);
        } else {
            return mostChunkRows;
        }
    }

    /// Quantiles of a sample, with room for its error. Sorting every row would cost more than
    /// parsing it.
    std::vector<Time> cutsInTime() const {
        const std::size_t most = mostRows();
        if (moves_ == 0 || rows_.size() <= most) {
            return {};
        }
        const std::size_t parts = rows_.size() * 9 / (most * 8) + 1;
        std::vector<Time> sample(std::min(rows_.size(), std::max<std::size_t>(16 * parts, 8192)));
        for (std::size_t i = 0; i < sample.size(); ++i) {
            // The golden ratio keeps the sample out of step with files of equal length.
            const double place = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
            sample[i] =
                rows_[static_cast<std::size_t>(place * static_cast<double>(rows_.size()))].start;
        }
        std::ranges::sort(sample);
        std::vector<Time> cuts(parts - 1);
        for (std::size_t i = 0; i < cuts.size(); ++i) {
            cuts[i] = sample[(i + 1) * sample.size() / parts];
        }
        return cuts;
    }

    std::vector<Pieces> splitAt(const std::vector<Time>& cuts) const {
        std::vector<Pieces> parts(cuts.size() + 1);
        for (auto first = rows_.begin(); first != rows_.end();) {
            const auto above = std::ranges::upper_bound(cuts, first->start);
            const Time low = above == cuts.begin() ? Time::min() : *(above - 1);
            const Time high = above == cuts.end() ? Time::max() : *above;
            const auto end = cuts.empty()
                                 ? rows_.end()
                                 : std::find_if(first + 1, rows_.end(), [&](const Row& row) {
                                       return row.start < low || row.start >= high;
                                   });
            parts[static_cast<std::size_t>(above - cuts.begin())].emplace_back(
                std::exchange(first, end), end);
        }
        return parts;
    }

    void pack(const Pieces& part) const {
        Pieces pieces;
        std::size_t room = mostChunkRows;
        for (std::span<const Row> rest : part) {
            while (!rest.empty()) {
                const std::size_t taken =
                    pieces.emplace_back(rest.first(std::min(room, rest.size()))).size();
                rest = rest.subspan(taken);
                room -= taken;
                if (room == 0) {
                    output_(packRows<Row>(std::exchange(pieces, {})));
                    room = mostChunkRows;
                }
            }
        }
        if (!pieces.empty()) {
            output_(packRows<Row>(pieces));
        }
    }

    Output output_;
    std::vector<Row> rows_;
    std::size_t moves_ = 0; ///< How often a row began another step or instant.
    TextPool texts_;
};

} // namespace badput
