#pragma once

#include "core/analysis/goodput/caveat.h"
#include "core/analysis/goodput/profile_split.h"
#include "core/analysis/goodput/step_verdict.h"
#include "core/analysis/incidents/story.h"
#include <mutex>

/// Everything that is said about one window of a run. Commands and the window show this and
/// compute nothing themselves. Unknown values are empty, never zero. `core/words` puts it in words.
namespace badput {

struct Goodput {
    std::optional<Share> infra;
    std::optional<Share> framework;
    std::optional<Share> model;
    std::optional<Share> time;
    std::optional<Share> total;
    std::optional<Share> scheduling; ///< Google's; its program goodput is `model`.
    std::optional<Share> runtime;    ///< Google's.
    std::optional<Share> ettr;       ///< Meta's.
};

/// The four parts of the time that the sources cover. They add up to 1.
struct TimeShares {
    Share kept = 0;
    Share failures = 0;
    Share checkpoints = 0;
    Share other = 0;
};

/// Whether GPUs are paid for only while a job holds them, or all the time.
enum class Billing : std::uint8_t { Allocation, Reservation };
template <>
struct Names<Billing> {
    static constexpr std::array values{"allocation", "reservation"};
};

/// The part of the window that the user pays for. Text and charts lead with it.
struct Paid {
    Billing billing = Billing::Allocation;
    Amount covered;
    Amount uncovered;
    Amount notTraining; ///< Of `covered`, like the goodput and the shares.
    Duration delay{};   ///< Queued and down time that costs nothing.
    Goodput goodput;
    std::optional<TimeShares> shares;
    /// The lowest and highest that each figure could be, if the uncovered time is enough to matter.
    std::optional<std::pair<Goodput, Goodput>> bounds;

    Amount all() const { return covered + uncovered; }
    bool charges(State state) const {
        return billing == Billing::Reservation || (state != State::Queued && state != State::Down);
    }
    bool charges(LossId id) const {
        const State* state = std::get_if<State>(&describe(id).holds);
        return state == nullptr || charges(*state);
    }
    /// An amount that costs nothing keeps only its time.
    template <class StateOrLoss>
    Amount partOf(StateOrLoss kind, const Amount& amount) const {
        return charges(kind) ? amount : Amount{amount.time};
    }
    Share shareOf(const Amount& amount) const {
        return covered.weight > 0 ? amount.weight / covered.weight : 0;
    }
};

/// Each is a share of what the one before left.
struct Overheads {
    std::optional<Share>
        mfu; ///< What they multiply: MFU, but for the slowdown by background saves.
    std::optional<Share> failure;
    std::optional<Share> checkpoint;
    std::optional<Share> other;
};

struct StepCounts {
    std::optional<StepNumber> first;
    std::optional<StepNumber> last;
    std::int64_t kept = 0;
    std::int64_t discarded = 0;
    std::int64_t averaged = 0; ///< Of these, the ones that were not logged one by one.
    std::optional<Duration> median;
    std::optional<StepNumber> total;       ///< As planned.
    CounterUnit unit = CounterUnit::Steps; ///< Some logs count nothing finer than epochs.
    bool seen = true; ///< Otherwise the job may have trained in logs that could not be read.
    bool discardedKnown = true; ///< It is not if the run died and its saves are not visible.
};

/// What the framework says of itself, in the last attempt that says it.
struct LoggedFigures {
    std::optional<double> tflopsPerGpu;
    std::optional<Share> mfu;
    std::optional<double> peakMemoryGib;
    std::optional<Share> impliedMfu; ///< Its TFLOP/s over the peak.
};

/// Of kept steps: over the whole window, and over the time spent in those steps.
struct Throughput {
    std::optional<double> tokens;
    std::optional<double> perSecond;
    std::optional<double> perGpuSecond;
    std::optional<double> trainingPerSecond;
    std::optional<double> trainingPerGpuSecond;
    std::optional<double> tflopsPerGpu; ///< In the median step, as logged or else as counted.
};

struct Reliability {
    std::int64_t interruptions = 0;
    std::int64_t failures = 0; ///< The interruptions that were not planned.
    std::int64_t randomFailures = 0;
    std::optional<Duration> meanTimeToRandomFailure;
    std::optional<Duration> meanTimeToFailure;
    std::optional<Duration> meanTimeToRecovery;
};

struct AttemptReport {
    std::size_t index = 0; ///< Among all of the run.
    TimeRange range;
    Status status = Status::Unknown;
    std::string jobId;
};

struct IncidentReport {
    std::size_t index = 0; ///< Among all of the run.
    const Incident* incident = nullptr;
    Amount lost;
    PerEnum<State, Amount> lostByState;
    Amount paid;           ///< The part of `lost` that the user pays for. The rest is a delay.
    bool lostKnown = true; ///< It is not if nothing was counted because the logs do not show it.

