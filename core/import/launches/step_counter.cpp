#include "core/import/launches/step_counter.h"

#include "core/import/reading/reader_state.h"
#include "core/model/limits.h"

namespace badput {
namespace {

using namespace std::chrono_literals;

/// The bars of several ranks agree on the elapsed time to within this.
constexpr Duration barsAgreeWithin = 3s;

StepNumber stepsIn(std::int64_t epochs, StepNumber each) {
    const double steps = static_cast<double>(epochs) * static_cast<double>(each);
    return static_cast<StepNumber>(std::clamp(steps, 0.0, double{limits::highestStep}));
}

} // namespace

bool StepCounter::countsEpochs(const StepStyle& style) const {
    return style.scope == CounterScope::Epoch || epochsEnded_ > 0;
}

std::int64_t StepCounter::firstEpoch(const StepStyle& style) const {
    return style.firstEpoch.valueOr(lowestEpoch_ == Maybe<std::int64_t>(0) ? 0 : 1);
}

bool StepCounter::isLastLineBefore(StepNumber total, StepNumber number,
                                   const StepStyle& style) const {
    const StepNumber stride = style.bar ? stride_ : std::max(stride_, style.stride);
    return number + stride > total - (countsFromZero(style) ? 1 : 0);
}

bool StepCounter::isAtTotal(const StepStyle& style) const {
    const StepNumber total = total_.valueOr(style.epochSteps);
    return last_ && total > 0 && isLastLineBefore(total, *last_, style);
}

/// Another rank may draw the end of its bar after this rank has begun the next.
bool StepCounter::isFromEpochBefore(const LoggedStep& step) const {
    return epochsEnded_ > 0 && step.elapsed && step.total && 2 * *last_ < *step.total &&
           step.number + stride_ >= *step.total && *step.elapsed > elapsed_ + 2 * barsAgreeWithin &&
           std::chrono::abs(*step.elapsed - elapsedInEpochBefore_) <= barsAgreeWithin &&
           step.number > *last_ + 10 * stride_;
}

/// A log that was taken from a terminal keeps only the last drawing of each epoch's bar. Copies of
/// one drawing agree on its time, and have no line of a new epoch between them.
bool StepCounter::isNextFullBar(const LoggedStep& step, const StepStyle& style) const {
    if (drawings_ != 1 || step.epoch || !step.elapsed || step.total != Maybe(step.number)) {
        return false;
    }
    return std::chrono::abs(*step.elapsed - elapsed_) > barsAgreeWithin ||
           (namedSinceStep_ && (!style.copies || namedEpoch_ != reachedEpoch_));
}

bool StepCounter::startsAgain(const LoggedStep& step, const StepStyle& style) const {
    const bool laterEpoch = step.epoch && epoch_ && step.epoch > epoch_;
    if (!step.epoch && !style.bar && reachedEpoch_ && namedEpoch_ > reachedEpoch_ &&
        step.number <= *last_) {
        return true;
    }
    if (style.bar) {
        // A bar that takes under a few seconds is drawn only empty and full.
        // A log may also keep only one drawing of each epoch's bar, from just before its end.
        const bool redrawn = (barEmptied_ && elapsed_ <= barsAgreeWithin) ||
                             isNextFullBar(step, style) ||
                             (laterEpoch && step.total && step.number < *step.total);
        const bool stopwatchReset =
            step.elapsed.value_or(Duration()) + barsAgreeWithin < elapsed_ || barEmptied_ ||
            laterEpoch || 2 * step.number <= *last_;
        // One that is erased at its end may not have been drawn full.
        const bool ended = isAtTotal(style) || !total_ || *last_ * 20 >= *total_ * 19;
        return (step.number < *last_ ? stopwatchReset : step.number == *last_ && redrawn) &&
               (laterEpoch || ended || style.scope == CounterScope::Stage);
    }
    if (step.epoch && epoch_ && step.epoch != epoch_) {
        return laterEpoch && step.number <= *last_;
    }
    const bool atStart = step.number < *last_ && step.number <= 2 * std::max(stride_, style.stride);
    return atStart && (style.scope == CounterScope::Stage || (!step.epoch && isAtTotal(style)));
}

StepNumber StepCounter::lengthOfEndedEpoch(const LoggedStep& next, const StepStyle& style) const {
    if (total_ && (isAtTotal(style) || *last_ * 20 >= *total_ * 19)) {
        return std::max(*total_, *last_);
    }
    // A log may keep only the drawings of a bar that a tracker happened to see.
    if (total_ && style.bar && style.scope == CounterScope::Epoch && next.epoch > epoch_) {
        return std::max(*total_, *last_);
    }
    if (style.epochSteps >= *last_ && style.epochSteps > 0 && isAtTotal(style)) {
        return style.epochSteps;
    }
    return *last_ + (style.bar ? 0 : std::max<StepNumber>(0, stride_ - next.number));
}

StepCounter::Counted StepCounter::count(const LoggedStep& step, const StepStyle& style) const {
    if (style.scope == CounterScope::Run) {
        return {step.number};
    }
    const StepNumber total = step.total.valueOr(style.epochSteps);
    if (!last_) {
        const auto epoch = step.epoch ? step.epoch : namedEpoch_;
        const StepNumber offset = style.scope == CounterScope::Epoch && epoch
                                      ? stepsIn(*epoch - style.firstEpoch.valueOr(1), total)
                                      : 0;
        return {offset + step.number, offset};
    }
    const bool earlierEpoch = step.epoch && epoch_ && step.epoch < epoch_ && countsEpochs(style);
    if ((earlierEpoch && (!style.bar || *step.epoch + 1 < *epoch_)) || isFromEpochBefore(step)) {
        return {std::min(offset_, offset_ + *last_ - 1), offset_};
    }
    // A bar's label may be one epoch ahead of its counter. More means that epochs went by unseen.
    const std::int64_t ahead =
        style.bar && style.scope == CounterScope::Epoch && step.epoch && lowestEpoch_
            ? *step.epoch - *lowestEpoch_ - epochsEnded_
            : 0;
    if (!startsAgain(step, style) && ahead <= 1) {
        return {offset_ + step.number, offset_};
    }
    const std::int64_t epochs = std::max<std::int64_t>(
        step.epoch && epoch_ && !style.bar ? *step.epoch - *epoch_ : ahead, 1);
    const StepNumber offset =
        std::min(limits::highestStep, offset_ + stepsIn(epochs, lengthOfEndedEpoch(step, style)));
    return {offset + step.number, offset, true, style.bar ? epochs : 1};
}

void StepCounter::accept(const LoggedStep& step, Counted counted) {
    if (counted.beginsEpoch) {
        epochsEnded_ += counted.epochs;
        elapsedInEpochBefore_ = elapsed_;
    } else if (last_ && step.number > *last_) {
        stride_ = step.number - *last_;
    }
    if (last_ && step.epoch && epoch_ && *step.epoch == *epoch_ + 1) {
        lastOfEpochBefore_ = *last_;
    }
    last_ = step.number;
    offset_ = counted.offset;
    total_ = step.total ? step.total : total_;
    epoch_ = step.epoch ? step.epoch : epoch_;
    epochs_ = step.epochs ? step.epochs : epochs_;
    lowestEpoch_ = lowestEpoch_ ? lowestEpoch_ : step.epoch;
    reachedEpoch_ = namedEpoch_;
    elapsed_ = step.elapsed.value_or(Duration());
    sawZero_ = sawZero_ || step.number == 0;
    barEmptied_ = namedSinceStep_ = false;
    drawings_ = counted.beginsEpoch ? 1 : drawings_ + 1;
}

void StepCounter::setEpoch(std::int64_t epoch, Maybe<std::int64_t> epochs, bool ended) {
    namedSinceStep_ |= namedEpoch_ != Maybe(epoch);
    namedEpoch_ = epoch;
    reachedEpoch_ = ended ? namedEpoch_ : reachedEpoch_;
    lowestEpoch_ = lowestEpoch_ ? lowestEpoch_ : namedEpoch_;
    plannedEpochs_ = epochs ? epochs : plannedEpochs_;
}

void StepCounter::setPlan(Maybe<StepNumber> steps, Maybe<std::int64_t> epochs) {
    plannedSteps_ = steps.valueOr(0) > 0 && !plannedSteps_ ? steps : plannedSteps_;
    if (epochs.valueOr(0) > 0 && !plansDiffer_ && !(plannedEpochs_ && (last_ || namedEpoch_))) {
        // Programs print their defaults as well as what overrides them, in either order.
        plansDiffer_ = plannedEpochs_ && plannedEpochs_ != epochs;
        plannedEpochs_ = plansDiffer_ ? Maybe<std::int64_t>() : epochs;
    }
}

bool StepCounter::isOfOtherLoop(const LoggedStep& step, const StepStyle& style) const {
    return !style.bar && !step.epoch && (reachedEpoch_ || style.scope == CounterScope::Epoch) &&
           reachedEpoch_ == namedEpoch_ && step.total && step.total != total_ && isAtTotal(style);
}

std::optional<StepNumber> StepCounter::stepsDone(const StepStyle& style) const {
    if (!last_) {
        return std::nullopt;
    }
    const bool epochIsOver = countsEpochs(style) && total_ && isAtTotal(style);
    return offset_ + std::max(*last_, epochIsOver ? *total_ - (countsFromZero(style) ? 1 : 0) : 0);
}

std::optional<StepNumber> StepCounter::totalSteps(const StepStyle& style) const {
    const auto epochs = epochs_ ? epochs_ : plannedEpochs_;
    if (total_ && style.scope == CounterScope::Run) {
        return *total_;
    }
    if (total_ && epochs && countsEpochs(style)) {
        return stepsIn(*epochs, *total_);
    }
    return plannedSteps_ && style.scope == CounterScope::Run ? std::optional(*plannedSteps_)
                                                             : std::nullopt;
}

bool StepCounter::reachedEnd(const StepStyle& style) const {
    if (!last_) {
        return false;
    }
    const auto epoch = epoch_ ? epoch_ : reachedEpoch_;
    const auto epochs = epochs_ ? epochs_ : plannedEpochs_;
    const bool inLastEpoch =
        epochs &&
        ((epoch ? *epoch - firstEpoch(style) : epochsEnded_) + 1 == *epochs || epoch == epochs);
    if (countsEpochs(style)) {
        return inLastEpoch && isAtTotal(style);
    }
    if (total_) {
        // The total may yet turn out to be that of the first epoch.
        const bool mayGoOn = style.scope != CounterScope::Run && epoch == lowestEpoch_ &&
                             (epochs ? !inLastEpoch : static_cast<bool>(epoch)) &&
                             total_ != plannedSteps_;
        return isAtTotal(style) && !mayGoOn;
    }
    if (inLastEpoch && *epochs > 1 && lastOfEpochBefore_ > 0) {
        return isLastLineBefore(lastOfEpochBefore_ + lastOfEpochBefore_ / (*epochs - 1), *last_,
                                style);
    }
    return plannedSteps_ && *last_ <= *plannedSteps_ &&
           isLastLineBefore(*plannedSteps_, *last_, style);
}

void StepCounter::serialize(ReaderState& state) {
    state(last_, lastOfEpochBefore_, offset_, stride_, epochsEnded_, total_, epoch_, epochs_,
          lowestEpoch_, namedEpoch_, reachedEpoch_, plannedSteps_, plannedEpochs_, elapsed_,
          elapsedInEpochBefore_, sawZero_, barEmptied_, namedSinceStep_, drawings_, plansDiffer_);
}

} // namespace badput
