#include "core/analysis/goodput/losses.h"

namespace badput {

const Description& describe(LossId id) {
    using enum Layer;
    using D = Description;
    static constexpr std::array descriptions{
        D{"Queued", Infra, "Waiting for the scheduler to start the job."},
        D{"Stalled", Infra,
          "From the last progress to the end of an attempt that did not complete."},
        D{"Down", Infra, "Between attempts, with nothing running and nothing queued."},
        D{"Start-up", Framework, "From the start of an attempt to its first step."},
        D{"Checkpoint load", Framework, "Loading checkpoints."},
        D{"Checkpoint save", Framework, "Training blocked by saving checkpoints."},
        D{"Evaluation", Framework, "Training paused for evaluation."},
        D{"Rollback", Framework, "Steps that finished, but whose work was discarded."},
        D{"Shutdown", Framework, "From the last progress to the end of a completed attempt."},
        D{"Other pauses", Framework,
          "Other named phases, and gaps between steps that nothing explains."},
        D{"Warm-up", Slowdown, "Extra time in the first steps after a start."},
        D{"Stragglers", Slowdown,
          "Steps held up by ranks whose own work is slower than their peers'."},
        D{"Data stalls", Slowdown, "Steps held up by batches that came later than usual."},
        D{"Slow network", Slowdown, "Extra time in collectives, with no rank to wait for."},
        D{"Short pauses", Slowdown,
          "Spikes of a step or two, such as garbage collection or logging."},
        D{"Async saves", Slowdown,
          "Extra time in steps while a checkpoint is written in the background."},
        D{"Stage imbalance", Slowdown, "Steps held up by a pipeline stage that is always heavier."},
        D{"Load imbalance", Slowdown, "Steps held up by whichever rank drew the most work."},
        D{"Other slowdown", Slowdown, "Slow steps that the records do not explain."},
        D{"TP comms", Model, "GPUs in tensor-parallel collectives that no compute overlaps."},
        D{"DP comms", Model, "GPUs in data-parallel collectives that no compute overlaps."},
        D{"CP comms", Model, "GPUs in context-parallel collectives that no compute overlaps."},
        D{"EP comms", Model, "GPUs in expert-parallel collectives that no compute overlaps."},
        D{"Exposed comms", Model,
          "GPUs in collectives of no known axis that no compute overlaps, waiting included."},
        D{"Pipeline bubble", Model, "GPUs that only send to or wait for another pipeline stage."},
        D{"Copies", Model, "GPUs copying or filling memory while no kernel runs."},
        D{"Data wait", Model, "GPUs idle while a step waits for its batch."},
        D{"Idle on host", Model, "GPUs idle because the host had not yet issued the next launch."},
        D{"Idle on launch", Model,
          "GPUs idle between a launch being issued and its work starting."},
        D{"Memory-bound", Model,
          "Kernels other than matrix products and attention: norms, elementwise, the optimizer."},
        D{"Precision", Model,
          "Extra time in matrix kernels whose precision has a lower peak than the run's."},
        D{"Kernel inefficiency", Model,
          "Matrix kernels' time beyond what the model's FLOPs need at peak, recomputation "
          "included."},
        D{"Unclassified", Model, "Kernels of no known kind, and CUDA graphs traced whole."},
        D{"Unprofiled", Model, "Time inside kept steps that cannot be split for lack of a trace."},
        D{"Goodput", Useful, "The time that the kept steps' model FLOPs would take at peak."},
    };
    static_assert(descriptions.size() == countOf<LossId>);
    return descriptions.at(indexOf(id));
}

const Description& describe(State state) {
    static constexpr Description training{"Training", Layer::Useful, "Steps whose work was kept."};
    static constexpr Description unknown{"Unknown", Layer::None, "No source covers this time."};
    if (const auto id = lossOf(state)) {
        return describe(*id);
    }
    return state == State::Training ? training : unknown;
}

std::string_view titleOf(Layer layer) {
    static constexpr std::array titles{"Infra", "Framework", "Slowdown",
                                       "Model", "Goodput",   "Unknown"};
    static_assert(titles.size() == countOf<Layer>);
    return titles.at(indexOf(layer));
}

std::optional<LossId> lossOf(State state) {
    static_assert(indexOf(State::Other) == indexOf(LossId::Other));
    return state <= State::Other ? std::optional(static_cast<LossId>(state)) : std::nullopt;
}

LossId lossOf(SlowCause cause) {
    return static_cast<LossId>(indexOf(LossId::Warmup) + indexOf(cause));
}

std::vector<TimeRange> Loss::ranges() const {
    std::vector<TimeRange> all;
    for (const Occurrence& occurrence : occurrences) {
        all.insert(all.end(), occurrence.ranges.begin(), occurrence.ranges.end());
    }
    return uniteRanges(std::move(all));
}

void appendRange(std::vector<TimeRange>& ranges, TimeRange range, Duration gap) {
    if (!ranges.empty() && range.begin - ranges.back().end <= gap) {
        ranges.back().end = std::max(ranges.back().end, range.end);
    } else {
        ranges.push_back(range);
    }
}

std::vector<TimeRange> uniteRanges(std::vector<TimeRange> ranges) {
    std::ranges::sort(ranges);
    std::vector<TimeRange> united;
    for (const TimeRange range : ranges) {
        appendRange(united, range, {});
    }
    return united;
}

} // namespace badput
