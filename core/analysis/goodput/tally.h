#pragma once

#include "core/analysis/goodput/losses.h"

namespace badput {

/// Gaps this short cannot be seen in a picture of the window.
inline Duration invisibleGapIn(TimeRange window) {
    return window.length() / 4000;
}

/// Part of the kept steps' time in one attempt, with the step that had the most of it.
struct StepPart {
    Amount amount;
    const JobStep* largest = nullptr;
    Duration largestTime{};
};

struct AttemptTally {
    StepPart data;
    StepPart comm;
    std::vector<TimeRange> training;
    Amount healthy; ///< Its kept steps less their slowdowns.
};

struct FindingTally {
    Amount amount;
    std::vector<TimeRange> ranges;
    std::optional<StepNumber> first;
    StepNumber last = 0;
};

/// The sums of one pass over the ledger inside a window. Steps that the window cuts count in part.
struct Tally {
    Tally(const History& history, TimeRange range);

    TimeRange window;
    PerEnum<State, Amount> states;
    std::vector<PerEnum<State, Amount>> incidents; ///< What each pays for.
    std::vector<AttemptTally> attempts;
    std::vector<FindingTally> findings;
    PerEnum<SlowCause, Amount> slowdowns;
    std::optional<double> tokens;
    /// F / P, unless some step's F or P is unknown.
    std::optional<Amount> useful;
    /// Why `useful` is unknown although F and P are given: they put MFU over 100%.
    std::optional<Share> impossibleMfu;

    /// W: the window less unknown time.
    Amount accounted() const;
    /// The kept steps less their slowdowns.
    Amount healthy() const;
    Amount inLayer(Layer layer) const;
    Duration invisibleGap() const { return invisibleGapIn(window); }

private:
    void addTraining(const History& history, const Interval& interval, const Amount& amount);

    void fitSlowdowns();

    bool anyStep_ = false;
};

/// A step's model FLOPs over what all GPUs could do in its time.
std::optional<Share> mfuOf(const History& history, const Step& step);

} // namespace badput
