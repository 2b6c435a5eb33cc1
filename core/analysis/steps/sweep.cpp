#include "core/analysis/steps/sweep.h"

#include "core/model/pipeline.h"

#include <map>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace badput {
namespace {

/// Ranks' records of a step count as two executions if they lie further apart than this and so
/// many steps. Clocks disagree, and replica groups that meet rarely drift apart in between.
constexpr Duration clockSlack = std::chrono::seconds(10);
constexpr int mostStepsApart = 16;
constexpr Duration longestDrift = std::chrono::minutes(10);

/// Total, so that which of two conflicting records survives does not depend on their order.
bool byRankThenContent(const StepRecord& a, const StepRecord& b) {
    const auto key = [](const StepRecord& r) { return std::tie(r.rank, r.start, r.duration); };
    const auto detail = [](const StepRecord& r) {
        return std::tie(r.compute, r.data, r.comm, r.tokens, r.loss);
    };
    if (key(a) != key(b)) {
        return key(a) < key(b);
    }
    return detail(a) != detail(b) ? detail(a) > detail(b)
                                  : std::tie(a.source, a.line) < std::tie(b.source, b.line);
}

/// One rank cannot run a step twice at once, so records that mostly overlap are the same work.
bool sameWork(const StepRecord& first, const StepRecord& second) {
    return first.rank == second.rank && second.start <= first.start + first.duration / 2;
}

/// Where the first execution ends among rows, in order of time, in which some rank repeats:
/// at the longest pause before that repeat.
std::size_t firstExecutionSize(const std::vector<StepRecord>& rows) {
    std::unordered_map<Rank, std::size_t> seenAt;
    for (std::size_t repeat = 0; repeat < rows.size(); ++repeat) {
        const auto [seen, added] = seenAt.try_emplace(rows[repeat].rank.valueOr(-1), repeat);
        if (!added) {
            const auto pauseBefore = [&](std::size_t i) {
                return rows[i].start - rows[i - 1].start;
            };
            std::size_t cut = repeat;
            for (std::size_t i = seen->second + 1; i < repeat; ++i) {
                cut = pauseBefore(i) > pauseBefore(cut) ? i : cut;
            }
            return cut;
        }
    }
    return rows.size();
}

/// Quicker than sorting, for rows from several threads or files. False, with nothing changed, if a
/// rank repeats or the ranks lie far apart.
bool placeByRank(std::vector<StepRecord>& rows) {
    constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
    std::vector<std::uint32_t> places(2 * rows.size() + 1, none);
    for (std::uint32_t index = 0; const StepRecord& row : rows) {
        const auto slot = static_cast<std::size_t>(row.rank.valueOr(-1)) + 1;
        if (slot >= places.size() || std::exchange(places[slot], index++) != none) {
            return false;
        }
    }
    std::vector<StepRecord> placed;
    placed.reserve(rows.size());
    for (const std::uint32_t index : places) {
        if (index != none) {
            placed.push_back(rows[index]);
        }
    }
    rows = std::move(placed);
    return true;
}

/// Takes the buffers of visited executions back to the thread that fills them. With few ranks,
/// allocating one for each step, and freeing it on the other thread, would be most of the sweep.
class SpareBuffers {
public:
    /// From the visiting thread.
    void giveBack(std::vector<Execution> visited) {
        const std::scoped_lock lock(mutex_);
        returned_.push_back(std::move(visited));
    }

    /// An empty buffer, which has room if one was given back.
    std::vector<StepRecord> take() {
        if (inHand_.empty()) {
            const std::scoped_lock lock(mutex_);
            if (!returned_.empty()) {
                inHand_ = std::move(returned_.back());
                returned_.pop_back();
            }
        }
        std::vector<StepRecord> buffer;
        if (!inHand_.empty()) {
            buffer = std::move(inHand_.back().rows);
            buffer.clear();
            inHand_.pop_back();
        }
        return buffer;
    }

private:
    std::mutex mutex_;
    std::vector<std::vector<Execution>> returned_;
    std::vector<Execution> inHand_;
};

/// The rows of one step number that are not yet part of an execution.
class PendingStep {
public:
    void reserve(std::size_t rows, SpareBuffers& spare) {
        if (rows_.capacity() == 0) {
            rows_ = spare.take();
        }
        rows_.reserve(rows);
    }

    void add(std::span<const StepRecord> rows) {
        Extremes seen = seen_;
        for (const StepRecord& row : rows) {
            seen.range = seen.range.unitedWith({row.start, row.end()});
            seen.lastStart = std::max(seen.lastStart, row.start);
            seen.firstToEnd = std::min(seen.firstToEnd, {row.end(), row.duration});
            seen.ascending = seen.ascending && seen.lastRank < row.rank.valueOr(-1);
            seen.lastRank = row.rank.valueOr(-1);
            rows_.push_back(row);
        }
        seen_ = seen;
        // With a file for each rank, rows go to many steps in turn, which the processor cannot
        // foresee.
        if (constexpr std::size_t ahead = 3; rows_.size() + ahead < rows_.capacity()) {
            __builtin_prefetch(rows_.data() + rows_.size() + ahead, 1);
        }
    }

    bool empty() const { return rows_.empty(); }
    Time firstStart() const { return seen_.range.begin; }
    /// A row that starts later belongs to a later execution.
    Time horizon() const {
        const auto [end, length] = seen_.firstToEnd;
        return end + clockSlack + mostStepsApart * std::min(length, longestDrift / mostStepsApart);
    }

