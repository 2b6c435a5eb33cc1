#pragma once

#include "core/analysis/steps/rank_map.h"
#include "core/analysis/steps/sweep.h"
#include "core/model/derived.h"

namespace badput {

/// What a rank did itself, as opposed to waiting: `compute`, or else `dur - comm - data`.
Maybe<Duration> ownWork(const StepRecord& row);

/// Sets each rank of one execution beside its peers: the ranks of the same pipeline stage.
class RankMeasurer {
public:
    explicit RankMeasurer(const RankMap& ranks) : map_(&ranks) {}

    /// The result lasts until the next call.
    const RankSummary& measure(const Execution& execution);

private:
    void groupByStage(Time time);

    const RankMap* map_;
    RankSummary result_;
    std::optional<std::size_t> period_;
    std::vector<std::vector<std::size_t>> stages_; ///< Indexes into `result_.ranks`.
    std::vector<float> scratch_;
};

/// Averages each rank over neighbouring steps, but never across a restart or a long pause.
class RankReducer {
public:
    using Output = std::function<void(const RankSummary&)>;

    /// Steps whose middles lie in one multiple of `width` are averaged, but at least `leastSteps`.
    RankReducer(Duration width, int leastSteps, Output output);

    void add(const RankSummary& steps);
    void flush();

private:
    void widenTo(const std::vector<Rank>& ranks);

    Duration width_;
    int leastSteps_;
    Output output_;
    RankSummary sums_;
    PerEnum<Measure, std::vector<float>> counts_;
    int added_ = 0;
    std::int64_t slot_ = 0;
};

} // namespace badput
