#include "core/analysis/ledger/ledger.h"

#include "core/analysis/history/phases.h"
#include "core/model/large_vectors.h"
#include "core/model/limits.h"

#include <utility>

namespace badput {
namespace {

class LedgerCutter {
public:
    explicit LedgerCutter(const History& history)
        : history_(&history), now_(history.window.begin) {}

    Ledger cut() {
        ledger_.window = history_->window;
        std::size_t parts = 0;
        for (const Attempt& attempt : history_->attempts) {
            parts += 2 * (attempt.steps.size() + attempt.phases.size());
        }
        reserveLarge(ledger_.intervals, parts);
        for (const Attempt& attempt : history_->attempts) {
            waitUntil(attempt.range.begin, attempt.submit, attempt.gapUnknown);
            attempt_ = &attempt;
            pieces_ = flattenPhases(attempt);
            history_->traceOnly ? cutCapture(attempt) : cutAttempt(attempt);
            pieces_.clear();
            ++index_;
        }
        cutAfterLastAttempt();
        return std::move(ledger_);
    }

private:
    void append(Time end, State state, std::int32_t incident, std::int32_t step = noIndex,
                std::int32_t phase = noIndex) {
        if (end > now_) {
            const bool inRun = index_ < std::ssize(history_->attempts);
            ledger_.intervals.push_back({{std::exchange(now_, end), end},
                                         state,
                                         inRun ? index_ : noIndex,
                                         step,
                                         phase,
                                         incident});
        }
    }

    /// Fills up to `end` with `state`, but for the phases on the way.
    void fill(Time end, State state, std::int32_t incident = noIndex, std::int32_t step = noIndex) {
        for (const PhasePiece& piece : piecesIn(pieces_, {now_, end})) {
            append(piece.range.begin, state, incident, step);
            State phaseState = attempt_->phases[static_cast<std::size_t>(piece.phase)].state;
            if (phaseState == State::Other && state == State::Startup) {
                phaseState = State::Startup;
            }
            const bool restarting =
                state == State::Startup &&
                (phaseState == State::Startup || phaseState == State::CheckpointLoad);
            append(std::min(piece.range.end, end), phaseState, restarting ? incident : noIndex,
                   noIndex, piece.phase);
        }
        append(end, state, incident, step);
    }

    void waitUntil(Time start, const JobRecord* submit, bool gapUnknown) {
        const bool between = index_ > 0 && !history_->traceOnly && !gapUnknown &&
                             !attempt_->gapUnknown && !attempt_->endUnknown;
        append(submit != nullptr ? std::min(submit->time, start) : start,
               between ? State::Down : State::Unknown, between ? unrecovered_ : noIndex);
        append(start, State::Queued, unrecovered_);
    }

    void cutCapture(const Attempt& capture) {
        for (std::int32_t index = 0; const Step& step : capture.steps) {
            append(step.range.begin, State::Training, noIndex);
            append(step.range.end, State::Training, noIndex, index++);
        }
        append(capture.range.end, State::Training, noIndex);
    }

    void cutAttempt(const Attempt& attempt) {
        const std::int32_t own = attempt.interrupted ? incidents_++ : noIndex;
        if (attempt.steps.empty()) {
            cutWithoutSteps(attempt, own != noIndex ? own : unrecovered_);
        } else {
            fill(attempt.steps.front().range.begin, State::Startup, unrecovered_);
            cutSteps(attempt, own);
            fill(attempt.lastProgress, State::Other);
            State ending = attempt.status == Status::Completed ? State::Shutdown : State::Unknown;
            ending = attempt.interrupted ? State::Stalled : ending;
            const bool unknown = isTailUnknown(attempt);
            fill(attempt.range.end, unknown ? State::Unknown : ending, unknown ? noIndex : own);
        }
        unrecovered_ = own;
    }

    /// Where the steps' times are estimates, the time that is left may have been anywhere among
    /// them. And a log that was not yet due to print again does not show that the job had stalled.
    static bool isTailUnknown(const Attempt& attempt) {
        const bool waited =
            std::ranges::count(attempt.unsurvivedFaults(), Role::Timeout, &Fault::role) > 0;
        const Step& last = attempt.steps.back();
        const bool notDue = attempt.interrupted && attempt.logsMeans && last.count > 1 &&
                            attempt.range.end - attempt.lastProgress < last.worked;
        return attempt.untimed || ((attempt.estimated() || notDue) && !waited);
    }

    void cutWithoutSteps(const Attempt& attempt, std::int32_t incident) {
        // So short a stall is only the room that keeps undated lines in order.
        const Time since = attempt.stuckSince();
        const Time stuck =
            attempt.range.end - since < shortestKnownLength ? attempt.range.end : since;
        if (attempt.range.length() < shortestKnownLength) {
            fill(attempt.range.end, State::Unknown);
        } else if (attempt.unlogged.empty()) {
            fill(stuck, State::Startup, incident);
        } else {
            fill(stuck, State::Unknown);
        }
        fill(attempt.range.end, State::Stalled, incident);
    }

    void cutSteps(const Attempt& attempt, std::int32_t own) {
        auto hole = attempt.unlogged.begin();
        for (std::int32_t index = 0; const Step& step : attempt.steps) {
            for (; hole != attempt.unlogged.end() && hole->end <= step.range.begin; ++hole) {
                fill(hole->end, State::Unknown);
            }
            fill(step.range.begin, State::Other);
            fill(step.range.end, step.kept ? State::Training : State::Rollback,
                 step.kept || step.redoneInAttempt ? noIndex : own, index++);
        }
    }

    /// The first submit that neither a start nor an end has answered.
    const JobRecord* waitingSubmit() const {
        const JobRecord* waiting = nullptr;
        const Time lastStart = attempt_ != nullptr ? attempt_->range.begin : Time::min();
        for (const JobRecord& job : history_->jobs) {
            if (job.event == JobEvent::Submit && job.time > lastStart && waiting == nullptr) {
                waiting = &job;
            }
        }
        return waiting;
    }

    void cutAfterLastAttempt() {
        const JobRecord* submit = waitingSubmit();
        const bool stillWaiting = submit != nullptr && !history_->silent() &&
                                  history_->jobs.back().event == JobEvent::Submit;
        const bool died = attempt_ != nullptr && attempt_->interrupted;
        const bool completed = attempt_ != nullptr && attempt_->status == Status::Completed;
        const State idle = died ? State::Down : State::Unknown;
        const Time end = history_->window.end;
        if (submit != nullptr && !history_->silent()) {
            append(submit->time, completed ? State::Down : idle, unrecovered_);
            append(end, State::Queued, unrecovered_);
        }
        append(end, idle, unrecovered_);
        if (stillWaiting || !(completed || history_->traceOnly)) {
            ledger_.afterwards = {{end, limits::latestTime},
                                  stillWaiting ? State::Queued : idle,
                                  noIndex,
                                  noIndex,
                                  noIndex,
                                  unrecovered_};
        }
    }

    const History* history_;
    Ledger ledger_;
    Time now_;
    const Attempt* attempt_ = nullptr;
    std::vector<PhasePiece> pieces_;
    std::int32_t index_ = 0;
    std::int32_t incidents_ = 0;
    std::int32_t unrecovered_ = noIndex; ///< The incident that the job has not yet recovered from.
};

} // namespace

Ledger cutLedger(const History& history) {
    return LedgerCutter(history).cut();
}

} // namespace badput