    Execution takeFirst() {
        const Time last = horizon();
        auto [taken, seen] = std::pair(std::exchange(rows_, {}), std::exchange(seen_, {}));
        if (seen.lastStart <= last && (seen.ascending || placeByRank(taken))) {
            return {taken.front().step, seen.range, std::move(taken)};
        }
        return takeFirstOfSeveral(std::move(taken), last);
    }

private:
    struct Extremes {
        TimeRange range{Time::max(), Time::min()};
        Time lastStart = Time::min();
        /// Its end and its length. No later row changes it, so the order of arrival does not
        /// matter.
        std::pair<Time, Duration> firstToEnd{Time::max(), {}};
        Rank lastRank = -2;
        bool ascending = true;
    };

    /// The rows hold duplicates, or later executions too, which are put back.
    Execution takeFirstOfSeveral(std::vector<StepRecord> rows, Time last) {
        const auto putBack = [&](auto from) {
            add({from, rows.end()});
            rows.erase(from, rows.end());
        };
        putBack(
            std::ranges::partition(rows, [&](const auto& r) { return r.start <= last; }).begin());
        if (std::ranges::adjacent_find(rows, std::greater_equal(), &StepRecord::rank) !=
            rows.end()) {
            std::ranges::sort(rows, byRankThenContent);
            rows.erase(std::ranges::unique(rows, sameWork).begin(), rows.end());
            if (std::ranges::adjacent_find(rows, {}, &StepRecord::rank) != rows.end()) {
                std::ranges::stable_sort(rows, {}, &StepRecord::start);
                putBack(rows.begin() + static_cast<std::ptrdiff_t>(firstExecutionSize(rows)));
                std::ranges::sort(rows, {}, &StepRecord::rank);
            }
        }
        TimeRange range{Time::max(), Time::min()};
        for (const StepRecord& row : rows) {
            range = range.unitedWith({row.start, row.end()});
        }
        return {rows.front().step, range, std::move(rows)};
    }

    std::vector<StepRecord> rows_;
    Extremes seen_;
};

class Sweep {
public:
    explicit Sweep(SpareBuffers& spare) : spare_(&spare) {}

    void add(std::span<const StepRecord> rows) {
        while (!rows.empty()) {
            const StepNumber step = rows.front().step;
            const auto end =
                std::ranges::find_if(rows, [&](const StepRecord& r) { return r.step != step; });
            auto& [known, pending] = recent_[static_cast<std::size_t>(step) % recent_.size()];
            if (pending == nullptr || known != step) {
                known = step;
                pending = &pending_[step];
                pending->reserve(usualRows_, *spare_);
            }
            pending->add({rows.begin(), end});
            rows = {end, rows.end()};
        }
    }

    /// No row that is still to come starts before `watermark`.
    std::vector<Execution> takeBefore(Time watermark) {
        Time settled = watermark;
        recent_ = {};
        for (auto entry = pending_.begin(); entry != pending_.end();) {
            PendingStep& step = entry->second;
            while (!step.empty() && step.horizon() < watermark) {
                usualRows_ = ready_.emplace_back(step.takeFirst()).rows.size();
            }
            settled = std::min(settled, step.firstStart());
            entry = step.empty() ? pending_.erase(entry) : std::next(entry);
        }
        // Sorting keys is quicker than moving executions about.
        std::vector<std::tuple<Time, StepNumber, std::size_t>> order;
        order.reserve(ready_.size());
        for (const Execution& execution : ready_) {
            order.emplace_back(execution.range.begin, execution.number, order.size());
        }
        std::ranges::sort(order);
        std::vector<Execution> inOrder;
        inOrder.reserve(order.size());
        std::vector<Execution> later;
        for (const auto& [begin, number, index] : order) {
            (begin < settled ? inOrder : later).push_back(std::move(ready_[index]));
        }
        ready_ = std::move(later);
        return inOrder;
    }

private:
    SpareBuffers* spare_;
    std::pmr::unsynchronized_pool_resource nodes_;
    std::pmr::unordered_map<StepNumber, PendingStep> pending_{&nodes_};
    /// In a chunk of many ranks' files, each row is of another step.
    std::array<std::pair<StepNumber, PendingStep*>, 256> recent_{};
    std::vector<Execution> ready_;
    std::size_t usualRows_ = 0;
};

} // namespace

void sweepSteps(const StepReader& reader, std::span<const ChunkInfo> chunks, Progress& progress,
                const std::function<void(const Execution&)>& visit) {
    SpareBuffers spare;
    Sweep sweep(spare);
    // Enough steps at a time to be worth waking a thread, however small the chunks and however
    // they overlap.
    const auto advance = [&]() -> std::optional<std::vector<Execution>> {
        if (chunks.empty()) {
            return std::nullopt;
        }
        std::vector<Execution> settled;
        for (std::size_t work = 0; !chunks.empty() && work < mostChunkRows / 4;) {
            reader.forEachBatch(chunks.front(), [&](auto batch) { sweep.add(batch); });
            progress.advance(chunks.front().rows);
            chunks = chunks.subspan(1);
            for (Execution& execution :
                 sweep.takeBefore(chunks.empty() ? Time::max() : chunks.front().range.begin)) {
                work += settled.emplace_back(std::move(execution)).rows.size() + 16;
            }
        }
        return settled;
    };
    // One thread decodes and groups while this one visits what came before.
    runPipeline(3, advance, [&](std::vector<Execution>& executions) {
        std::ranges::for_each(executions, visit);
        spare.giveBack(std::move(executions));
    });
}

} // namespace badput
