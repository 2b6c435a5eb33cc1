#pragma once

#include "core/analysis/assembly/assembly.h"
#include "core/analysis/causes/weighing.h"
#include "core/analysis/configuration/rank_map.h"
#include "core/analysis/configuration/run_settings.h"
#include "core/model/state.h"

#include <span>

/// What happened in a run, whatever window is later asked about. docs/definitions.md has the rules.
namespace badput {

/// The same phase as all the ranks that reported it saw it.
struct Phase {
    TimeRange range;
    std::string name;
    State state = State::Other;
    std::optional<StepNumber> step;
    bool ok = true; ///< For a save, also false if it was not durable before its attempt ended.
    std::optional<Time> durableAt;
    SourceLine where;
    bool estimated = false; ///< Its length is what the steps around it leave.
};

/// Steps on the ledger: one, or several where the log skips some.
struct Step {
    const JobStep* logged = nullptr; ///< The last of them, or the next that was logged.
    StepNumber last = 0;
    std::int64_t count = 1;
    TimeRange range;
    Duration worked{};     ///< The range less the phases inside it.
    bool averaged = false; ///< Their lengths are a mean, not measured one by one.
    bool kept = true;
    bool redoneInAttempt = false;
    std::size_t position = 0; ///< Among the steps of all attempts, which are in order of time.

    StepNumber first() const { return last - count + 1; }
    Duration each() const { return worked / count; }
};

/// Steps that a log counts, but gives no time for.
struct UntimedSteps {
    StepNumber first = 0;
    StepNumber last = 0;
    std::int64_t kept = 0;
};

struct Attempt {
    TimeRange range;
    Status status = Status::Unknown;
    const JobRecord* submit = nullptr;
    const JobRecord* start = nullptr;
    const JobRecord* end = nullptr;
    std::span<const JobStep> logged;
    std::vector<Phase> phases;
    std::span<const Fault> faults;
    std::vector<const StackRecord*>
        stacks; ///< Each rank's latest since the last progress, by rank.
    std::vector<Rank>
        vanished; ///< The few ranks that logged their start but no end, where the rest did.

    std::vector<Step> steps;           ///< The finished ones.
    const JobStep* inFlight = nullptr; ///< A last step that only some ranks finished.
    std::vector<TimeRange> unlogged;   ///< Where its step log is missing.
    Weighing weighing;
    const Fault* cause = nullptr; ///< The fault that ended it; none for a hang.
    bool fellSilent = false;      ///< It made no progress for far longer than usual before its end.
    Time lastProgress;            ///< The end of its last step or phase, else its start.
    bool interrupted = false;     ///< It is an incident.
    Duration medianStep{};
    StepTiming timing = StepTiming::Timestamps;
    std::optional<StepNumber> stepsBefore; ///< As its log says.
    std::optional<UntimedSteps> untimed; ///< All its steps, or those after the last that is timed.
    bool gapUnknown = false;             ///< It has no date, so the time around it is not known.
    bool endUnknown = false;             ///< It may have run for long after the end of its range.
    std::optional<Time> hangStart;       ///< As the ranks that timed out tell it.
    bool logsMeans = false;              ///< A step's record holds the mean since the one before.

    /// Whether the times of its steps are estimates.
    bool estimated() const {
        return timing == StepTiming::Stopwatch || timing == StepTiming::Lengths;
    }
    std::optional<StepNumber> firstStep() const;
    std::optional<StepNumber> lastStep() const;
    /// The faults after which no step started and finished.
    std::span<const Fault> unsurvivedFaults() const;
    /// Its last progress or, where its whole step log is missing, the latest that this can have
    /// been.
    Time progressedUntil() const;
    /// Where it has no steps: the time of its cause or the start of its hang, or else its end.
    Time stuckSince() const;
};

/// Logs without any time get less than this, which only keeps their lines in order.
constexpr Duration shortestKnownLength = std::chrono::milliseconds(10);

/// Points into the records that it was built from, and into itself: it can move but not be copied.
struct History {
    History(RunSettings runSettings, RankMap rankMap)
        : settings(std::move(runSettings)), ranks(std::move(rankMap)) {}
    History(History&&) = default;
    History& operator=(History&&) = default;
    History(const History&) = delete;
    History& operator=(const History&) = delete;
    ~History() = default;

    RunSettings settings;
    RankMap ranks;
    const TraceResults* traces = nullptr;
    const Assembly* assembly = nullptr;
    std::shared_ptr<const SignatureTable> signatures = SignatureTable::current();
    bool traceOnly = false;
    bool showsSaves = true; ///< The sources would show a save if there had been one.
    std::vector<JobRecord> jobs;
    std::vector<Fault> faults;
    std::vector<Attempt> attempts;
    TimeRange window;
    std::size_t stepCount = 0; ///< Of all attempts' `steps`.

    /// Whether the log just stops: the job may be running still, or may have died.
    bool silent() const;
};

/// `assembly` and `derived` must outlive the result. Throws `NothingToShow` if no record says when
/// the job ran.
History buildHistory(const Assembly& assembly, const Derived& derived, bool traceOnly,
                     const UserSettings& user, const UserSettings& defaults);

/// A step's model FLOPs over what all GPUs could do in its time.
std::optional<Share> mfuOf(const History& history, const Step& step);

/// Visits the steps that overlap `window`, in order, each with its attempt.
template <class Visit>
void forEachStep(const History& history, TimeRange window, Visit visit) {
    for (const Attempt& attempt : history.attempts) {
        auto step = std::ranges::partition_point(
            attempt.steps, [&](const Step& s) { return s.range.end < window.begin; });
        for (; step != attempt.steps.end() && step->range.begin <= window.end; ++step) {
            if (step->range.overlaps(window) || step->range.empty()) {
                visit(attempt, *step);
            }
        }
    }
}

} // namespace badput
