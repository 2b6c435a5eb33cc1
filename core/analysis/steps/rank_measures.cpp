#include "core/analysis/steps/rank_measures.h"

#include "core/analysis/statistics.h"

#include <cmath>
#include <numeric>

namespace badput {
namespace {

float secondsOrNan(Maybe<Duration> duration) {
    return duration ? static_cast<float>((*duration).count()) * 1e-9F : NAN;
}

} // namespace

Maybe<Duration> ownWork(const StepRecord& row) {
    if (row.compute || !row.comm) {
        return row.compute;
    }
    return std::max(row.duration - *row.comm - row.data.valueOr({}), Duration());
}

void RankMeasurer::groupByStage(Time time) {
    std::map<std::optional<int>, std::vector<std::size_t>> byStage;
    for (std::size_t i = 0; i < result_.ranks.size(); ++i) {
        const RankRecord* place = map_->at(result_.ranks[i], time);
        byStage[place != nullptr ? place->stage : std::nullopt].push_back(i);
    }
    stages_.clear();
    for (auto& entry : byStage) {
        stages_.push_back({entry.first, std::move(entry.second)});
    }
    allRows_.resize(result_.ranks.size());
    std::iota(allRows_.begin(), allRows_.end(), 0);
    period_ = map_->periodAt(time);
}

/// The lower median, so that of two ranks the slower stands out in full. NaN without two values.
float RankMeasurer::medianOf(const std::vector<float>& values,
                             const std::vector<std::size_t>& rows) {
    // An even sample of a large group is as good, and an odd stride meets every GPU of a host.
    const std::size_t stride = (rows.size() / 128) | 1U;
    scratch_.clear();
    for (std::size_t i = 0; i < rows.size(); i += stride) {
        if (!std::isnan(values[rows[i]])) {
            scratch_.push_back(values[rows[i]]);
        }
    }
    return scratch_.size() > 1 ? quantileInPlace(scratch_, 0.5) : NAN;
}

const RankSummary& RankMeasurer::measure(const Execution& execution) {
    const std::span<const StepRecord> rows = execution.rankRows();
    const Time time = execution.range.middle();
    result_.steps = {execution.range, execution.number, execution.number};
    const auto rankOf = [](const StepRecord& row) { return *row.rank; };
    if (period_ != map_->periodAt(time) ||
        !std::ranges::equal(result_.ranks, rows, {}, {}, rankOf)) {
        result_.ranks.resize(rows.size());
        std::ranges::transform(rows, result_.ranks.begin(), rankOf);
        groupByStage(time);
    }
    auto& means = result_.means;
    for (std::vector<float>& values : means.values) {
        values.resize(rows.size());
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
        means[Measure::OwnWork][i] = secondsOrNan(ownWork(rows[i]));
        means[Measure::StepTime][i] = secondsOrNan(rows[i].duration);
        means[Measure::Data][i] = secondsOrNan(rows[i].data);
        means[Measure::Comm][i] = secondsOrNan(rows[i].comm);
    }
    const std::vector<float>& own = means[Measure::OwnWork];
    usualWork_.resize(rows.size());
    for (const Stage& stage : stages_) {
        const float usual = medianOf(own, stage.rows);
        for (const std::size_t i : stage.rows) {
            usualWork_[i] = usual;
            means[Measure::Excess][i] = usual > 0 ? own[i] / usual - 1 : NAN;
        }
    }
    usualData_ = medianOf(means[Measure::Data], allRows_);
    return result_;
}

RankReducer::RankReducer(Duration width, int leastSteps, Output output)
    : width_(std::max(width, Duration(1))), leastSteps_(leastSteps), output_(std::move(output)) {}

void RankReducer::widenTo(const std::vector<Rank>& ranks) {
    std::vector<Rank> all;
    std::ranges::set_union(sums_.ranks, ranks, std::back_inserter(all));
    for (auto* table : {&sums_.means, &counts_}) {
        for (std::vector<float>& values : table->values) {
            std::vector<float> widened(all.size());
            for (std::size_t from = 0, to = 0; from < values.size(); ++to) {
                if (all[to] == sums_.ranks[from]) {
                    widened[to] = values[from++];
                }
            }
            values = std::move(widened);
        }
    }
    sums_.ranks = std::move(all);
}

void RankReducer::add(const RankSummary& steps) {
    if (steps.ranks.empty()) {
        return;
    }
    const TimeRange range = steps.steps.range;
    const std::int64_t slot = range.middle().time_since_epoch() / width_;
    const Duration pause = range.begin - sums_.steps.range.end;
    if (steps.steps.first <= sums_.steps.last || pause > std::max(width_, range.length()) ||
        (slot != slot_ && added_ >= leastSteps_)) {
        flush();
    }
    if (added_++ == 0) {
        sums_.steps = steps.steps;
    }
    slot_ = slot;
    sums_.steps.last = steps.steps.last;
    sums_.steps.range = sums_.steps.range.unitedWith(range);

    if (sums_.ranks != steps.ranks && !std::ranges::includes(sums_.ranks, steps.ranks)) {
        widenTo(steps.ranks);
    }
    const bool sameRanks = sums_.ranks.size() == steps.ranks.size();
    for (const Measure measure : allOf<Measure>()) {
        const std::vector<float>& values = steps.means[measure];
        std::vector<float>& sums = sums_.means[measure];
        std::vector<float>& counts = counts_[measure];
        if (sameRanks) {
#pragma omp simd
            for (std::size_t i = 0; i < values.size(); ++i) {
                const float value = values[i];
                sums[i] += std::isnan(value) ? 0 : value;
                counts[i] += std::isnan(value) ? 0.0F : 1.0F;
            }
            continue;
        }
        for (std::size_t from = 0, to = 0; from < values.size(); ++from, ++to) {
            while (sums_.ranks[to] != steps.ranks[from]) {
                ++to;
            }
            if (!std::isnan(values[from])) {
                sums[to] += values[from];
                counts[to] += 1;
            }
        }
    }
}

void RankReducer::flush() {
    if (added_ == 0) {
        return;
    }
    for (const Measure measure : allOf<Measure>()) {
        std::ranges::transform(
            sums_.means[measure], counts_[measure], sums_.means[measure].begin(),
            [](float sum, float count) { return count > 0 ? sum / count : NAN; });
    }
    output_(sums_);
    sums_ = {};
    counts_ = {};
    added_ = 0;
}

} // namespace badput
