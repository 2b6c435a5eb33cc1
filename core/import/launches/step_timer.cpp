#include "core/import/launches/step_timer.h"

#include "core/import/reading/reader_state.h"
#include "core/model/limits.h"
#include <utility>

namespace badput {
namespace {

using namespace std::chrono_literals;

/// Over this span, a clock of whole seconds is off by less than the 4% that count as a slow step.
constexpr Duration shortestMergedSpan = 30s;
/// A larger jump is a count of samples or tokens, or a wild record, not a logging interval.
constexpr std::int64_t longestInterval = 100'000;
/// The window of MetricLogger's running mean; other loggers' are about as long.
constexpr std::int64_t smoothingWindow = 20;
constexpr std::size_t stepsInPace = 5;
/// Lines that were held back and printed together are this many times closer than their steps.
constexpr std::int64_t burstRatio = 50;
/// Lengths that add up to over twice the time between two timestamps do not belong to them.
constexpr double leastScale = 0.5;

std::int64_t stepsBetween(StepNumber before, StepNumber number) {
    return std::clamp<std::int64_t>(number - before, 1, longestInterval);
}

Duration times(Duration each, std::int64_t count) {
    return scaled(each, static_cast<double>(count));
}

std::optional<Duration> middleOf(const std::vector<Duration>& lengths) {
    if (lengths.empty()) {
        return std::nullopt;
    }
    std::array<Duration, stepsInPace> sorted{};
    const auto used = std::span(sorted).first(std::min(lengths.size(), stepsInPace));
    std::copy_n(lengths.begin(), used.size(), used.begin());
    const auto middle = used.begin() + (std::ssize(used) - 1) / 2;
    std::ranges::nth_element(used, middle);
    return *middle;
}

void addRecent(std::vector<Duration>& lengths, Duration length) {
    lengths.erase(lengths.begin(),
                  lengths.end() - std::min<std::ptrdiff_t>(std::ssize(lengths), stepsInPace - 1));
    lengths.push_back(length);
}

StepTiming timingOf(const LoggedStep& step, const StepStyle& style) {
    if (step.end) {
        return StepTiming::Timestamps;
    }
    if (step.elapsed || (step.each && style.length == LengthKind::Overall)) {
        return StepTiming::Stopwatch;
    }
    return step.each ? StepTiming::Lengths : StepTiming::None;
}

/// Whether a printed length covers all the steps since the line before, and nothing else.
bool isExact(LengthKind length, std::int64_t count, bool afterPause) {
    return length == LengthKind::Mean || length == LengthKind::Interval ||
           (length == LengthKind::Last && count == 1 && !afterPause);
}

/// A bar that is first seen when its epoch is over has timed those steps itself.
bool isWholeEpochOfBar(const LoggedStep& step, std::int64_t count, const StepStyle& style) {
    return style.bar && step.number == count && step.total == Maybe(count) &&
           step.elapsed >= shortestMergedSpan;
}

} // namespace

void StepTimer::begin(std::optional<Time> time, bool exactly) {
    if (!lastNumber_ && (time || !until_)) {
        until_ = time;
        movable_ = !exactly;
    }
}

std::optional<Time> StepTimer::now() const {
    return stopwatchStart_ ? std::max(stepsUntil(), std::optional(*stopwatchStart_ + elapsed_))
                           : stepsUntil();
}

std::optional<Duration> StepTimer::pace() const {
    return middleOf(recent_);
}

std::optional<Duration> StepTimer::lengthOf(const LoggedStep& step, std::int64_t count,
                                            const StepStyle& style) const {
    return step.each && style.length == LengthKind::Interval ? *step.each / count : step.each;
}

void StepTimer::move(Duration distance, PauseList& pauses) {
    shift_ += distance;
    pauses.move(distance);
    for (std::optional<Time>* time : {&until_, &stopwatchStart_, &roomFrom_}) {
        *time = *time ? std::optional(**time + distance) : std::nullopt;
    }
    if (merged_) {
        merged_->end += distance;
    }
}

void StepTimer::seeStamp(Time stamp, PauseList& pauses) {
    firstStamp_ = firstStamp_.value_or(stamp);
    if (!lastNumber_ || timing_ == StepTiming::Timestamps) {
        return;
    }
    stampAfterStep_ = stampAfterStep_.value_or(stamp);
    if (const auto reached = std::max(now(), pauses.end()); reached && !hasDate(*reached)) {
        move(stamp - *reached, pauses);
    }
}

Time StepTimer::readStopwatch(Duration elapsed, const Timed& timed, StepNumber printed,
                              const Context& context) {
    const Time reached = std::max(now(), context.pauses.end()).value_or(Time());
    if (!stopwatchStart_) {
        // One that did not start with this launch's steps says nothing of the first of them.
        const bool startedEarlier = context.style.timeOfDay ||
                                    (!context.style.bar && printed > 2 * context.style.stride &&
                                     !timed.each && *context.launch.stepsBefore + 1 < timed.number);
        const Time start = std::max(reached, context.latestStamp.value_or(reached));
        stopwatchStart_ = until_.value_or(start) - (startedEarlier ? elapsed : Duration());
        until_ = startedEarlier ? std::nullopt : stopwatchStart_;
    } else if (context.style.timeOfDay) {
        *stopwatchStart_ += elapsed + 12h < elapsed_ ? 24h : 0h;
    } else if (timed.beginsEpoch ? context.style.bar || elapsed < elapsed_ ||
                                       context.style.length == LengthKind::Overall
                                 : 2 * elapsed < elapsed_) {
        const std::int64_t notShown =
            timed.beginsEpoch ? std::max<std::int64_t>(0, timed.number - printed - *lastNumber_)
                              : 0;
        stopwatchStart_ = reached + times(pace().value_or(Duration()), notShown);
        movable_ = movable_ && !hasDate(reached);
    }
    elapsed_ = elapsed;
    return *stopwatchStart_ + elapsed;
}

void StepTimer::timeByStopwatch(const LoggedStep& step, std::int64_t count, Timed& timed,
                                const Context& context) {
    const Duration elapsed =
        step.elapsed.value_or(times(step.each.value_or(Duration()), step.number));
    timed.end = readStopwatch(elapsed, timed, step.number, context);
    if (timed.beginsEpoch && isWholeEpochOfBar(step, count, context.style)) {
        timed.each = elapsed / count;
        timed.exact = true;
    }
}

std::optional<Time> StepTimer::addUp(Timed& timed, const Context& context) {
    until_ = until_ ? until_ : context.latestStamp.value_or(Time());
    const std::int64_t count =
        stepsBetween(written_.value_or(*context.launch.stepsBefore), timed.number);
    const bool single = context.style.length == LengthKind::Last ||
                        (context.style.length == LengthKind::Smoothed && timed.beginsEpoch);
    // One step's length says little of the others', and may hold an evaluation. They are
    // taken from what was printed, because lengths that were themselves estimated would feed back.
    if (context.style.length == LengthKind::Last) {
        addRecent(printed_, *timed.each);
    }
    const auto usual = printed_.empty() ? pace() : middleOf(printed_);
    Duration others =
        single && usual && (*timed.each > scaled(*usual, 1.1) || *timed.each < scaled(*usual, 0.9))
            ? *usual
            : *timed.each;
    const Time from = std::max(*until_, context.pauses.end().value_or(*until_));
    const Duration paused = from - *until_;
    // Some versions of a framework leave the timer of a mean running through a save. The steps are
    // then longer by just about the save.
    if (const Duration excess = times(*timed.each - usual.value_or(*timed.each), count);
        context.style.length == LengthKind::Mean && paused > 1s && excess > scaled(paused, 0.8) &&
        excess < scaled(paused, 1.5)) {
        *timed.each -= std::min(paused, excess) / count;
        others = *timed.each;
    }
    double length = toSeconds(*timed.each) + toSeconds(others) * static_cast<double>(count - 1);
    if (context.style.length == LengthKind::Last && usual) {
        // The length of the last step holds the pauses before it. Another process may also have
        // printed a timestamp from during this step before the line of the step before.
        length -= toSeconds(std::clamp(*timed.each - *usual, Duration(), paused + caughtUp_));
    }
    return length < toSeconds(limits::latestTime - from) ? std::optional(from + fromSeconds(length))
                                                         : std::nullopt;
}

/// A step cannot have ended before a timestamp that was printed before its line.
void StepTimer::catchUp(Timed& timed, const Context& context) {
    const Duration behind = context.latestStamp.value_or(timed.end) - timed.end;
    caughtUp_ = movable_ ? Duration() : std::max(behind, Duration());
    if (behind <= 1s) {
        return;
    }
    timed.end += behind;
    if (movable_) {
        move(behind, context.pauses);
        movable_ = timing_ == StepTiming::Stopwatch;
    } else if (stopwatchStart_) {
        *stopwatchStart_ += behind;
        timed.beginsEpoch = true;
    }
}

bool StepTimer::mergesWith(const Timed& timed, std::int64_t count) const {
    const Duration gap = timed.end - merged_->end;
    const Duration span = merged_->end - *until_;
    if (timed.beginsEpoch || timed.exact) {
        return false;
    }
    if (!timed.wholeSeconds) {
        return gap < 10ms &&
               scaled(gap, burstRatio) < span / stepsBetween(*written_, merged_->number);
    }
    const Duration each = pace().value_or(span / stepsBetween(*written_, merged_->number));
    return span < shortestMergedSpan && gap <= 2s + times(each, 2 * count);
}

bool StepTimer::add(const LoggedStep& step, StepNumber number, bool beginsEpoch,
                    const Context& context) {
    const StepStyle& style = context.style;
    const StepTiming timing = timingOf(step, style);
    if (timing == StepTiming::None || (lastNumber_ && timing > timing_ && !step.each)) {
        epochBegun_ |= beginsEpoch;
        return true;
    }
    beginsEpoch |= std::exchange(epochBegun_, false);
    timing_ = lastNumber_ ? timing_ : timing;
    const std::int64_t count =
        stepsBetween(lastNumber_.value_or(*context.launch.stepsBefore), number);
    Timed timed{number, {}, lengthOf(step, count, style), step.more};
    timed.more.line = context.where.line;
    timed.beginsEpoch = beginsEpoch;
    timed.wholeSeconds = step.wholeSeconds && timing != StepTiming::Lengths;
    timed.exact = timed.each && isExact(style.length, count, context.pauses.anyOpen());
    // A running mean that began with the line before holds that line's steps too.
    const bool smoothed = timing == StepTiming::Lengths && style.length == LengthKind::Smoothed;
    const bool holdsMerged = smoothed && merged_ && !beginsEpoch && count < smoothingWindow;
    if (timing == StepTiming::Lengths) {
        holdsMerged ? merged_.reset() : flush(context);
        const auto end = addUp(timed, context);
        if (!end) {
            return false;
        }
        timed.end = *end;
    } else if (timing == StepTiming::Stopwatch) {
        timeByStopwatch(step, count, timed, context);
    } else {
        timed.end = *step.end;
    }
    if (std::min(timing, timing_) != StepTiming::Timestamps) {
        catchUp(timed, context);
    }
    if (timed.end > limits::latestTime) {
        return false;
    }
    stampAfterStep_.reset();
    const bool first = !std::exchange(lastNumber_, number);
    const bool merges = merged_ && written_ && mergesWith(timed, count);
    const bool standsOut =
        merged_ && !merges && timed.wholeSeconds && merged_->end - *until_ < shortestMergedSpan;
    if (!merges) {
        flush(context);
    } else if (merged_->more.loss == Maybe(lossNotFinite)) {
        timed.more.loss = lossNotFinite;
    }
    merged_ = timed;
    const bool begins = first || beginsEpoch;
    const bool waits =
        timing == StepTiming::Lengths ? smoothed && begins : !begins && !timed.exact && !standsOut;
    if (context.pauses.anyOpen() && waits && smoothed && !first) {
        // The pause keeps the length that its own lines gave it.
        until_ = std::max(*until_, *context.pauses.end());
    } else if (!waits || (context.pauses.anyOpen() && !smoothed)) {
        flush(context);
    }
    return true;
}

void StepTimer::repeat(const LoggedStep& step) {
    if (step.elapsed && stopwatchStart_) {
        elapsed_ = std::max(elapsed_, *step.elapsed);
    }
    if (const auto loss = merged_ ? merged_->more.loss : held_.value_or(StepRecord()).loss; !loss) {
        setLoss(step.more.loss);
    }
}

void StepTimer::setLoss(Maybe<std::int64_t> loss) {
    if (merged_) {
        merged_->more.loss = loss;
    } else if (held_) {
        held_->loss = loss;
    }
}

void StepTimer::setDataWait(Duration length) {
    if (held_) {
        held_->data = length;
    }
}

void StepTimer::flush(const Context& context) {
    if (const auto timed = std::exchange(merged_, std::nullopt)) {
        written_ ? write(*timed, context) : writeFirst(*timed, context);
    }
}

std::optional<Duration> StepTimer::expectedEach(const Timed& timed, const StepStyle& style) const {
    if (timed.exact || (timing_ == StepTiming::Lengths && style.length != LengthKind::Last)) {
        return timed.each;
    }
    const bool trusted = style.length != LengthKind::Last && !style.bar;
    return pace() || !trusted ? pace() : timed.each;
}

void StepTimer::writeFirst(const Timed& timed, const Context& context) {
    const std::int64_t count = stepsBetween(*context.launch.stepsBefore, timed.number);
    std::optional<Duration> length = timed.each;
    if (until_) {
        const Duration paused = context.pauses.fitInto({{std::min(*until_, timed.end), timed.end}});
        const Duration measured = (timed.end - *until_ - paused) / count;
        // Otherwise the first line's time holds the warm-up, which then counts as start-up.
        const bool lineKnows = timed.each && *timed.each < measured + Duration(1s) / count &&
                               (!context.style.bar || measured <= Duration());
        length = lineKnows || measured <= Duration() ? timed.each : measured;
    }
    roomFrom_ = length > Duration() ? std::nullopt : std::optional(firstStamp_.value_or(timed.end));
    hold(timed, std::max(length.value_or(Duration()), Duration()), context);
}

/// A first line that has only its time is given the pace of the second, if the launch had begun
/// early enough for that. Otherwise it only marks where the next steps begin.
void StepTimer::measureFirst(Duration each, const Context& context) {
    const std::int64_t count = stepsBetween(*context.launch.stepsBefore, held_->step);
    const Duration room = (held_->start + shift_ - *std::exchange(roomFrom_, {})) / count;
    if (2 * room >= each) {
        held_->duration = std::min(each, room);
        held_->start -= held_->duration;
    } else {
        context.launch.stepsBefore = std::exchange(held_, {})->step;
    }
}

void StepTimer::write(Timed timed, const Context& context) {
    const std::int64_t count = stepsBetween(*written_, timed.number);
    const auto expected = expectedEach(timed, context.style);
    if (const auto each = context.style.bar && !timed.exact && !pace() ? timed.each : expected;
        each && timed.wholeSeconds && (timed.exact || timed.end - *until_ < shortestMergedSpan)) {
        // The step ended at some time within that second, and its length tells when.
        const Time from = std::max(*until_, context.pauses.end().value_or(*until_));
        timed.end = std::clamp(from + times(*each, count), timed.end, timed.end + 999ms);
    }
    if (timed.end <= *until_) {
        return; // The next line that shows a later time stands for these steps too.
    }
    const TimeRange range{*until_, timed.end};
    const bool paused = context.pauses.anyOpen() || timed.beginsEpoch;
    Duration worked = range.length();
    if (paused) {
        worked -= context.pauses.fitInto(
            {range, expected ? std::optional(times(*expected, count)) : std::nullopt,
             expected.value_or(Duration(1)), timed.exact, timed.beginsEpoch, context.where});
        context.pauses.close(shift_);
    }
    // Megatron's second mean holds its first step again, so the timestamps have the last word.
    const Duration measured = std::max(worked / count, Duration(1));
    const bool lineKnows = timed.exact && *timed.each < measured + Duration(1s) / count;
    const Duration length = lineKnows ? *timed.each : measured;
    if (roomFrom_) {
        measureFirst(length, context);
    }
    if (!paused || timed.exact || recent_.empty()) {
        addRecent(recent_, length);
    }
    hold(timed, length, context);
}

void StepTimer::hold(const Timed& timed, Duration length, const Context& context) {
    release(context);
    held_ = timed.more;
    held_->step = timed.number;
    held_->start = timed.end - length - shift_;
    held_->duration = length;
    held_->source = context.where.source;
    written_ = timed.number;
    until_ = timed.end;
}

void StepTimer::release(const Context& context) {
    const auto step = std::exchange(held_, std::nullopt);
    if (!step || roomFrom_) {
        return;
    }
    LaunchRecord& launch = context.launch;
    if (std::exchange(launch.timing, timing_) == StepTiming::None) {
        const std::int64_t count = stepsBetween(*launch.stepsBefore, step->step);
        launch.stepsStored.begin =
            std::max(step->end() - times(step->duration, count), std::min(step->start, Time()));
    }
    launch.stepsStored.end = step->end();
    context.sink.add(*step);
}

void StepTimer::finish(const Context& context, std::optional<Time> stampAfter) {
    flush(context);
    release(context);
    if (const auto end = std::max(now(), context.pauses.end()); until_ && end > until_) {
        context.pauses.fitInto({{*until_, *end}, Duration()});
    }
    context.pauses.close(shift_);
    const TimeRange stored = context.launch.stepsStored;
    TimeRange& placed = context.launch.stepsPlaced = {stored.begin + shift_, stored.end + shift_};
    if (timing_ == StepTiming::Lengths && stampAfter && *stampAfter + 1s < placed.end &&
        *stampAfter > placed.begin + scaled(placed.length(), leastScale)) {
        placed.end = *stampAfter;
        until_ = stampAfter;
    } else if (timing_ == StepTiming::Lengths && stampAfter && *stampAfter + 1s < placed.end &&
               stampAfterStep_ && firstStamp_ <= *stampAfterStep_ - placed.length()) {
        // The timestamps before the steps' lines were printed while the steps ran.
        placed = {*stampAfterStep_ - placed.length(), *stampAfterStep_};
        until_ = placed.end;
    }
}

void StepTimer::Timed::serialize(ReaderState& state) {
    state(number, end, each, more, exact, wholeSeconds, beginsEpoch);
}

void StepTimer::serialize(ReaderState& state) {
    state(timing_, lastNumber_, written_, until_, merged_, held_, recent_, printed_, roomFrom_,
          firstStamp_, stampAfterStep_, stopwatchStart_, elapsed_, shift_, caughtUp_, movable_,
          epochBegun_);
    ReaderState::require((!written_ || until_) && (!roomFrom_ || held_));
}

} // namespace badput
