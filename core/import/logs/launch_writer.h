#pragma once

#include "core/import/logs/log_clock.h"
#include "core/import/logs/rank_places.h"
#include "core/import/reader_state.h"
#include "core/model/record_sink.h"

#include <utility>

namespace badput {

/// A step as a log prints it: some have no time, and some no length.
struct LoggedStep {
    StepNumber number = 0;
    std::optional<Time> end{};
    std::optional<Duration> each{}; ///< The mean since the step logged before.
    StepRecord more{};              ///< Its loss, tokens, parts and rank.

    void carry(ReaderState& state) { state(number, end, each, more); }
};

/// Turns what one log says, line by line, into launches with their records.
class LaunchWriter {
public:
    LaunchWriter(SourceId source, RecordSink& sink, RecordCounts& counts);

    void moveTo(std::int64_t line) { line_ = line; }
    SourceLine where() const { return {source_, line_}; }
    /// Whether a record has cited the line since this was last asked.
    bool takeCitation() { return std::exchange(cited_, false); }
    LogClock& clock() { return clock_; }
    RankPlaces& places() { return open_.places; }
    LaunchRecord& launch() { return open_.record; }
    RecordSink& sink() { return *sink_; }
    /// The latest time so far.
    std::optional<Time> now() const { return open_.record.end; }
    Time lastStepEnd() const { return open_.stepsUntil.value_or(now().value_or(Time())); }

    /// The stamp of any line. One that is far from its neighbours waits for the next to bear it
    /// out.
    void notice(Time time, bool beginsLaunch = false);
    /// A time at which the job is known to have got further.
    void progress(Time time);
    /// A line that each launch prints as it starts, on one rank or on all.
    void announce();
    void beginTraining(std::optional<StepNumber> resumedFrom);
    void finish(Status status);

    /// One that is a month from all before it waits for the next to bear it out.
    void add(const LoggedStep& step);
    /// The result lasts until the next phase is added.
    PhaseRecord& addPhase(std::string name, TimeRange range, std::optional<StepNumber> step = {});
    /// The launch's latest of that name and, if one is given, step; or null.
    PhaseRecord* findPhase(std::string_view name, std::optional<StepNumber> step = {});
    /// `kind` tells it from other faults: a speaker's repeats of one kind are dropped.
    void addFault(std::string_view message, std::optional<Time> time, const Speaker& speaker,
                  std::string_view kind, bool endsLaunch);
    /// A value that the setting cannot take is passed over.
    void set(std::string_view key, std::string_view value);
    void set(std::string_view key, std::optional<double> value);
    std::optional<double> number(std::string_view key) const;
    void addArgument(std::string_view key, std::string_view value);
    void skip(std::string why) { skip(line_, std::move(why)); }

    /// Returns whether the log held anything.
    bool close(const Path& file);

    void carry(ReaderState& state);

private:
    struct HeardFault {
        FaultRecord record;
        Speaker speaker;
        std::string host; ///< What the speaker's view pointed to.

        void carry(ReaderState& state) {
            state(record, speaker.task, speaker.local, speaker.rank, host);
        }
    };
    /// Where the next launch would begin, if one is announced.
    struct Seam {
        std::int64_t line = 0;
        Time before;
        Time after;
        bool certain = false;

        void carry(ReaderState& state) { state(line, before, after, certain); }
    };
    struct OpenLaunch {
        LaunchRecord record;
        RankPlaces places;
        std::vector<HeardFault> faults;
        std::size_t bracketed = 0; ///< The faults before this one know the stamp after them.
        std::size_t survived = 0;
        std::map<std::string, Time> lastOfKind;
        std::vector<PhaseRecord> phases;
        std::map<std::string, SettingRecord, std::less<>> settings;
        std::map<std::string, ArgumentRecord, std::less<>> arguments;
        std::optional<Time> announced;
        std::optional<Time> stepsUntil;
        std::optional<StepNumber> stepsDone;
        std::optional<Seam> seam;
        std::size_t phasesPaid = 0; ///< Those before this one lie before the last step.
        std::map<Rank, std::pair<StepNumber, Time>> rankSteps;
        bool training = false;
        bool troubled = false; ///< A fault came after the last progress.
        bool ended = false;

        void carry(ReaderState& state);
    };

    void skip(std::int64_t line, std::string why);
    void advance(Time time);
    void beginLaunch();
    void store(OpenLaunch& launch);
    bool continuesEarlierLaunch(const LoggedStep& step) const;
    Duration lengthOf(const LoggedStep& step, std::int64_t count);
    void dropDoubtedStep();
    void forgetLoneFirstStep();
    void addTrustedStep(const LoggedStep& step);
    void addRankStep(const LoggedStep& step);
    void hold(StepNumber number, TimeRange range, StepRecord record);
    void releaseStep();

    SourceId source_;
    RecordSink* sink_;
    RecordCounts* counts_;
    LogClock clock_;
    std::int64_t line_ = 1;
    bool cited_ = false;
    OpenLaunch open_;
    std::optional<OpenLaunch> earlier_; ///< Kept back, in case it turns out to be still running.
    std::size_t launchNumber_ = 0;
    std::optional<Time> stray_;
    std::optional<std::pair<LoggedStep, std::int64_t>> doubted_; ///< With its line.
    std::optional<StepRecord> held_; ///< Another rank may yet print its loss.
};

} // namespace badput
