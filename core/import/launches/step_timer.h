#pragma once

#include "core/import/launches/pause_list.h"
#include "core/model/record_sink.h"

namespace badput {

/// Gives one launch's steps their times, and writes them.
///
/// A step ends at its timestamp, else where its stopwatch says, else where the lengths add up to.
/// The last two start at the latest timestamp before them, or at 0. Timestamps that come later can
/// show that this was too early or too long; the steps are stored by then, so the launch records
/// how to move them. A clock of whole seconds cannot time short steps, so its lines are merged
/// until they span enough seconds, and then written as a mean.
class StepTimer {
public:
    /// The rest of the launch.
    struct Context {
        PauseList& pauses;
        LaunchRecord& launch;
        RecordSink& sink;
        const StepStyle& style;
        std::optional<Time> latestStamp;
        SourceLine where;
    };

    /// The first step begins now. `exactly` says that the line which tells so has a timestamp.
    void begin(std::optional<Time> time, bool exactly);
    /// `number` is its number in the run, and is higher than any before. Returns false, and
    /// leaves it out, if it would end after the latest time that a record may hold.
    bool add(const LoggedStep& step, StepNumber number, bool beginsEpoch, const Context& context);
    /// The last step's line came again, as when a bar is redrawn.
    void repeat(const LoggedStep& step);
    void setLoss(Maybe<std::int64_t> loss);
    void setDataWait(Duration length);
    /// Gives steps that count from 0 their date.
    void seeStamp(Time stamp, PauseList& pauses);
    /// Ends the merging of lines, because something else has happened.
    void flush(const Context& context);
    /// `stampAfter` is the launch's last timestamp, if that came after its last step.
    void finish(const Context& context, std::optional<Time> stampAfter);

    /// The end of the last step, or the start of training.
    std::optional<Time> stepsUntil() const { return merged_ ? merged_->end : until_; }
    /// The latest time that the step lines show.
    std::optional<Time> now() const;
    std::optional<Duration> pace() const;
    bool hasTimestamps() const { return timing_ == StepTiming::Timestamps; }
    Duration elapsed() const { return elapsed_; }
    /// How far the stored steps lie before the times that this class gives.
    Duration shift() const { return shift_; }

    void serialize(ReaderState& state);

private:
    /// A step line with its time.
    struct Timed {
        StepNumber number = 0;
        Time end;
        std::optional<Duration> each;
        StepRecord more;
        bool exact = false; ///< `each` is the mean since the line before.
        bool wholeSeconds = false;
        bool beginsEpoch = false;

        void serialize(ReaderState& state);
    };

    std::optional<Duration> lengthOf(const LoggedStep& step, std::int64_t count,
                                     const StepStyle& style) const;
    Time readStopwatch(Duration elapsed, const Timed& timed, StepNumber printed,
                       const Context& context);
    void timeByStopwatch(const LoggedStep& step, std::int64_t count, Timed& timed,
                         const Context& context);
    std::optional<Time> addUp(Timed& timed, const Context& context);
    void catchUp(Timed& timed, const Context& context);
    void move(Duration distance, PauseList& pauses);
    bool mergesWith(const Timed& timed, std::int64_t count) const;
    std::optional<Duration> expectedEach(const Timed& timed, const StepStyle& style) const;
    void write(Timed timed, const Context& context);
    void writeFirst(const Timed& timed, const Context& context);
    void measureFirst(Duration each, const Context& context);
    void hold(const Timed& timed, Duration length, const Context& context);
    void release(const Context& context);

    StepTiming timing_ = StepTiming::None;
    std::optional<StepNumber> lastNumber_;
    std::optional<StepNumber> written_; ///< The number of the last step that was written.
    std::optional<Time> until_;         ///< Its end.
    std::optional<Timed> merged_;       ///< The last of the lines that are being merged.
    std::optional<StepRecord> held_;    ///< Written, but a later line may yet give its loss.
    std::vector<Duration> recent_;      ///< The lengths of the last few steps.
    std::vector<Duration> printed_;     ///< Likewise, of the single steps that lines time.
    /// Set while `held_` is a first step of unknown length: the earliest that it can have begun.
    std::optional<Time> roomFrom_;
    std::optional<Time> firstStamp_;
    std::optional<Time> stampAfterStep_; ///< The first since the last step line.
    std::optional<Time> stopwatchStart_;
    Duration elapsed_{};
    Duration shift_{};
    Duration caughtUp_{};     ///< How much later a timestamp put the last step.
    bool epochBegun_ = false; ///< At a line that had no time.
    bool movable_ = true;     ///< No timestamp ties the steps down yet.
};

} // namespace badput
