#include "core/import/launches/open_launch.h"

#include "core/import/reading/reader_state.h"

namespace badput {
namespace {

void cover(LaunchRecord& record, TimeRange range) {
    record.begin = std::min(record.begin.value_or(range.begin), range.begin);
    record.end = std::max(record.end.value_or(range.end), range.end);
    record.lastProgress = std::max(record.lastProgress.value_or(range.end), range.end);
}

} // namespace

StepTimer::Context OpenLaunch::timerContext(RecordSink& sink, const StepStyle& style,
                                            SourceLine where) {
    return {pauses, record, sink, style, stamps.end(), where};
}

void OpenLaunch::store(RecordSink& sink, const StepStyle& style) {
    if (record.status == Status::Unknown && (seemsFinished || counter.reachedEnd(style))) {
        record.status = Status::Completed;
        record.endInferred = true;
    }
    if (rankSteps.empty()) {
        timer.finish(timerContext(sink, style, record.where),
                     stamps.endLine() > lastStepLine ? stamps.end() : std::nullopt);
    }
    record.totalSteps = counter.totalSteps(style);
    record.rank = places.rankOfSteps();
    record.begin = stamps.begin();
    record.end = stamps.end();
    record.endLine = std::max({record.endLine, stamps.endLine(), lastStepLine});
    if (record.hasTimedSteps()) {
        // Whether the steps before the first line fit is left to the analysis.
        const TimeRange steps = record.stepsPlaced;
        const bool begunBefore = record.begin &&
                                 *record.begin + std::chrono::seconds(1) < steps.end &&
                                 record.timing == StepTiming::Timestamps && record.showsStart;
        cover(record, {begunBefore ? *record.begin : steps.begin, steps.end});
        record.end = std::max(record.end, timer.now());
    } else if (record.steps > 0 && record.end && stamps.endLine() < firstStepLine) {
        // All that is known of these steps is that they came after the last timestamp.
        record.stepsPlaced = {*record.end, *record.end};
    }
    Facts& facts = sink.facts();
    for (PhaseRecord& phase : pauses.take(record)) {
        cover(record, phase.range);
        // A save proves the steps before it, although the line for them was not due yet.
        if (phase.name == "checkpoint_save" && record.steps > 0 && !record.perRank &&
            phase.step > record.lastStep + 1 && *phase.step <= record.lastStep + style.stride) {
            record.lastStep = *phase.step;
        }
        facts.phases.push_back(std::move(phase));
    }
    record.lastStep = record.steps > 0 ? std::max(record.lastStep, highestNamed) : record.lastStep;
    std::ranges::move(faults.take(places), std::back_inserter(facts.faults));
    std::ranges::move(places.records(), std::back_inserter(facts.ranks));
    settings.moveInto(facts, record);
    facts.launches.push_back(record);
}

void OpenLaunch::serialize(ReaderState& state) {
    state(record, stamps, counter, timer, pauses, faults, settings, places, banners, firstStepLine,
          lastStepLine, announced, rankSteps, training, resumed, resumeIsGuessed, startIsCertain,
          highestNamed, hasLauncher, faultSinceProgress, killed, seemsFinished);
    ReaderState::require(record.steps == 0 || record.stepsBefore);
}

} // namespace badput
