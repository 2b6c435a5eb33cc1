#pragma once

#include "core/model/text.h"
#include "core/store/row_chunk.h"

#include <algorithm>
#include <functional>
#include <unordered_set>

namespace badput {

/// Collects records from any number of files, and cuts them into chunks that are narrow in time.
template <class Row>
class RowPool {
public:
    using Output = std::function<void(const PackedChunk&)>;

    explicit RowPool(Output output) : output_(std::move(output)) {}

    std::size_t size() const { return rows_.size(); }
    /// A log in order fills a chunk with a few steps. Pooling more would only outgrow the cache.
    bool holdsNarrowChunk() const {
        return rows_.size() == mostChunkRows && bursts_.size() <= mostChunkSteps;
    }

    void add(const Row& row) {
        if (bursts_.empty() || !continues(bursts_.back(), row)) {
            bursts_.push_back({row.start, static_cast<std::uint32_t>(rows_.size()), 0});
        }
        ++bursts_.back().count;
        rows_.push_back(row);
        forEachColumn<Row>([&](const char* /*name*/, auto member) {
            if constexpr (std::same_as<decltype(member), std::string_view Row::*>) {
                rows_.back().*member = intern(row.*member);
            }
        });
    }

    void flush() {
        std::ranges::sort(bursts_, {}, &Burst::start);
        for (std::span<Burst> rest = bursts_; !rest.empty();) {
            const std::size_t count = burstsInNextChunk(rest);
            pack(rest.first(count));
            rest = rest.subspan(count);
        }
        rows_.clear();
        bursts_.clear();
        texts_.clear();
    }

private:
    static constexpr std::size_t mostChunkSteps = 256;

    /// Rows that arrived together and are close in time. Sorting these instead of single rows
    /// costs almost nothing for a log that is already in order.
    struct Burst {
        Time start;
        std::uint32_t first = 0;
        std::uint32_t count = 0;
    };

    bool continues(const Burst& burst, const Row& row) const {
        if constexpr (std::same_as<Row, StepRecord>) {
            return burst.count < mostChunkRows && row.step == rows_.back().step &&
                   std::chrono::abs(row.start - burst.start) <= row.duration;
        } else if constexpr (std::same_as<Row, SpanRecord>) {
            return burst.count <
                   mostChunkRows; // A trace is always read whole, so order gains nothing.
        } else {
            return burst.count < mostChunkRows && row.start == burst.start;
        }
    }

    std::size_t burstsInNextChunk(std::span<const Burst> bursts) const {
        std::unordered_set<StepNumber> steps;
        std::size_t rows = 0;
        std::size_t count = 0;
        for (const Burst& burst : bursts) {
            if constexpr (std::same_as<Row, StepRecord>) {
                steps.insert(rows_[burst.first].step);
            }
            rows += burst.count;
            if (rows > mostChunkRows || steps.size() > mostChunkSteps) {
                break;
            }
            ++count;
        }
        return count;
    }

    void pack(std::span<Burst> bursts) const {
        // Back in the order of arrival, line numbers and ranks count up and compress to nothing.
        std::ranges::sort(bursts, {}, &Burst::first);
        std::vector<std::span<const Row>> pieces;
        for (const Burst& burst : bursts) {
            const auto piece = std::span(rows_).subspan(burst.first, burst.count);
            if (!pieces.empty() && std::to_address(pieces.back().end()) == piece.data()) {
                pieces.back() = {pieces.back().data(), pieces.back().size() + piece.size()};
            } else {
                pieces.push_back(piece);
            }
        }
        output_(packRows<Row>(pieces));
    }

    std::string_view intern(std::string_view text) {
        if (text.empty()) {
            return {};
        }
        const auto known = texts_.find(text);
        return known != texts_.end() ? *known : *texts_.emplace(text).first;
    }

    Output output_;
    std::vector<Row> rows_;
    std::vector<Burst> bursts_;
    std::unordered_set<std::string, TextHash, std::equal_to<>> texts_;
};

} // namespace badput
