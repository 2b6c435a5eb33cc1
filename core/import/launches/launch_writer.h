#pragma once

#include "core/import/launches/log_clock.h"
#include "core/import/launches/open_launch.h"
#include "core/import/reading/reader_state.h"

#include <utility>

namespace badput {

/// Cuts what one log says, line by line, into launches. It knows no framework.
///
/// A launch begins at a banner that was seen before, at a resume that follows steps, at a step
/// number that goes back, and at a step that comes long after the job was killed. Ranks print
/// banners and steps late, so a cut is taken back if the next step carries on from before it.
class LaunchWriter {
public:
    LaunchWriter(SourceId source, RecordSink& sink, RecordCounts& counts, StepStyle style = {});

    void moveTo(std::int64_t line) { line_ = line; }
    SourceLine where() const { return {source_, line_}; }
    /// Whether a record has cited the line since this was last asked.
    bool takeCitation() { return std::exchange(cited_, false); }
    LogClock& clock() { return clock_; }
    RankPlaces& places() { return open_.places; }
    StepCounter& counter() { return open_.counter; }
    LaunchRecord& launch() { return open_.record; }
    RecordSink& sink() { return *sink_; }
    const StepStyle& style() const { return style_; }
    std::optional<Time> now() const { return open_.now(); }
    Time lastStepEnd() const { return open_.timer.stepsUntil().value_or(now().value_or(Time())); }
    /// The log is what a job printed, as opposed to a file of metrics.
    void markAsConsole() { console_ = true; }

    /// The timestamp of any line. `firstWords` marks a line that a launcher starts with.
    void recordTimestamp(Time time, bool firstWords = false);
    /// A time at which the job is known to have got further.
    void markProgress(Time time);
    /// A line that each launch prints as it starts, on one rank or on all.
    struct Banner {
        std::string_view kind{}; ///< Tells it from the log's other banners.
        std::optional<Time> time{};
        bool narrates = true;    ///< The log would go on to show the launch's steps.
        bool ofLauncher = false; ///< Of one that starts several ranks.
        bool comesOnce = false;  ///< No other rank prints it too.
    };
    static constexpr std::string_view inferredBanner = "first line";
    void markLaunchBanner(const Banner& banner);
    /// With `guessed`, the step counts only if the first step line agrees with it.
    void markResume(std::optional<StepNumber> step, std::optional<Time> time, bool guessed = false);
    /// A line that is no step line has "step 10/500". It counts if the steps have that total.
    void markStepReached(StepNumber step, StepNumber total);
    void beginTraining(std::optional<StepNumber> stepsBefore, std::optional<Time> time);
    void finish(Status status, std::optional<Time> time);
    /// A scheduler's record of the job whose output ends at this line, or else follows it.
    void addAllocation(LaunchRecord allocation, bool outputFollows);
    /// Words that usually mean that the job completed.
    void markUsualEnd(bool showsSteps);

    /// One that is a month from all before it waits for the next to bear it out.
    void add(const LoggedStep& step);
    void setLoss(Maybe<std::int64_t> loss) { open_.timer.setLoss(loss); }
    void setDataWait(Duration length) { open_.timer.setDataWait(length); }
    void add(const LoggedPause& pause);
    void addPhase(std::string name, TimeRange range, std::optional<StepNumber> step = {});
    /// A timer says for how long the pause that was just logged held the job up.
    void setPauseLength(PauseKind kind, Duration length);
    void add(LoggedFault fault);
    /// The faults so far happened before this time.
    void boundFaults(Time latest) { open_.faults.seeStamp(latest); }
    /// A value that the setting cannot take is passed over.
    void set(std::string_view key, std::string_view value);
    void set(std::string_view key, std::optional<double> value);
    std::optional<double> number(std::string_view key) const { return open_.settings.number(key); }
    void addArgument(std::string_view key, std::string_view value);
    void skip(std::string why) { skip(line_, std::move(why)); }

    /// Returns whether the log held anything. With `evenIfEmpty`, that it ran is enough.
    bool close(const Path& file, bool evenIfEmpty = false);

    void serialize(ReaderState& state);

private:
    StepTimer::Context timerContext() { return open_.timerContext(*sink_, style_, where()); }
    void cite();
    void skip(std::int64_t line, std::string why);
    void addStamp(Time time, bool firstWords = false);
    void beginLaunch(std::optional<Time> time);
    void store(OpenLaunch& launch);
    void dropUnconfirmedStep();
    void forgetLoneFirstStep();
    void addConfirmedStep(const LoggedStep& step);
    bool continuesEarlierLaunch(const LoggedStep& step) const;
    bool isCopy(const LoggedStep& step, StepNumber number) const;
    StepNumber stepsBeforeFirst(const LoggedStep& step, StepNumber number) const;
    void countStep(const LoggedStep& step, StepNumber number);
    void addRankStep(const LoggedStep& step);

    SourceId source_;
    RecordSink* sink_;
    RecordCounts* counts_;
    StepStyle style_;
    bool console_ = false;
    LogClock clock_;
    std::int64_t line_ = 1;
    bool cited_ = false;
    OpenLaunch open_;
    std::optional<OpenLaunch> earlier_; ///< Kept back, in case it turns out to be still running.
    std::size_t launchNumber_ = 0;
    std::optional<std::pair<LoggedStep, std::int64_t>> unconfirmedStep_; ///< With its line.
};

} // namespace badput
