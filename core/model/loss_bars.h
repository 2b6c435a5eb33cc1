#pragma once

#include "core/model/profiles.h"
#include "core/model/slow_cause.h"
#include "core/model/state.h"

#include <algorithm>
#include <variant>

namespace badput {

enum class Layer : std::uint8_t { Infra, Framework, Slowdown, Model, Useful, None };
template <>
struct Names<Layer> {
    static constexpr std::array values{"infra", "framework", "slowdown", "model", "useful", "none"};
};

/// Identifies a row of `lossBars`.
enum class LossId : std::uint8_t {
    Queued,
    Stalled,
    Down,
    Startup,
    CheckpointLoad,
    CheckpointSave,
    Eval,
    Rollback,
    Shutdown,
    Other,
    Warmup,
    Straggler,
    DataStall,
    Network,
    Pause,
    AsyncSave,
    StageImbalance,
    LoadImbalance,
    Unexplained,
    TpComm,
    DpComm,
    CpComm,
    EpComm,
    OtherComm,
    PipelineBubble,
    Memcpy,
    DataWait,
    HostOverhead,
    LaunchOverhead,
    MemoryBound,
    Precision,
    KernelInefficiency,
    Unclassified,
    Unprofiled,
    Useful,
};

/// Neighbouring members of `Activity`.
struct Activities {
    Activity first{};
    Activity last = first;
};

struct LossBar {
    LossId id{};
    const char* name = ""; ///< Public: reports, SQL and commands use it.
    std::string_view title;
    Layer layer = Layer::None;
    /// The time that goes into it. A bar with none is worked out from the others.
    std::variant<std::monostate, State, SlowCause, Activities> holds;
    std::string_view meaning;
};

/// The bars of the waterfall, in its order.
inline constexpr std::array lossBars{
    LossBar{LossId::Queued, "queued", "Queued", Layer::Infra, State::Queued,
            "Waiting for the scheduler to start the job."},
    LossBar{LossId::Stalled, "stalled", "Stalled", Layer::Infra, State::Stalled,
            "The job still held its GPUs, but had stopped making progress."},
    LossBar{LossId::Down, "down", "Down", Layer::Infra, State::Down,
            "Between attempts, with nothing running and nothing queued."},
    LossBar{LossId::Startup, "startup", "Start-up", Layer::Framework, State::Startup,
            "From the start of an attempt to its first step."},
    LossBar{LossId::CheckpointLoad, "checkpoint_load", "Checkpoint load", Layer::Framework,
            State::CheckpointLoad, "Loading checkpoints."},
    LossBar{LossId::CheckpointSave, "checkpoint_save", "Checkpoint save", Layer::Framework,
            State::CheckpointSave, "Training blocked by saving checkpoints."},
    LossBar{LossId::Eval, "eval", "Evaluation", Layer::Framework, State::Eval,
            "Training paused for evaluation."},
    LossBar{LossId::Rollback, "rollback", "Rollback", Layer::Framework, State::Rollback,
            "Steps that finished, but whose work was lost because no checkpoint held it."},
    LossBar{LossId::Shutdown, "shutdown", "Shutdown", Layer::Framework, State::Shutdown,
            "From the last progress to the end of a completed attempt."},
    LossBar{LossId::Other, "other", "Other pauses", Layer::Framework, State::Other,
            "Other named phases, and gaps between steps that nothing explains."},
    LossBar{LossId::Warmup, "warmup", "Warm-up", Layer::Slowdown, SlowCause::Warmup,
            "Extra time in the first steps after a start."},
    LossBar{LossId::Straggler, "straggler", "Stragglers", Layer::Slowdown, SlowCause::Straggler,
            "Steps held up by ranks whose own work is slower than their peers'."},
    LossBar{LossId::DataStall, "data_stall", "Data stalls", Layer::Slowdown, SlowCause::DataStall,
            "Steps held up by batches that came later than usual."},
    LossBar{LossId::Network, "network", "Slow network", Layer::Slowdown, SlowCause::Network,
            "Extra time in collectives, with no rank to wait for."},
    LossBar{LossId::Pause, "pause", "Short pauses", Layer::Slowdown, SlowCause::Pause,
            "Spikes of a step or two."},
    LossBar{LossId::AsyncSave, "async_save", "Slowed by saves", Layer::Slowdown,
            SlowCause::AsyncSave,
            "Extra time in the steps that follow a checkpoint save, or run beside one."},
    LossBar{LossId::StageImbalance, "stage_imbalance", "Stage imbalance", Layer::Slowdown,
            SlowCause::StageImbalance, "Steps held up by a pipeline stage that is always heavier."},
    LossBar{LossId::LoadImbalance, "load_imbalance", "Load imbalance", Layer::Slowdown,
            SlowCause::LoadImbalance, "Steps held up by whichever rank drew the most work."},
    LossBar{LossId::Unexplained, "unexplained_slowdown", "Other slowdown", Layer::Slowdown,
            SlowCause::Unexplained, "Slow steps that the records do not explain."},
    LossBar{LossId::TpComm, "tp_comm", "TP comms", Layer::Model, Activities{Activity::TpComm},
            "GPUs that only exchange data for tensor parallelism, and compute nothing meanwhile."},
    LossBar{LossId::DpComm, "dp_comm", "DP comms", Layer::Model, Activities{Activity::DpComm},
            "GPUs that only exchange data for data parallelism, and compute nothing meanwhile."},
    LossBar{LossId::CpComm, "cp_comm", "CP comms", Layer::Model, Activities{Activity::CpComm},
            "GPUs that only exchange data for context parallelism, and compute nothing meanwhile."},
    LossBar{LossId::EpComm, "ep_comm", "EP comms", Layer::Model, Activities{Activity::EpComm},
            "GPUs that only exchange data for expert parallelism, and compute nothing meanwhile."},
    LossBar{LossId::OtherComm, "other_comm", "Other comms", Layer::Model,
            Activities{Activity::OtherComm},
            "GPUs that only exchange data or wait for one another, for a kind of parallelism that "
            "is not known."},
    LossBar{LossId::PipelineBubble, "pipeline_bubble", "Pipeline bubble", Layer::Model,
            Activities{Activity::PpComm},
            "GPUs that only send to or wait for another pipeline stage."},
    LossBar{LossId::Memcpy, "memcpy", "Copies", Layer::Model,
            Activities{Activity::Copy, Activity::OtherCopy},
            "GPUs copying or filling memory while no kernel runs."},
    LossBar{LossId::DataWait, "data_wait", "Data wait", Layer::Model,
            Activities{Activity::DataIdle, Activity::InputIdle},
            "GPUs idle while a step waits for its batch."},
    LossBar{LossId::HostOverhead, "host_overhead", "Idle on host", Layer::Model,
            Activities{Activity::GcIdle, Activity::HostIdle},
            "GPUs idle because the host had not yet issued the next launch."},
    LossBar{LossId::LaunchOverhead, "launch_overhead", "Idle on launch", Layer::Model,
            Activities{Activity::LaunchIdle},
            "GPUs idle between a launch being issued and its work starting."},
    LossBar{LossId::MemoryBound, "memory_bound", "Memory-bound", Layer::Model,
            Activities{Activity::MemoryBound},
            "Kernels other than matrix products and attention: norms, elementwise, the optimizer."},
    LossBar{LossId::Precision,
            "precision",
            "Precision",
            Layer::Model,
            {},
            "Extra time in matrix kernels whose precision has a lower peak than the run's."},
    LossBar{LossId::KernelInefficiency, "kernel_inefficiency", "Kernel inefficiency", Layer::Model,
            Activities{Activity::Matrix, Activity::MatrixFp32},
            "Matrix kernels' time beyond what the model's FLOPs need at peak, recomputation "
            "included."},
    LossBar{LossId::Unclassified, "unclassified", "Unclassified", Layer::Model,
            Activities{Activity::UnknownKernel, Activity::Graph},
            "Kernels of no known kind, and CUDA graphs traced whole."},
    LossBar{LossId::Unprofiled, "unprofiled", "Step time below peak", Layer::Model,
            Activities{Activity::OtherIdle},
            "Time in which the GPUs trained, but did less than their peak. A profiler trace would "
            "show why; inside a trace, this is idle time whose cause was not recorded."},
    LossBar{LossId::Useful,
            "useful",
            "Goodput",
            Layer::Useful,
            {},
            "The time that the useful work would have taken with the GPUs at their peak speed."},
};

template <>
struct Names<LossId> {
    static constexpr auto values = [] {
        std::array<const char*, lossBars.size()> names{};
        std::ranges::transform(lossBars, names.begin(), &LossBar::name);
        return names;
    }();
};

const LossBar& describe(LossId id);
/// Its bar or, for `Training` and `Unknown`, a row that only describes it.
const LossBar& describe(State state);

/// Nothing for `Training` and `Unknown`.
std::optional<LossId> lossOf(State state);
LossId lossOf(SlowCause cause);
LossId lossOf(Activity activity);

} // namespace badput
