#pragma once

#include "core/import/launches/fault_list.h"
#include "core/import/launches/launch_settings.h"
#include "core/import/launches/launch_stamps.h"
#include "core/import/launches/step_counter.h"
#include "core/import/launches/step_timer.h"

namespace badput {

/// All that is known of a launch whose end has not been read yet.
struct OpenLaunch {
    OpenLaunch() { record.timing = StepTiming::None; }

    LaunchRecord record;
    LaunchStamps stamps;
    StepCounter counter;
    StepTimer timer;
    PauseList pauses;
    FaultList faults;
    LaunchSettings settings;
    RankPlaces places;

    std::map<std::string, Time, std::less<>> banners; ///< When each kind was first seen.
    std::int64_t firstStepLine = 0;
    std::int64_t lastStepLine = 0;
    std::map<Rank, std::pair<StepNumber, Time>> rankSteps; ///< Each one's last.
    bool training = false;
    bool resumed = false;
    bool resumeIsGuessed =
        false; ///< The usual words gave the step, which may count something else.
    bool startIsCertain = false;
    bool announced = false;      ///< The program printed a banner with the time.
    StepNumber highestNamed = 0; ///< A step that a line other than a step line has said is done.
    bool hasLauncher = false;    ///< One that starts several ranks.
    bool faultSinceProgress = false;
    bool killed = false;        ///< A launcher or the scheduler said so, after the last progress.
    bool seemsFinished = false; ///< The usual words for that came after the last step.

    /// The latest time so far.
    std::optional<Time> now() const { return std::max(stamps.end(), timer.now()); }
    StepTimer::Context timerContext(RecordSink& sink, const StepStyle& style, SourceLine where);
    /// Writes its last steps and all its other records.
    void store(RecordSink& sink, const StepStyle& style);

    void serialize(ReaderState& state);
};

} // namespace badput
