#pragma once

#include "core/import/logs/dialect.h"

#include <functional>

namespace badput {

/// The timers that Megatron prints after a step. Each becomes a metric with its slowest rank's
/// time; where every rank is listed, they also give each rank's step.
class MegatronTimers {
public:
    /// Gets the timers of what happens between steps.
    using UsePause = std::function<void(std::string_view name, Duration length)>;

    MegatronTimers(LaunchWriter& writer, UsePause usePause)
        : writer_(&writer), usePause_(std::move(usePause)) {}

    void beginStep(StepNumber number, Duration length);
    /// Returns whether the line belongs to a table of timers.
    bool read(const HeardLine& line);
    void endTable();

    void carry(ReaderState& state);

private:
    struct RankParts {
        Duration compute{};
        Duration data{};
        Duration comm{};
        std::int64_t line = 0;

        void carry(ReaderState& state) { state(compute, data, comm, line); }
    };

    bool readRow(std::string_view text);
    void readRankRow(Rank rank, Duration length);
    void add(std::string_view name, Duration length);

    LaunchWriter* writer_;
    UsePause usePause_;
    std::optional<StepRecord> step_;
    bool inTable_ = false;
    Maybe<std::int32_t> task_;
    std::string name_; ///< Of the timer whose ranks are being listed.
    Duration slowest_{};
    std::map<Rank, RankParts> ranks_;
    std::string metric_;
};

} // namespace badput
