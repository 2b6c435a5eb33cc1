#pragma once

#include "core/model/observations.h"

namespace badput {

class ReaderState;

/// Numbers one launch's steps through the whole run, although the log may count anew in each epoch.
///
/// An epoch has begun when the counter falls, and either the line names a later epoch or the
/// counter had reached its total. The steps of the epoch that ended are then added to all later
/// numbers. A launch that starts in a later epoch is taken to follow epochs of the same length.
class StepCounter {
public:
    struct Counted {
        StepNumber number = 0;
        StepNumber offset = 0; ///< The steps of the epochs before.
        bool beginsEpoch = false;
        std::int64_t epochs = 0; ///< That have ended since the last line.
    };

    Counted count(const LoggedStep& step, const StepStyle& style) const;
    void accept(const LoggedStep& step, Counted counted);
    /// A progress bar was drawn empty.
    void markEmptyBar() { barEmptied_ = true; }
    /// A line of its own names the epoch. `ended` says that the line sums that epoch up.
    void setEpoch(std::int64_t epoch, Maybe<std::int64_t> epochs, bool ended);
    void setPlan(Maybe<StepNumber> steps, Maybe<std::int64_t> epochs);

    /// Whether the counter runs through the whole launch to this total.
    bool runsUpTo(StepNumber total) const {
        return total_ == Maybe(total) && offset_ == 0 && !epoch_;
    }
    /// Keras prints an evaluation as it prints an epoch, but without naming a new one first.
    bool isOfOtherLoop(const LoggedStep& step, const StepStyle& style) const;
    /// The last step that is done, which at the end of an epoch may be later than the last logged.
    std::optional<StepNumber> stepsDone(const StepStyle& style) const;
    std::optional<StepNumber> totalSteps(const StepStyle& style) const;
    /// Whether it is known to have got to the last line that it was going to print.
    bool reachedEnd(const StepStyle& style) const;

    void serialize(ReaderState& state);

private:
    bool countsFromZero(const StepStyle& style) const { return style.fromZero || sawZero_; }
    bool countsEpochs(const StepStyle& style) const;
    bool isLastLineBefore(StepNumber total, StepNumber number, const StepStyle& style) const;
    bool isAtTotal(const StepStyle& style) const;
    bool isNextFullBar(const LoggedStep& step, const StepStyle& style) const;
    bool startsAgain(const LoggedStep& step, const StepStyle& style) const;
    bool isFromEpochBefore(const LoggedStep& step) const;
    StepNumber lengthOfEndedEpoch(const LoggedStep& next, const StepStyle& style) const;
    std::int64_t firstEpoch(const StepStyle& style) const;

    std::optional<StepNumber> last_; ///< As printed.
    StepNumber lastOfEpochBefore_ = 0;
    StepNumber offset_ = 0;
    StepNumber stride_ = 1;
    std::int64_t epochsEnded_ = 0;
    Maybe<StepNumber> total_;
    Maybe<std::int64_t> epoch_;
    Maybe<std::int64_t> epochs_;
    Maybe<std::int64_t> lowestEpoch_;
    Maybe<std::int64_t> namedEpoch_;   ///< By a line of its own.
    Maybe<std::int64_t> reachedEpoch_; ///< The same, once steps of that epoch have been seen.
    Maybe<StepNumber> plannedSteps_;
    Maybe<std::int64_t> plannedEpochs_;
    Duration elapsed_{};
    Duration elapsedInEpochBefore_{};
    std::int64_t drawings_ = 0;   ///< The step lines of this epoch.
    bool namedSinceStep_ = false; ///< A line of its own has named another epoch.
    bool plansDiffer_ = false;    ///< On the number of epochs.
    bool sawZero_ = false;
    bool barEmptied_ = false;
};

} // namespace badput
