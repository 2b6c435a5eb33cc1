#pragma once

#include "core/analysis/goodput/analysis.h"
#include "core/analysis/goodput/losses.h"
#include "core/analysis/slowdowns/telemetry.h"

/// A stretch of a run, reduced to about as many things as a picture of it has columns.
namespace badput {

/// Where a column holds several states they are stacked, so that a short one still shows.
struct StateBlock {
    TimeRange range;
    State state = State::Unknown;
    Share bottom = 0;
    Share top = 1;
};

enum class Track : std::uint8_t { StepTime, Mfu, Loss, Memory, Progress };
template <>
struct Names<Track> {
    static constexpr std::array values{"step_time", "mfu", "loss", "memory", "progress"};
};

/// The values of the steps in one column. One step may span many columns.
struct SeriesPoint {
    TimeRange range;
    double first = 0;
    double last = 0;
    double low = 0;
    double high = 0;
    bool discarded = false;
    bool joined = false; ///< The line continues from the point before.
};

struct Series {
    std::vector<SeriesPoint> points;
    /// What the axis should span. Rare spikes may lie above it.
    double low = 0;
    double high = 0;
    std::vector<Time> notFinite;
};

enum class MarkKind : std::uint8_t { Incident, Warning, FailedSave, Save, Load, Profile };

struct Mark {
    Time time;
    MarkKind kind = MarkKind::Save;
    std::variant<std::monostate, const Phase*, const Fault*, const Incident*> of{};
    std::optional<std::size_t> incident{};
    std::optional<SpanPlace> profiled{};
};

struct Timeline {
    TimeRange range;
    std::vector<StateBlock> states;
    std::vector<Mark> marks;              ///< In order of time.
    std::vector<const Finding*> episodes; ///< Longest first.
    PerEnum<Track, Series> tracks;
};

/// Of marks of one kind closer than `apart`, only the first; but every incident.
std::vector<Mark> marksIn(const Analysis& analysis, TimeRange range, Duration apart);

/// `sampledMemory` is in GB, and is shown where no log tells the memory. The track is in GiB.
Timeline buildTimeline(const Analysis& analysis, std::span<const TimedValue> sampledMemory,
                       TimeRange range, int columns);

/// What the job was doing at one instant.
struct Moment {
    Interval interval;
    const Step* step = nullptr;
    const Phase* phase = nullptr;
    std::optional<Share> mfu;
    std::optional<double> loss;
};

std::optional<Moment> momentAt(const Analysis& analysis, Time time);

} // namespace badput
