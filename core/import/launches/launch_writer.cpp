#include "core/import/launches/launch_writer.h"

#include "core/model/limits.h"

namespace badput {
namespace {

using namespace std::chrono_literals;

/// The ranks of one launch print their banners within this time.
constexpr Duration longestStartOfLaunch = 5min;
/// No job restarts this quickly, so a step line this soon after the last is another rank's.
constexpr Duration quickestRestart = 2s;
/// A job that is told to stop may go on for this long: Slurm waits 30 s by default.
constexpr Duration longestGrace = 3min;
constexpr const char* farTime =
    "its time is far from the rest of the run, so the step is left out; correct it if it belongs";

bool farApart(Time a, Time b) {
    return std::chrono::abs(a - b) > std::chrono::days(30);
}

/// Whether a step ended about when the launch would have got to it.
bool keepsPace(const OpenLaunch& launch, const LoggedStep& step, StepNumber number,
               Duration slack) {
    const auto until = launch.timer.stepsUntil();
    if (!step.end || !until) {
        return true;
    }
    const LaunchRecord& record = launch.record;
    const double pace = toSeconds(*until - launch.stamps.begin().value_or(*until)) /
                        static_cast<double>(record.lastStep - record.firstStep + 1);
    return toSeconds(*step.end - *until - slack) <
           2 * pace * static_cast<double>(number - record.lastStep);
}

} // namespace

LaunchWriter::LaunchWriter(SourceId source, RecordSink& sink, RecordCounts& counts, StepStyle style)
    : source_(source), sink_(&sink), counts_(&counts), style_(style) {
    open_.record.where = {source, 1};
}

void LaunchWriter::cite() {
    cited_ = true;
    ++counts_->records;
}

void LaunchWriter::addStamp(Time time, bool firstWords) {
    // A job that restarts inside its process prints the time at which that process began.
    if (earlier_ && time < earlier_->record.lastProgress &&
        open_.stamps.begin() >= earlier_->record.lastProgress) {
        return;
    }
    // Ranks print out of order, and only a later timestamp says anything about an earlier line.
    if (time + 1s >= open_.stamps.end()) {
        open_.faults.seeStamp(time);
    }
    open_.stamps.add(time, line_, firstWords);
    open_.timer.seeStamp(time, open_.pauses);
}

void LaunchWriter::recordTimestamp(Time time, bool firstWords) {
    if (!firstWords && open_.faults.empty() && open_.timer.hasTimestamps() &&
        open_.stamps.isLatest(time)) {
        return;
    }
    const bool nothingHappenedYet =
        !open_.record.lastProgress && open_.record.steps == 0 && open_.faults.empty();
    if (!open_.stamps.accepts(time, now(), nothingHappenedYet)) {
        return;
    }
    const bool longAfterKill = open_.killed && open_.record.kind == LaunchKind::Errors &&
                               time - open_.stamps.end().value_or(time) > longestGrace;
    // Without a timestamp of its own, a launch would take the next one's for its end.
    if (longAfterKill || (firstWords && !open_.stamps.end() && open_.faultSinceProgress)) {
        beginLaunch(time);
    }
    addStamp(time, firstWords);
}

void LaunchWriter::markProgress(Time time) {
    addStamp(time);
    open_.stamps.forgetBoundary();
    open_.record.kind = LaunchKind::WithProgress;
    open_.record.lastProgress = std::max(open_.record.lastProgress.value_or(time), time);
    open_.faultSinceProgress = open_.killed = false;
}

void LaunchWriter::markLaunchBanner(const Banner& banner) {
    const auto seen = open_.banners.find(banner.kind);
    const bool again = seen != open_.banners.end();
    const Duration since = again && now() ? *now() - seen->second : Duration();
    const bool failedSince =
        again && open_.faultSinceProgress && (!banner.time || since > quickestRestart);
    const bool longAgo = since > longestStartOfLaunch && (banner.time || open_.record.lastProgress);
    // What a rank had buffered comes out when it fails, long after it was printed.
    const bool mayBeLate = open_.hasLauncher && !banner.ofLauncher && !banner.time;
    // A logger with two handlers prints each line twice.
    const bool repeated = again && banner.comesOnce && (!banner.time || since > quickestRestart);
    if (open_.killed || repeated || (!mayBeLate && (open_.training || failedSince || longAgo))) {
        beginLaunch(banner.time);
    }
    if (open_.banners.try_emplace(std::string(banner.kind), now().value_or(limits::latestTime))
            .second) {
        open_.stamps.forgetBoundary();
        open_.faultSinceProgress = false;
    }
    open_.hasLauncher |= banner.ofLauncher;
    open_.announced |= banner.time && !banner.ofLauncher;
    open_.startIsCertain |= banner.comesOnce && banner.time;
    open_.record.showsStart = true;
    open_.record.kind = banner.narrates ? LaunchKind::WithProgress : open_.record.kind;
}

void LaunchWriter::markResume(std::optional<StepNumber> step, std::optional<Time> time,
                              bool guessed) {
    if (open_.record.steps > 0 || open_.killed) {
        beginLaunch(time);
    }
    open_.resumed = open_.record.showsStart = true;
    open_.record.stepsBefore = step ? step : open_.record.stepsBefore;
    open_.resumeIsGuessed = step ? guessed : open_.resumeIsGuessed;
    add(LoggedPause{PauseKind::Load, PauseStage::Ends, time, {}, guessed ? std::nullopt : step});
    if (step && !guessed) {
        open_.pauses.nameLoads(*step);
    }
}

void LaunchWriter::markStepReached(StepNumber step, StepNumber total) {
    if (open_.counter.runsUpTo(total) && step <= total) {
        open_.highestNamed = std::max(open_.highestNamed, step - (style_.fromZero ? 1 : 0));
    }
}

void LaunchWriter::markUsualEnd(bool showsSteps) {
    // A log without steps may be the other half of one that has them.
    open_.seemsFinished = open_.record.steps > 0 || !showsSteps;
    if (!showsSteps) {
        open_.record.endLine = line_;
        cite();
    }
}

void LaunchWriter::beginLaunch(std::optional<Time> time) {
    dropUnconfirmedStep();
    open_.timer.flush(timerContext());
    if (earlier_) {
        store(*earlier_);
    }
    earlier_ = std::exchange(open_, {});
    ++launchNumber_;
    open_.record.where = where();
    open_.record.showsStart = true;
    open_.stamps = earlier_->stamps.cut(open_.record.where.line);
    earlier_->record.lastLine = open_.record.where.line - 1;
    for (const auto stamp : {open_.stamps.begin(), time}) {
        if (stamp) {
            addStamp(*stamp);
        }
    }
    cited_ = true;
}

void LaunchWriter::addAllocation(LaunchRecord allocation, bool outputFollows) {
    if (!allocation.begin || !allocation.end || allocation.end < allocation.begin) {
        return;
    }
    allocation.lastLine = line_;
    open_.record.jobId = outputFollows ? open_.record.jobId : allocation.jobId;
    open_.stamps.forgetBoundary();
    ++line_;
    beginLaunch({});
    --line_;
    // Nothing after the record can carry on the launch before it.
    earlier_->record.lastLine = allocation.where.line - 1;
    if (earlier_->record.where < allocation.where) {
        store(*earlier_);
    }
    earlier_.reset();
    open_.record.showsStart = false;
    open_.record.jobId = outputFollows ? allocation.jobId : "";
    sink_->facts().launches.push_back(std::move(allocation));
    ++counts_->records;
}

void LaunchWriter::beginTraining(std::optional<StepNumber> stepsBefore, std::optional<Time> time) {
    if (time) {
        markProgress(*time);
    }
    if (open_.record.steps > 0) {
        return;
    }
    open_.training = true;
    open_.record.kind = LaunchKind::WithProgress;
    open_.record.showsStart = true;
    if (stepsBefore) {
        open_.record.stepsBefore = stepsBefore;
        open_.pauses.nameLoads(*stepsBefore);
    }
    open_.timer.begin(time ? time : std::max(open_.stamps.end(), open_.pauses.end()),
                      time.has_value());
}

void LaunchWriter::finish(Status status, std::optional<Time> time) {
    open_.timer.flush(timerContext());
    if (time && open_.record.kind == LaunchKind::WithProgress) {
        markProgress(*time);
    }
    if (status == Status::Completed) {
        open_.pauses.completeSaves(time);
    }
    open_.record.status = std::max(open_.record.status, status);
    open_.record.endLine = line_;
    cite();
}

void LaunchWriter::add(const LoggedStep& step) {
    if (unconfirmedStep_ && step.end && !farApart(*unconfirmedStep_->first.end, *step.end)) {
        const auto [confirmed, line] = *std::exchange(unconfirmedStep_, {});
        forgetLoneFirstStep();
        const std::int64_t current = std::exchange(line_, line);
        addConfirmedStep(confirmed);
        line_ = current;
    }
    dropUnconfirmedStep();
    if (step.end && now() && isWallClock(*now()) && farApart(*now(), *step.end)) {
        unconfirmedStep_ = {step, line_};
        cited_ = true;
    } else {
        addConfirmedStep(step);
    }
}

void LaunchWriter::dropUnconfirmedStep() {
    if (const auto step = std::exchange(unconfirmedStep_, {})) {
        skip(step->second, farTime);
    }
}

/// Two steps that agree outweigh a single one before them.
void LaunchWriter::forgetLoneFirstStep() {
    LaunchRecord& record = open_.record;
    if (record.steps > 1 || !open_.pauses.empty() || !open_.faults.empty()) {
        return;
    }
    open_.timer = {};
    if (record.steps > 0) {
        --counts_->records;
        skip(open_.lastStepLine, farTime);
    }
    record.steps = 0;
    record.lastProgress.reset();
    record.stepsBefore.reset();
    open_.stamps = {};
    open_.counter = {};
    open_.rankSteps.clear();
}

/// A rank may print its banner late, and a second launch may start and die in the same file while
/// the first carries on.
bool LaunchWriter::continuesEarlierLaunch(const LoggedStep& step) const {
    if (!earlier_ || open_.record.steps > 0 || earlier_->record.steps == 0 ||
        open_.startIsCertain || (open_.training && step.end) || (open_.resumed && !step.end)) {
        return false;
    }
    const StepCounter::Counted counted = earlier_->counter.count(step, style_);
    if (counted.number <= earlier_->record.lastStep) {
        return style_.copies && !step.end && !earlier_->faultSinceProgress && open_.faults.empty();
    }
    const bool stopwatchReset = step.elapsed && *step.elapsed < earlier_->timer.elapsed();
    return step.end ? keepsPace(*earlier_, step, counted.number, 1s)
                    : !earlier_->faultSinceProgress && !stopwatchReset &&
                          (!counted.beginsEpoch || step.epoch);
}

/// For a step that is no later than the last.
bool LaunchWriter::isCopy(const LoggedStep& step, StepNumber number) const {
    if (number == open_.record.lastStep) {
        return true;
    }
    if (step.end) {
        return *step.end <= open_.timer.stepsUntil().value_or(Time()) +
                                (console_ ? quickestRestart : Duration());
    }
    // Other ranks' bars come out of their buffers at exit. A new training would be announced again.
    if (style_.bar && open_.record.status == Status::Completed && open_.announced) {
        return true;
    }
    if (step.elapsed && open_.timer.elapsed() > 4 * quickestRestart &&
        std::chrono::abs(*step.elapsed - open_.timer.elapsed()) <= 2 * quickestRestart) {
        return true;
    }
    return style_.copies && !open_.faultSinceProgress;
}

StepNumber LaunchWriter::stepsBeforeFirst(const LoggedStep& step, StepNumber number) const {
    const StepNumber start = style_.fromZero || step.number == 0 ? -1 : 0;
    if (const auto said = open_.record.stepsBefore;
        said && (*said > 0 || open_.training) &&
        (!open_.resumeIsGuessed || std::abs(number - *said) <= 2 * style_.stride)) {
        if (open_.resumeIsGuessed) {
            return std::min(*said, number - 1);
        }
        return std::min(*said > 0 ? *said + start : start, number - 1);
    }
    // The first line of an epoch, or of the run, stands for all the steps before it there.
    if (step.number <= style_.stride + style_.stride / 2) {
        return number - step.number + start;
    }
    return number - (style_.bar ? 1 : style_.stride);
}

void LaunchWriter::countStep(const LoggedStep& step, StepNumber number) {
    LaunchRecord& record = open_.record;
    record.firstStep = record.steps++ == 0 ? number : std::min(record.firstStep, number);
    record.lastStep = record.steps == 1 ? number : std::max(record.lastStep, number);
    record.kind = LaunchKind::WithProgress;
    record.status = record.status == Status::Completed ? Status::Unknown : record.status;
    ++counts_->records;
    open_.firstStepLine = record.steps == 1 ? line_ : open_.firstStepLine;
    open_.lastStepLine = line_;
    open_.training = true;
    open_.faultSinceProgress = open_.killed = open_.seemsFinished = false;
    if (open_.settings.addFigures(step)) {
        sink_->facts().memoryPeaks.push_back({where(), step.memoryGib.value_or(0)});
    }
    if (step.end) {
        markProgress(*step.end);
    }
    open_.stamps.forgetBoundary();
    open_.faults.seeStep(step.end.has_value());
}

void LaunchWriter::addConfirmedStep(const LoggedStep& step) {
    if (step.more.rank) {
        addRankStep(step);
        return;
    }
    if (style_.bar && step.number == 0) {
        open_.counter.markEmptyBar();
        if (!open_.training) {
            beginTraining({}, step.end);
        }
        return;
    }
    if (open_.counter.isOfOtherLoop(step, style_)) {
        return;
    }
    if (continuesEarlierLaunch(step)) {
        open_ = *std::exchange(earlier_, std::nullopt);
    }
    LaunchRecord& record = open_.record;
    StepCounter::Counted counted = open_.counter.count(step, style_);
    const bool goesBack = record.steps > 0 && counted.number <= record.lastStep;
    if (goesBack && isCopy(step, counted.number)) {
        if (counted.number == record.lastStep) {
            open_.timer.repeat(step);
        }
        return;
    }
    const bool restartsEpoch = counted.beginsEpoch && !step.epoch && open_.faultSinceProgress &&
                               (open_.killed || style_.scope == CounterScope::Stage);
    const bool afterKill =
        open_.killed && (record.steps > 0 ? !keepsPace(open_, step, counted.number, longestGrace)
                                          : !open_.training && !step.end);
    if (goesBack || restartsEpoch || afterKill) {
        beginLaunch(step.end);
        counted = open_.counter.count(step, style_);
    }
    if (record.steps == 0) {
        if (counted.number == record.stepsBefore && !step.each && !style_.fromZero) {
            return; // It shows the state that training starts from.
        }
        record.stepsBefore = stepsBeforeFirst(step, counted.number);
        open_.pauses.nameLoads(*record.stepsBefore + (style_.fromZero ? 1 : 0));
    }
    if (!open_.timer.add(step, counted.number, counted.beginsEpoch, timerContext())) {
        skip("the step ends after the year 2100; check the unit of its length");
        return;
    }
    if (open_.pauses.anyOpen()) {
        open_.pauses.close(open_.timer.shift());
    }
    open_.counter.accept(step, counted);
    countStep(step, counted.number);
}

/// Each rank's lines are timed apart from the others', and stored as they come.
void LaunchWriter::addRankStep(const LoggedStep& step) {
    auto previous = open_.rankSteps.find(*step.more.rank);
    if (previous != open_.rankSteps.end() && step.number <= previous->second.first) {
        if (step.number == previous->second.first) {
            return;
        }
        beginLaunch(step.end);
        previous = open_.rankSteps.end();
    }
    const bool follows = previous != open_.rankSteps.end();
    const std::int64_t count = follows ? step.number - previous->second.first : 1;
    const Time from = follows ? previous->second.second : open_.stamps.begin().value_or(Time());
    const Duration passed = step.each.value_or(Duration()) * std::min<std::int64_t>(count, 1000);
    const Time end = step.end.value_or(
        std::min(limits::latestTime, step.elapsed ? Time(*step.elapsed) : from + passed));
    const Duration length =
        step.each.value_or(follows ? std::max(end - from, Duration()) / count : Duration());
    open_.rankSteps[*step.more.rank] = {step.number, end};
    LaunchRecord& record = open_.record;
    record.perRank = true;
    if (!step.each && !follows) {
        return;
    }
    StepRecord stored = step.more;
    stored.step = step.number;
    stored.start = end - length;
    stored.duration = length;
    stored.source = source_;
    stored.line = line_;
    sink_->add(stored);
    const TimeRange range{stored.start, end};
    record.stepsStored = record.stepsPlaced =
        record.steps == 0 ? range : range.unitedWith(record.stepsStored);
    record.timing = step.end ? StepTiming::Timestamps : StepTiming::Lengths;
    record.stepsBefore = std::min(record.stepsBefore.value_or(step.number), step.number - count);
    countStep(step, step.number);
}

void LaunchWriter::add(const LoggedPause& pause) {
    open_.timer.flush(timerContext());
    const Time before = std::max(open_.timer.stepsUntil(),
                                 open_.record.steps > 0 ? std::nullopt : open_.stamps.end())
                            .value_or(open_.stamps.end().value_or(Time()));
    // Steps without timestamps may have been placed late, and a pause must not cover them.
    LoggedPause placed = pause;
    if (open_.record.steps > 0 && !open_.timer.hasTimestamps() && pause.time &&
        *pause.time + 1s < before) {
        placed.time.reset();
    }
    if (open_.pauses.add(placed, {before, open_.counter.stepsDone(style_), where()})) {
        cite();
    }
    open_.record.showsSaves |= pause.kind == PauseKind::Save;
    if (pause.time && open_.record.kind == LaunchKind::WithProgress && !open_.killed) {
        markProgress(*pause.time);
    }
}

void LaunchWriter::addPhase(std::string name, TimeRange range, std::optional<StepNumber> step) {
    open_.timer.flush(timerContext());
    cite();
    markProgress(range.end);
    open_.pauses.addWhole({range, std::move(name), step, {}, true, {}, where()});
}

void LaunchWriter::setPauseLength(PauseKind kind, Duration length) {
    open_.pauses.setTimerLength(kind, length, lastStepEnd());
}

void LaunchWriter::add(LoggedFault fault) {
    fault.caught |= open_.faults.oftenSurvived(fault.exception);
    if (fault.time) {
        addStamp(*fault.time);
    }
    const bool counts = !fault.caught && fault.part != ReportPart::Warning;
    if (counts) {
        open_.faultSinceProgress = true;
        open_.killed |= fault.endsLaunch;
        open_.stamps.forgetBoundary();
    }
    const auto before = now() && hasDate(*now()) ? open_.stamps.end() : std::nullopt;
    if (const FaultRecord* record = open_.faults.add(fault, before, where())) {
        if (counts) {
            open_.pauses.interruptSave(*record);
        }
        cited_ = open_.faults.citesLast();
        ++counts_->records;
    }
}

void LaunchWriter::set(std::string_view key, std::string_view value) {
    if (open_.settings.set(key, value, where())) {
        cite();
        if (key == "gpus") {
            open_.places.setWorldSize(number(key).value_or(0));
        }
    }
}

void LaunchWriter::set(std::string_view key, std::optional<double> value) {
    if (value) {
        set(key, std::string_view(settingText(*value)));
    }
}

void LaunchWriter::addArgument(std::string_view key, std::string_view value) {
    open_.settings.addArgument(key, value, where());
}

void LaunchWriter::skip(std::int64_t line, std::string why) {
    ++counts_->skipped;
    sink_->add(Problem{{source_, line}, std::move(why)});
    cited_ = cited_ || counts_->skipped <= 20;
}

void LaunchWriter::store(OpenLaunch& launch) {
    launch.record.console = console_;
    launch.store(*sink_, style_);
}

bool LaunchWriter::close(const Path& file, bool evenIfEmpty) {
    dropUnconfirmedStep();
    if (counts_->records == 0 && !(open_.stamps.begin() && open_.places.anyLabel()) &&
        (open_.banners.empty() || open_.banners.contains(inferredBanner))) {
        if (!evenIfEmpty) {
            return false;
        }
        open_.record.kind = LaunchKind::Silent;
    }
    // What a rank had buffered comes out when it exits, banner and all.
    if (earlier_ && open_.record.steps == 0 && open_.faults.empty() && !open_.resumed &&
        (open_.stamps.end() <= earlier_->now() || earlier_->record.status == Status::Completed)) {
        open_ = *std::exchange(earlier_, std::nullopt);
    }
    if (earlier_) {
        store(*earlier_);
    }
    open_.record.lastLine = std::numeric_limits<std::int64_t>::max();
    store(open_);
    counts_->records += static_cast<std::int64_t>(launchNumber_) + 1;
    clock_.finish(source_, file, sink_->facts(), *counts_);
    return true;
}

void LaunchWriter::serialize(ReaderState& state) {
    state(style_, clock_, line_, cited_, open_, earlier_, launchNumber_, unconfirmedStep_);
}

} // namespace badput
