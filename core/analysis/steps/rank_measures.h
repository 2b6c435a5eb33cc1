#pragma once

#include "core/analysis/configuration/rank_map.h"
#include "core/analysis/steps/sweep.h"
#include "core/model/derived.h"

#include <cmath>

namespace badput {

inline float zeroIfNan(float value) {
    return std::isnan(value) ? 0 : value;
}

/// What a rank did itself, as opposed to waiting: `compute`, or else `dur - comm - data`.
Maybe<Duration> ownWork(const StepRecord& row);

/// Sets each rank of one execution beside its peers: the ranks of the same pipeline stage.
///
/// Where ranks log different numbers of tokens, a rank is expected to work for longer by as much as
/// the run so far shows that tokens matter. That is nothing if batches are padded. Where ranks take
/// turns to log, the peers' latest steps stand in for this one.
class RankMeasurer {
public:
    explicit RankMeasurer(const RankMap& ranks) : map_(&ranks) {}

    /// The result lasts until the next call.
    const RankSummary& measure(const Execution& execution);

    struct Stage {
        std::optional<int> number;
        std::vector<std::size_t> rows; ///< Indexes into the result's ranks.
    };
    const RankSummary& result() const { return result_; }
    const std::vector<Stage>& stages() const { return stages_; }
    bool logsWork() const { return logsWork_; }
    /// What is compared: each rank's own work or, if no rank logs that, the length of its step.
    const std::vector<float>& work() const {
        return logsWork_ ? result_.means[Measure::OwnWork] : stepWork_;
    }
    /// Each rank's work over the usual, less 1.
    const std::vector<float>& excess() const {
        return logsWork_ ? result_.means[Measure::Excess] : stepExcess_;
    }
    /// For each rank, what the median of its peers would need for its work.
    const std::vector<float>& usualWork() const { return usualWork_; }
    float usualData() const { return usualData_; }
    /// What a rank's extra time is a share of.
    float scaleOf(std::size_t row) const {
        return usualWork_[row] > 0 ? usualWork_[row] : result_.means[Measure::StepTime][row];
    }

private:
    struct Recent {
        StepNumber step = 0;
        std::optional<int> stage;
        float work = 0;
    };

    void groupByStage(Time time);
    float medianOf(const std::vector<float>& values, const std::vector<std::size_t>& rows);
    float usualOf(const std::vector<float>& work, const Stage& stage, bool ranksChanged);
    bool weighTokens(std::span<const StepRecord> rows, const std::vector<float>& work);
    void compareWork(std::span<const StepRecord> rows, bool ranksChanged);

    const RankMap* map_;
    RankSummary result_;
    std::optional<std::size_t> period_;
    std::vector<Stage> stages_;
    std::vector<std::size_t> allRows_;
    std::vector<float> usualWork_;
    float usualData_ = 0;
    std::vector<float> scratch_;
    bool logsWork_ = true;
    std::vector<float> stepWork_;
    std::vector<float> stepExcess_;
    std::vector<float> loads_; ///< What each rank's tokens make of the usual work.
    std::vector<float> workPerLoad_;
    double tokenVariance_ = 0;
    double tokenCovariance_ = 0; ///< With the work.
    std::map<Rank, Recent> recent_;
};

/// How a step's time divides, given each rank's own work and wait for data.
StepBalance balanceOf(const RankMeasurer& step, std::span<const float> own,
                      std::span<const float> data);
/// The longest that any rank was busy. A time that is not known counts as 0.
float slowestOf(std::span<const float> own, std::span<const float> data);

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
