#pragma once

#include "core/analysis/steps/sweep.h"
#include "core/model/derived.h"
#include "core/model/large_vectors.h"

#include <set>

namespace badput {

/// Reduces each execution, in order, to one row for the whole job.
class JobStepBuilder {
public:
    /// `expected` is only a guess.
    explicit JobStepBuilder(std::size_t expected) {
        reserveLarge(steps_, std::min<std::size_t>(expected, 4'000'000));
    }

    void add(const Execution& execution, const StepBalance& balance);
    std::size_t size() const { return steps_.size(); }
    /// Fills the steps and ranks.
    Derived finish();

private:
    std::vector<JobStep> steps_;
    std::vector<Rank> previousRanks_;
    std::set<Rank> allRanks_;
};

} // namespace badput
