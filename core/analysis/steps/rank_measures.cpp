#include "core/analysis/steps/rank_measures.h"

#include "core/analysis/statistics.h"

#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace badput {
namespace {

/// With fewer ranks of a stage in a step, those that logged within so many steps are peers too.
constexpr std::size_t enoughPeers = 8;
constexpr StepNumber recentSteps = 100;
/// Attention makes the work grow at most with the square of the tokens.
constexpr double steepestSlope = 2;
constexpr float leastLoad = 0.1F;

float secondsOrNan(Maybe<Duration> duration) {
    return duration ? static_cast<float>((*duration).count()) * 1e-9F : NAN;
}

void addKnown(std::span<const float> values, std::span<float> sums, std::span<float> counts) {
    const std::size_t count = values.size();
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
        sums[i] += zeroIfNan(values[i]);
    }
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
        counts[i] += std::isnan(values[i]) ? 0.0F : 1.0F;
    }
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

float RankMeasurer::usualOf(const std::vector<float>& work, const Stage& stage, bool ranksChanged) {
    if (!ranksChanged || stage.rows.size() >= enoughPeers) {
        return medianOf(work, stage.rows);
    }
    const StepNumber now = result_.steps.last;
    for (const std::size_t row : stage.rows) {
        recent_[result_.ranks[row]] = {now, stage.number, work[row]};
    }
    std::erase_if(recent_, [&](const auto& entry) {
        return std::abs(now - entry.second.step) > recentSteps;
    });
    scratch_.clear();
    for (const auto& [rank, peer] : recent_) {
        if (peer.stage == stage.number && !std::isnan(peer.work)) {
            scratch_.push_back(peer.work);
        }
    }
    return scratch_.size() > 1 ? quantileInPlace(scratch_, 0.5) : NAN;
}

/// Sets the loads by a line through work and tokens, fitted within each stage of each step so far.
/// False if the tokens do not differ.
bool RankMeasurer::weighTokens(std::span<const StepRecord> rows, const std::vector<float>& work) {
    if (rows.empty() || !rows.front().tokens ||
        std::ranges::adjacent_find(rows, std::not_equal_to(), &StepRecord::tokens) == rows.end()) {
        return false;
    }
    loads_.assign(rows.size(), 0);
    for (const Stage& stage : stages_) {
        auto known = stage.rows | std::views::filter([&](std::size_t row) {
                         return rows[row].tokens && work[row] > 0;
                     });
        double tokens = 0;
        double time = 0;
        double count = 0;
        for (const std::size_t row : known) {
            tokens += static_cast<double>(*rows[row].tokens);
            time += work[row];
            ++count;
        }
        for (const std::size_t row : known) {
            const double more =
                tokens > 0 ? static_cast<double>(*rows[row].tokens) * count / tokens - 1 : 0;
            tokenVariance_ += more * more;
            tokenCovariance_ += more * (work[row] * count / time - 1);
            loads_[row] = static_cast<float>(more);
        }
    }
    const auto slope = static_cast<float>(
        tokenVariance_ > 0 ? std::clamp(tokenCovariance_ / tokenVariance_, 0.0, steepestSlope) : 0);
    workPerLoad_.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        loads_[i] = std::max(1 + slope * loads_[i], leastLoad);
        workPerLoad_[i] = work[i] / loads_[i];
    }
    return true;
}

void RankMeasurer::compareWork(std::span<const StepRecord> rows, bool ranksChanged) {
    auto& means = result_.means;
    logsWork_ =
        std::ranges::any_of(means[Measure::OwnWork], [](float own) { return !std::isnan(own); });
    const std::vector<float>& logged = means[logsWork_ ? Measure::OwnWork : Measure::StepTime];
    if (!logsWork_) {
        // A step that is long because its batch came late is no slow work.
        stepWork_.resize(rows.size());
        std::ranges::transform(logged, means[Measure::Data], stepWork_.begin(),
                               [&](float step, float data) {
                                   return data > usualData_ ? step - (data - usualData_) : step;
                               });
        stepExcess_.resize(rows.size());
        std::ranges::fill(means[Measure::Excess], NAN);
    }
    const bool weighed = weighTokens(rows, logged);
    const std::vector<float>& own = work();
    std::vector<float>& excess = logsWork_ ? means[Measure::Excess] : stepExcess_;
    usualWork_.resize(rows.size());
    for (const Stage& stage : stages_) {
        const float usual = usualOf(weighed ? workPerLoad_ : logged, stage, ranksChanged);
        for (const std::size_t i : stage.rows) {
            usualWork_[i] = weighed ? usual * loads_[i] : usual;
            excess[i] = usual > 0 ? own[i] / usualWork_[i] - 1 : NAN;
        }
    }
}