    std::optional<Duration> lostTime() const {
        return lostKnown ? std::optional(lost.time) : std::nullopt;
    }
};

struct SlowdownReport {
    std::size_t index = 0; ///< Among all of the run.
    const Finding* finding = nullptr;
    Amount lost;
    StepNumber first = 0;
    StepNumber last = 0;
    std::optional<Share> gain; ///< Of goodput, if it were ended.
};

/// A problem with its file named. The file is empty for one that no single file has.
struct ReportedProblem {
    std::string file;
    SourceLine where;
    std::string message;
};

struct Report {
    std::string title;
    Settings settings; ///< In force at the end of the window.
    std::string flopsFormula;
    MissingForMfu missingForMfu;
    std::optional<Share> impossibleMfu; ///< What the settings put it at, if that is over 100%.

    TimeRange window;
    bool wholeRun = true;
    Amount accounted; ///< W
    Amount notTraining;
    Amount held; ///< All time inside attempts.
    Paid paid;
    std::optional<TimeShares> timeShares;
    bool flopsFromLog = false;
    bool flopsOmitAttention = false; ///< The shape of the model is unknown, so MFU is too low.
    std::optional<Share>
        formulaMfu; ///< What the usual formula gives, where the log's count is used.
    ReportEdits edits;
    bool knowsGpus = false;
    bool knowsPrice = false;

    Goodput goodput;
    Overheads overheads;
    PerEnum<State, Amount> states;
    StepCounts steps;
    std::int64_t saves = 0;
    std::int64_t loads = 0;
    LoggedFigures logged;
    Throughput throughput;
    Reliability reliability;
    std::optional<Time> silentSince;

    std::vector<AttemptReport> attempts;
    std::vector<IncidentReport> incidents;
    const PostMortem* postMortem = nullptr; ///< Of the whole run, like the next two.
    std::span<const Incident> allIncidents;
    std::span<const PlacedNote> userNotes;
    std::vector<SlowdownReport> slowdowns;
    Utilisation utilisation; ///< Of the whole run, like the next two.
    const Arrivals* arrivals = nullptr;
    std::span<const ClockOffset> clockOffsets;
    std::vector<Loss> waterfall;
    const TraceResults* traces = nullptr;
    bool profiled = false; ///< Traces split the healthy step.
    std::optional<ProfileSplit> split;
    StepVerdict step;
    std::span<const Source> sources;
    std::span<const PassedOver> passedOver;
    std::vector<ReportedProblem> problems;
    std::span<const SourceClock> clocks; ///< By source.
    std::span<const InferenceRecord> inferences;
    const InferenceRecord* stepInference = nullptr; ///< Of the source that the steps come from.
    std::span<const Experiment> experiments;
    std::size_t chosenExperiment = 0;
    std::vector<Caveat> caveats;

    /// For the rest of `core`. The window and the commands use neither.
    const Analysis* analysis = nullptr;
    const History* history = nullptr;
    const CaseFile* file = nullptr; ///< That evidence is quoted from.

    /// The bars that have been opened. Copies of the report share them.
    struct Opened {
        std::mutex mutex;
        std::map<LossId, std::vector<Occurrence>> occurrences;
    };
    std::shared_ptr<Opened> opened = std::make_shared<Opened>();

    /// Of the window; nothing for logs that have no times at all.
    std::optional<Duration> length() const;
    /// Dumps, or a few error messages, have times but do not show how long the job ran.
    bool knowsHeld() const;
    Share shareOf(const Amount& amount) const;
    std::optional<double> gpuHoursOf(const Amount& amount) const;
    std::optional<double> costOf(const Amount& amount) const;
    const Loss* find(LossId id) const;
    /// Largest first. They are listed on the first call, from any thread.
    const std::vector<Occurrence>& occurrencesOf(const Loss& loss) const;
    Story storyOf(std::size_t incident) const;
    /// Empty for an id that no source has.
    std::string fileOf(SourceId source) const;
    /// Null unless the general reader read that source.
    const InferenceRecord* inferenceOf(SourceId source) const;
    bool simulated() const { return settings.flag("simulated"); }
};

/// The report borrows from `analysis` and `sources`.
Report buildReport(const Analysis& analysis, std::span<const Source> sources, TimeRange window);

} // namespace badput
