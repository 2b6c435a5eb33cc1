#include "core/analysis/views/timeline.h"

#include "core/analysis/ledger/ledger.h"
#include "core/analysis/statistics.h"
#include "core/analysis/views/trace_scene.h"

#include <cmath>
#include <future>
#include <utility>

namespace badput {
namespace {

/// Intervals narrower than a column are pooled with their narrow neighbours.
class StateReducer {
public:
    StateReducer(std::vector<StateBlock>& blocks, Duration column)
        : blocks_(&blocks), column_(column) {}

    void add(const Interval& interval) {
        if (interval.range.length() >= column_) {
            flush();
            append({interval.range, interval.state});
            return;
        }
        pool_ = pool_.empty() ? interval.range : pool_.unitedWith(interval.range);
        times_[interval.state] += interval.range.length();
        if (pool_.length() >= column_) {
            flush();
        }
    }

    void flush() {
        constexpr Share invisible = 0.02;
        Duration shown{};
        for (Duration& time : times_.values) {
            time = time < scaled(std::max(pool_.length(), column_), invisible) ? Duration() : time;
            shown += time;
        }
        if (shown == Duration() && !pool_.empty() && !blocks_->empty()) {
            blocks_->back().range.end = pool_.end;
        }
        Share bottom = 0;
        for (const State state : allOf<State>()) {
            if (times_[state] > Duration()) {
                const Share top = bottom + ratio(times_[state], shown);
                append({pool_, state, std::exchange(bottom, top), top});
            }
        }
        pool_ = {};
        times_ = {};
    }

private:
    void append(const StateBlock& block) {
        const auto whole = [](const StateBlock& b) { return b.bottom == 0 && b.top == 1; };
        if (!blocks_->empty() && blocks_->back().state == block.state && whole(blocks_->back()) &&
            whole(block)) {
            blocks_->back().range.end = block.range.end;
        } else {
            blocks_->push_back(block);
        }
    }