const RankSummary& RankMeasurer::measure(const Execution& execution) {
    const std::span<const StepRecord> rows = execution.rankRows();
    const Time time = execution.range.middle();
    result_.steps = {execution.range, execution.number, execution.number};
    auto& means = result_.means;
    for (const Measure measure : stepMeasures) {
        means[measure].resize(rows.size());
    }
    bool ranksChanged = result_.ranks.size() != rows.size();
    result_.ranks.resize(rows.size());
    // The rows come from another core's cache, so one pass takes all that is needed of them.
    for (std::size_t i = 0; i < rows.size(); ++i) {
        ranksChanged |= std::exchange(result_.ranks[i], *rows[i].rank) != *rows[i].rank;
        means[Measure::OwnWork][i] = secondsOrNan(ownWork(rows[i]));
        means[Measure::StepTime][i] = secondsOrNan(rows[i].duration);
        means[Measure::Data][i] = secondsOrNan(rows[i].data);
        means[Measure::Comm][i] = secondsOrNan(rows[i].comm);
    }
    if (ranksChanged || period_ != map_->periodAt(time)) {
        groupByStage(time);
    }
    usualData_ = medianOf(means[Measure::Data], allRows_);
    compareWork(rows, ranksChanged);
    return result_;
}

float slowestOf(std::span<const float> own, std::span<const float> data) {
    float slowest = 0;
    const std::size_t count = own.size();
#pragma omp simd reduction(max : slowest)
    for (std::size_t i = 0; i < count; ++i) {
        const float both = zeroIfNan(own[i]) + zeroIfNan(data[i]);
        slowest = both > slowest ? both : slowest;
    }
    return slowest;
}

StepBalance balanceOf(const RankMeasurer& step, std::span<const float> own,
                      std::span<const float> data) {
    double sum = 0;
    double heaviest = 0;
    float slowest = 0;
    StepBalance balance;
    for (const RankMeasurer::Stage& stage : step.stages()) {
        double stageSum = 0;
        for (const std::size_t row : stage.rows) {
            stageSum += own[row];
            slowest = std::max(slowest, own[row]);
        }
        sum += stageSum;
        if (const double mean = stageSum / static_cast<double>(stage.rows.size());
            mean > heaviest) {
            heaviest = mean;
            balance.heaviestStage = stage.number.value_or(-1);
        }
    }
    if (own.empty() || std::isnan(sum)) {
        return {};
    }
    const double mean = sum / static_cast<double>(own.size());
    balance.work = fromSeconds(mean);
    balance.stageExcess = fromSeconds(heaviest - mean);
    balance.spread = fromSeconds(slowest - heaviest);
    balance.data = fromSeconds(slowestOf(own, data) - slowest);
    return balance;
}

RankReducer::RankReducer(Duration width, int leastSteps, Output output)
    : width_(std::max(width, Duration(1))), leastSteps_(leastSteps), output_(std::move(output)) {}

void RankReducer::widenTo(const std::vector<Rank>& ranks) {
    std::vector<Rank> all;
    std::ranges::set_union(sums_.ranks, ranks, std::back_inserter(all));
    for (auto* table : {&sums_.means, &counts_}) {
        for (const Measure measure : stepMeasures) {
            std::vector<float>& values = (*table)[measure];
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
    for (const Measure measure : stepMeasures) {
        const std::span<const float> values = steps.means[measure];
        const std::span<float> sums = sums_.means[measure];
        const std::span<float> counts = counts_[measure];
        if (sameRanks) {
            addKnown(values, sums, counts);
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
    for (const Measure measure : stepMeasures) {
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
