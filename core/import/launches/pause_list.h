#pragma once

#include "core/model/observations.h"

namespace badput {

class ReaderState;

/// The saves, loads and evaluations of one launch.
///
/// All the lines about one kind of pause between two step lines, from whichever rank, are one
/// pause. It is open until the next step line. Most logs do not say how long it took, so it then
/// gets the time by which that interval was longer than its steps, and is marked as an estimate.
class PauseList {
public:
    /// Where the job was when a line came.
    struct Position {
        Time time; ///< The end of the last step or, before any, the latest timestamp.
        std::optional<StepNumber> step;
        SourceLine where;
    };
    /// The time between two step lines.
    struct Interval {
        TimeRange range;
        std::optional<Duration> ofSteps{}; ///< What its steps should have taken.
        Duration lastStep{};
        bool stepsMeasured = false; ///< The log timed the steps itself.
        bool endsEpoch = false;
        SourceLine where{};
    };

    /// Returns whether it is a new one.
    bool add(const LoggedPause& pause, const Position& at);
    /// For a source that gives the whole range.
    void addWhole(PhaseRecord record);
    /// A timer says for how long the latest of this kind held the job up.
    void setTimerLength(PauseKind kind, Duration length, Time notBefore);
    /// A load is a resume only if earlier launches had done some steps.
    void nameLoads(StepNumber stepsBefore);

    bool anyOpen() const { return closed_ < pauses_.size(); }
    bool empty() const { return pauses_.empty(); }
    /// The end of the last open one.
    std::optional<Time> end() const;
    /// Gives the open ones their lengths, and returns the time that they take of the interval.
    Duration fitInto(const Interval& interval);
    /// Moves the open ones that have no timestamp.
    void move(Duration distance);
    /// Those without a timestamp are from now on kept on the clock of the stored steps, which is
    /// `shift` behind.
    void close(Duration shift);

    /// The job completed, so its saves did.
    void completeSaves(std::optional<Time> time);
    /// A save whose end was not seen may be what failed.
    void interruptSave(const FaultRecord& fault);
    /// Call it last, with the launch's final times.
    std::vector<PhaseRecord> take(const LaunchRecord& launch);

    void serialize(ReaderState& state);

private:
    struct Pause {
        PhaseRecord record;
        bool stamped = false;
        bool beginKnown = false;
        bool endKnown = false;
        bool stepKnown = false;
        bool inBackground = false;
        bool endsSilently = false;
        bool hasTimer = false;      ///< The framework measured all of it.
        bool lastWasResult = false; ///< The line that gave `lastLength` ended an evaluation.
        std::int64_t lastLine = 0;
        Duration lastLength{};
        Duration earlierLengths{}; ///< Of the evaluation sets before the one that is running.

        void serialize(ReaderState& state);
    };

    std::span<Pause> open() { return std::span(pauses_).subspan(closed_); }
    Pause* find(const LoggedPause& pause, const Position& at);
    Pause& start(const LoggedPause& pause, const Position& at);
    static void setTimes(Pause& found, const LoggedPause& pause, Time notBefore);
    Pause* takerOfSpareTime(const Interval& interval);
    void lengthen(Pause& pause, Duration spare, const Interval& interval);

    std::vector<Pause> pauses_;
    std::size_t closed_ = 0;
};

} // namespace badput
