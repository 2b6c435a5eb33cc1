#pragma once

#include "core/analysis/history/history.h"

namespace badput {

enum class Layer : std::uint8_t { Infra, Framework, Slowdown, Model, Useful, None };
template <>
struct Names<Layer> {
    static constexpr std::array values{"infra", "framework", "slowdown", "model", "useful", "none"};
};

/// The bars of the waterfall, in its order. It begins with the states and the slowdowns, in theirs.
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
template <>
struct Names<LossId> {
    static constexpr std::array values{"queued",
                                       "stalled",
                                       "down",
                                       "startup",
                                       "checkpoint_load",
                                       "checkpoint_save",
                                       "eval",
                                       "rollback",
                                       "shutdown",
                                       "other",
                                       "warmup",
                                       "straggler",
                                       "data_stall",
                                       "network",
                                       "pause",
                                       "async_save",
                                       "stage_imbalance",
                                       "load_imbalance",
                                       "unexplained_slowdown",
                                       "tp_comm",
                                       "dp_comm",
                                       "cp_comm",
                                       "ep_comm",
                                       "other_comm",
                                       "pipeline_bubble",
                                       "memcpy",
                                       "data_wait",
                                       "host_overhead",
                                       "launch_overhead",
                                       "memory_bound",
                                       "precision",
                                       "kernel_inefficiency",
                                       "unclassified",
                                       "unprofiled",
                                       "useful"};
};

struct Description {
    std::string_view title;
    Layer layer = Layer::None;
    std::string_view meaning;
};

const Description& describe(LossId id);
const Description& describe(State state);
std::string_view titleOf(Layer layer);
/// Nothing for `Training` and `Unknown`.
std::optional<LossId> lossOf(State state);
LossId lossOf(SlowCause cause);

enum class Basis : std::uint8_t { Measured, Extrapolated, Estimated };
template <>
struct Names<Basis> {
    static constexpr std::array values{"measured", "extrapolated", "estimated"};
};

/// Some of the run's capacity.
struct Amount {
    Duration time{};
    double weight = 0; ///< See `RunSettings::weightOf`.
    double cost = 0;

    static Amount of(const RunSettings& settings, TimeRange range) {
        return {range.length(), settings.weightOf(range), settings.costOf(range)};
    }
    Amount& operator+=(const Amount& other) {
        time += other.time;
        weight += other.weight;
        cost += other.cost;
        return *this;
    }
    Amount operator+(const Amount& other) const { return Amount(*this) += other; }
    Amount operator-(const Amount& other) const {
        return {time - other.time, weight - other.weight, cost - other.cost};
    }
    Amount operator*(double factor) const {
        return {scaled(time, factor), weight * factor, cost * factor};
    }
};

/// One time that a loss happened, with its one cause.
struct Occurrence {
    std::string title;
    Amount amount;
    std::vector<TimeRange> ranges; ///< In order; gaps too short to see are closed.
    Cause cause;
    std::optional<std::size_t> incident{};
    std::optional<std::size_t> finding{};
};

/// A bar of the waterfall. Its amount is the sum of its occurrences', which come largest first.
struct Loss {
    LossId id = LossId::Useful;
    std::string title;
    Amount amount;
    Basis basis = Basis::Measured;
    std::string basisNote;
    std::vector<Occurrence> occurrences;

    Layer layer() const { return describe(id).layer; }
    /// All its occurrences' ranges.
    std::vector<TimeRange> ranges() const;
};

/// Appends `range`, joining it to the last one if the gap between them is at most `gap`.
void appendRange(std::vector<TimeRange>& ranges, TimeRange range, Duration gap);
/// In order and without overlaps.
std::vector<TimeRange> uniteRanges(std::vector<TimeRange> ranges);

} // namespace badput
