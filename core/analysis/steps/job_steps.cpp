#include "core/analysis/steps/job_steps.h"

#include <cmath>

namespace badput {
namespace {

/// The mean of the values that are present.
class Mean {
public:
    void add(std::int64_t value) {
        sum_ += static_cast<double>(value);
        ++count_;
    }
    Maybe<std::int64_t> value() const {
        return count_ > 0 ? Maybe<std::int64_t>(std::llround(sum_ / count_))
                          : Maybe<std::int64_t>();
    }
    Maybe<Duration> duration() const { return count_ > 0 ? Duration(*value()) : Maybe<Duration>(); }

private:
    double sum_ = 0;
    int count_ = 0;
};

void takeMeans(std::span<const StepRecord> rows, JobStep& step) {
    Mean data;
    Mean comm;
    Mean tokens;
    Mean loss;
    bool diverged = false;
    for (const StepRecord& row : rows) {
        // Loading or communication that ran beside compute cost the step nothing.
        const Duration spare = std::max(row.duration - row.compute.valueOr({}), Duration());
        const Duration waited = std::min(row.data.valueOr({}), spare);
        if (row.data) {
            data.add(waited.count());
        }
        if (row.comm) {
            comm.add(std::min(*row.comm, spare - waited).count());
        }
        if (row.tokens && row.rank) {
            tokens.add(*row.tokens);
        }
        if (row.loss) {
            diverged = diverged || *row.loss == lossNotFinite;
            loss.add(diverged ? 0 : *row.loss);
        }
    }
    step.data = step.data ? step.data : data.duration();
    step.comm = step.comm ? step.comm : comm.duration();
    step.rankTokens = step.rankTokens ? step.rankTokens : tokens.value();
    if (!step.loss) {
        step.loss = diverged ? lossNotFinite : loss.value();
    }
}

} // namespace

void JobStepBuilder::add(const Execution& execution, const StepBalance& balance) {
    const std::span<const StepRecord> rankRows = execution.rankRows();
    JobStep& step = steps_.emplace_back();
    step.number = execution.number;
    step.range = execution.range;
    step.balance = balance;
    step.ranks = static_cast<int>(rankRows.size());
    step.wholeJob = rankRows.size() < execution.rows.size();
    if (step.wholeJob) {
        step.jobTokens = execution.rows.front().tokens;
        takeMeans(std::span(execution.rows).first(1), step);
    }
    takeMeans(rankRows, step);
    const StepRecord& last = *std::ranges::find_if(
        execution.rows, [&](const StepRecord& row) { return row.end() == execution.range.end; });
    step.where = {last.source, last.line};

    const auto rankOf = [](const StepRecord& row) { return *row.rank; };
    if (!std::ranges::equal(previousRanks_, rankRows, {}, {}, rankOf)) {
        std::vector<Rank> ranks(rankRows.size());
        std::ranges::transform(rankRows, ranks.begin(), rankOf);
        // Ranks that take turns to log are not absent.
        if (!step.wholeJob && std::ranges::includes(previousRanks_, ranks)) {
            std::ranges::set_difference(previousRanks_, ranks, std::back_inserter(step.absent));
        }
        allRanks_.insert(ranks.begin(), ranks.end());
        previousRanks_ = std::move(ranks);
    }
}

Derived JobStepBuilder::finish() {
    return {std::move(steps_), {allRanks_.begin(), allRanks_.end()}, {}, {}};
}

} // namespace badput