    std::vector<StateBlock>* blocks_;
    Duration column_;
    TimeRange pool_;
    PerEnum<State, Duration> times_;
};

std::optional<double> lossValue(const Step& step) {
    const auto loss = step.logged->loss;
    if (!loss || step.last != step.logged->number) {
        return std::nullopt;
    }
    return *loss == lossNotFinite ? std::numeric_limits<double>::quiet_NaN()
                                  : static_cast<double>(*loss) / lossScale;
}

void addPoint(Series& series, SeriesPoint next, Duration column) {
    std::tie(next.low, next.high) = std::minmax(next.first, next.last);
    SeriesPoint* point = series.points.empty() ? nullptr : &series.points.back();
    if (point == nullptr || !next.joined || next.range.end - point->range.begin > column) {
        series.points.push_back(next);
        return;
    }
    point->range.end = next.range.end;
    point->last = next.last;
    point->low = std::min(point->low, next.low);
    point->high = std::max(point->high, next.high);
    point->discarded = next.discarded;
}

/// With `clipSpikes`, a slow first step does not flatten all the others.
void fitAxis(Series& series, bool clipSpikes) {
    if (series.points.empty()) {
        return;
    }
    std::vector<double> lows(series.points.size());
    std::vector<double> highs(series.points.size());
    std::ranges::transform(series.points, lows.begin(), &SeriesPoint::low);
    std::ranges::transform(series.points, highs.begin(), &SeriesPoint::high);
    series.low = std::ranges::min(lows);
    series.high = std::ranges::max(highs);
    if (clipSpikes) {
        const double low = quantileInPlace(lows, 0.03);
        const double high = quantileInPlace(highs, 0.97);
        const double margin = std::max(high - low, std::abs(high) * 0.1) * 0.4;
        series.low = std::max(series.low, low - margin);
        series.high = std::min(series.high, high + margin);
    }
}

void addLoggedMemory(const History& history, Duration column, Timeline& timeline) {
    std::vector<MemoryPeakRecord> peaks = history.assembly->facts.memoryPeaks;
    if (peaks.empty()) {
        return;
    }
    std::ranges::sort(peaks, {}, &MemoryPeakRecord::where);
    const Attempt* previous = nullptr;
    forEachStep(history, timeline.range, [&](const Attempt& attempt, const Step& step) {
        const auto after =
            std::ranges::upper_bound(peaks, step.logged->where, {}, &MemoryPeakRecord::where);
        if (after != peaks.begin() && std::prev(after)->where.source == step.logged->where.source) {
            const double gib = std::prev(after)->gib;
            addPoint(timeline.tracks[Track::Memory],
                     {.range = step.range,
                      .first = gib,
                      .last = gib,
                      .joined = std::exchange(previous, &attempt) == &attempt},
                     column);
        }
    });
}

void addSampledMemory(const History& history, std::span<const TimedValue> samples, Duration column,
                      Timeline& timeline) {
    constexpr double gbPerGib = 1.073741824;
    for (const Attempt& attempt : history.attempts) {
        const auto own =
            std::span(std::ranges::lower_bound(samples, attempt.range.begin, {}, &TimedValue::time),
                      std::ranges::upper_bound(samples, attempt.range.end, {}, &TimedValue::time));
        for (std::size_t i = 0; i < own.size(); ++i) {
            const TimeRange held{own[i].time,
                                 i + 1 < own.size() ? own[i + 1].time : attempt.range.end};
            if (held.overlaps(timeline.range)) {
                const double gib = own[i].value / gbPerGib;
                addPoint(timeline.tracks[Track::Memory],
                         {.range = held, .first = gib, .last = gib, .joined = i > 0}, column);
            }
        }
    }
}

Series mfuSeries(const History& history, TimeRange range, Duration column) {
    Series series;
    const Attempt* previous = nullptr;
    forEachStep(history, range, [&](const Attempt& attempt, const Step& step) {
        const bool joined = std::exchange(previous, &attempt) == &attempt;
        if (const auto mfu = mfuOf(history, step); mfu && *mfu <= 1) {
            addPoint(series, {.range = step.range, .first = *mfu, .last = *mfu, .joined = joined},
                     column);
        }
    });
    return series;
}

void addTracks(const History& history, Duration column, Timeline& timeline) {
    auto& tracks = timeline.tracks;
    // It takes as long as the other tracks together.
    auto mfu =
        std::async(std::launch::async, mfuSeries, std::cref(history), timeline.range, column);
    const Attempt* previous = nullptr;
    forEachStep(history, timeline.range, [&](const Attempt& attempt, const Step& step) {
        const bool joined = std::exchange(previous, &attempt) == &attempt;
        const auto add = [&](Track track, double value) {
            addPoint(tracks[track],
                     {.range = step.range, .first = value, .last = value, .joined = joined},
                     column);
        };
        add(Track::StepTime, toSeconds(step.each()));
        if (const auto loss = lossValue(step); loss && !std::isnan(*loss)) {
            add(Track::Loss, *loss);
        } else if (std::vector<Time>& bad = tracks[Track::Loss].notFinite;
                   loss && (bad.empty() || step.range.end - bad.back() > column)) {
            bad.push_back(step.range.end);
        }
        addPoint(tracks[Track::Progress],
                 {.range = step.range,
                  .first = static_cast<double>(step.first() - 1),
                  .last = static_cast<double>(step.last),
                  .discarded = !step.kept,
                  .joined = true},
                 column);
    });
    // With no later step to show it, the last rollback is a drop at the end of the run.
    if (previous != nullptr && !previous->steps.back().kept &&
        timeline.range.touches(previous->range.end)) {
        const auto kept =
            std::ranges::find_if(previous->steps.rbegin(), previous->steps.rend(), &Step::kept);
        const auto left = static_cast<double>(kept.base()->first() - 1);
        addPoint(tracks[Track::Progress],
                 {.range = {previous->range.end, previous->range.end},
                  .first = left,
                  .last = left,
                  .joined = true},
                 {});
    }
    tracks[Track::Mfu] = mfu.get();
    for (const Track track : allOf<Track>()) {
        fitAxis(tracks[track], track == Track::StepTime || track == Track::Mfu);
    }
}

Mark markOf(const Phase& phase) {
    if (phase.state == State::CheckpointLoad) {
        return {phase.range.begin, MarkKind::Load, &phase};
    }
    return {phase.range.end, phase.ok ? MarkKind::Save : MarkKind::FailedSave, &phase};
}

} // namespace

std::vector<Mark> marksIn(const Analysis& analysis, TimeRange range, Duration apart) {
    const History& history = analysis.history;
    std::vector<Mark> marks;
    std::map<MarkKind, Time> latest;
    const auto wanted = [&](Time time, MarkKind kind) {
        const auto last = latest.find(kind);
        if (!range.touches(time) || (last != latest.end() && time - last->second < apart)) {
            return false;
        }
        latest[kind] = time;
        return true;
    };
    for (const Attempt& attempt : history.attempts) {
        for (const Phase& phase : attempt.phases) {
            if (phase.state == State::CheckpointSave || phase.state == State::CheckpointLoad) {
                if (const Mark mark = markOf(phase); wanted(mark.time, mark.kind)) {
                    marks.push_back(mark);
                }
            }
        }
        const Fault* unsurvived = attempt.unsurvivedFaults().data();
        for (const Fault& fault : attempt.faults) {
            const bool inIncident =
                attempt.interrupted && &fault >= unsurvived && fault.role != Role::Harmless;
            if (!inIncident && wanted(fault.record.time, MarkKind::Warning)) {
                marks.push_back({fault.record.time, MarkKind::Warning, &fault});
            }
        }
    }
    for (std::size_t i = 0; i < analysis.incidents.all.size(); ++i) {
        const Incident& incident = analysis.incidents.all[i];
        if (const Time time = std::min(incident.time, history.window.end); range.touches(time)) {
            marks.push_back({time, MarkKind::Incident, &incident, i});
        }
    }
    std::ranges::stable_sort(marks, {}, &Mark::time);
    return marks;
}

Timeline buildTimeline(const Analysis& analysis, std::span<const TimedValue> sampledMemory,
                       TimeRange range, int columns) {
    const History& history = analysis.history;
    const Duration column = std::max(range.length() / std::max(columns, 1), Duration(1));
    Timeline timeline;
    timeline.range = range;
    StateReducer states(timeline.states, column);
    forEachInterval(analysis.ledger(), range,
                    [&](const Interval& interval) { states.add(interval); });
    states.flush();
    addLoggedMemory(history, column, timeline);
    if (timeline.tracks[Track::Memory].points.empty()) {
        addSampledMemory(history, sampledMemory, column, timeline);
    }
    addTracks(history, column, timeline);
    timeline.marks = marksIn(analysis, range, column);
    for (const TraceWindow& window : traceWindows(*history.traces)) {
        if (!history.traceOnly && window.range.overlaps(range)) {
            timeline.marks.push_back({window.range.clippedTo(range).middle(),
                                      MarkKind::Profile,
                                      {},
                                      {},
                                      SpanPlace{window.profiles.front(), window.range}});
        }
    }
    std::ranges::stable_sort(timeline.marks, {}, &Mark::time);
    for (const Finding& finding : analysis.slowdowns().findings) {
        // A few spikes that lie far apart would be drawn as one long slow stretch.
        constexpr Share leastShareOfStretch = 0.005;
        const double slowed =
            static_cast<double>(finding.slowSteps) /
            static_cast<double>(std::max<StepNumber>(finding.lastStep - finding.firstStep + 1, 1));
        if (finding.range.overlaps(range) &&
            (finding.cause != SlowCause::Pause || finding.slower * slowed >= leastShareOfStretch)) {
            timeline.episodes.push_back(&finding);
        }
    }
    std::ranges::stable_sort(timeline.episodes, std::greater(),
                             [](const Finding* e) { return e->range.length(); });
    return timeline;
}

std::optional<Moment> momentAt(const Analysis& analysis, Time time) {
    const History& history = analysis.history;
    const auto interval = std::ranges::partition_point(
        analysis.ledger().intervals, [&](const Interval& i) { return i.range.end <= time; });
    if (interval == analysis.ledger().intervals.end() || !interval->range.contains(time)) {
        const bool after =
            analysis.ledger().afterwards && analysis.ledger().afterwards->range.contains(time);
        return after
                   ? std::optional(Moment{*analysis.ledger().afterwards, nullptr, nullptr, {}, {}})
                   : std::nullopt;
    }
    Moment moment{*interval, nullptr, nullptr, {}, {}};
    if (interval->attempt != noIndex) {
        const Attempt& attempt = history.attempts[static_cast<std::size_t>(interval->attempt)];
        if (interval->phase != noIndex) {
            moment.phase = &attempt.phases[static_cast<std::size_t>(interval->phase)];
        }
        if (interval->step != noIndex) {
            moment.step = &attempt.steps[static_cast<std::size_t>(interval->step)];
            moment.mfu = mfuOf(history, *moment.step);
            moment.mfu = moment.mfu <= 1 ? moment.mfu : std::nullopt;
            moment.loss = lossValue(*moment.step);
        }
    }
    return moment;
}

} // namespace badput
