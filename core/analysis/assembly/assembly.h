#pragma once

#include "core/analysis/assembly/arrivals.h"
#include "core/analysis/assembly/clocks.h"
#include "core/analysis/assembly/host_clocks.h"
#include "core/analysis/assembly/wait_graph.h"
#include "core/store/case_file.h"

/// Puts the logs of a run together: on one clock, attempt by attempt, one experiment at a time.
namespace badput {

struct Experiment {
    std::string name;
    TimeRange range;
    std::int64_t attempts = 0;
    std::optional<StepNumber> lastStep;
};

/// What the logs tell of an attempt beyond its records.
struct LoggedAttempt {
    TimeRange range;
    bool showsProgress = false; ///< Otherwise nothing says what it did before its end.
    bool gapUnknown = false;    ///< It has no date, so the time before and after it is not known.
    bool endUnknown = false;    ///< Its steps have no times, and may all follow its last timestamp.
    bool showsSaves = false;
    std::optional<Time> hangStart; ///< As the ranks that timed out tell it.
    /// The launch that its steps come from, widened to all such; it has no steps if there is none.
    LaunchRecord steps;
    std::vector<std::string> hosts;
    std::map<std::string, std::string> arguments;
    std::vector<std::pair<SourceLine, std::int64_t>> lines; ///< The first and last of each launch.
};

struct Assembly {
    Facts facts;                     ///< In UTC, and of the chosen experiment alone.
    std::vector<SourceClock> clocks; ///< By source.
    std::vector<Experiment> experiments;
    std::size_t chosen = 0;
    std::vector<LoggedAttempt> attempts;
    std::vector<Hang> hangs;
    Arrivals arrivals;
    HostClocks hostClocks;
    std::string unknownExperiment; ///< The one that the user asked for, if there is none such.
    std::int64_t jobsBeside = 0;   ///< Without steps and beside an attempt, so they do not count.

    std::vector<StepRecord> madeSteps; ///< From marks, which hold no steps as such.
    /// The first and last lines of the launches whose steps are left out.
    std::map<SourceId, std::vector<std::pair<std::int64_t, std::int64_t>>> dropped;
    /// The launches whose steps were stored before it was known where they belong.
    std::map<SourceId, std::vector<LaunchRecord>> moved;
    /// The launches in the logs of single ranks, each with whether it also stands for the job.
    std::map<SourceId, std::vector<std::pair<LaunchRecord, bool>>> ofRanks;
    std::size_t savesFromFiles = 0; ///< Checkpoints that only their own files tell of.

    /// Whether `place` may change or drop a step of this source.
    bool movesStepsOf(SourceId source) const;
    /// Adds a stored step to `placed`, on the run's clock. It may be left out, and one from a
    /// rank's own log may be added twice: for that rank, and for the job.
    void place(StepRecord step, std::vector<StepRecord>& placed) const;
    /// Null where the records are Badput's own events.
    const LoggedAttempt* attemptAt(Time time) const;
};

Assembly assemble(const CaseFile& file, const UserSettings& user);

} // namespace badput
