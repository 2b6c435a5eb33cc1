#include "core/analysis/history/step_placement.h"

#include "core/analysis/history/phases.h"
#include "core/analysis/statistics.h"
#include "core/model/large_vectors.h"
#include "core/model/parallel.h"

namespace badput {
namespace {

/// A larger jump is a count of samples or tokens, or a wild record, not a logging interval.
constexpr StepNumber longestStride = 100'000;

/// The steps of a hole are taken to have run if their mean would be within half of the usual
/// length.
constexpr double fastestInHole = 0.5;
constexpr double slowestInHole = 1.5;

class StepPlacer {
public:
    explicit StepPlacer(Attempt& attempt)
        : attempt_(&attempt), pieces_(flattenPhases(attempt)),
          finished_(attempt.logged.first(attempt.logged.size() -
                                         (attempt.inFlight != nullptr ? 1 : 0))) {}

    void place() {
        if (finished_.empty()) {
            return;
        }
        measureStrideAndLength();
        reserveLarge(attempt_->steps, finished_.size());
        placeFirst(finished_.front());
        for (const JobStep& logged : finished_.subspan(1)) {
            placeNext(logged);
        }
        WeightedLengths lengths;
        for (const Step& step : attempt_->steps) {
            lengths.add(step.each(), step.count);
        }
        attempt_->medianStep = lengths.median();
    }

private:
    Duration workedIn(TimeRange range) const {
        Duration worked = range.length();
        for (const PhasePiece& piece : piecesIn(pieces_, range)) {
            worked -= piece.range.clippedTo(range).length();
        }
        return worked;
    }

    void measureStrideAndLength() {
        std::vector<StepNumber> strides{};
        std::vector<Duration> lengths;
        std::vector<Duration> pauses;
        for (const JobStep& step : finished_) {
            lengths.push_back(step.range.length());
            if (&step != finished_.data()) {
                strides.push_back(step.number - (&step - 1)->number);
                pauses.push_back(step.range.begin - (&step - 1)->range.end);
            }
        }
        usualLength_ = median(std::move(lengths));
        if (!strides.empty()) {
            stride_ = std::max<StepNumber>(1, quantileInPlace(strides, 0.5));
            recordsSpanStride_ = median(std::move(pauses)) < usualLength_ / 2;
        } else if (attempt_->logsMeans) {
            stride_ = std::max<StepNumber>(1, finished_.front().number);
        }
    }

    void add(const JobStep& logged, StepNumber last, std::int64_t count, TimeRange range,
             bool averaged) {
        std::vector<Step>& steps = attempt_->steps;
        const Time earliest = steps.empty() ? attempt_->range.begin : steps.back().range.end;
        range = range.clippedTo({earliest, attempt_->range.end});
        steps.push_back({&logged, last, count, range, workedIn(range), averaged});
    }

    /// In a log of every Nth step, the first line stands for those before it too.
    void placeFirst(const JobStep& logged) {
        const bool fromZero = logged.number + 1 == stride_ && attempt_->logsMeans;
        std::int64_t count =
            fromZero ? stride_
                     : std::min(stride_, logged.number - resumedFrom(*attempt_).value_or(0));
        count = attempt_->stepsBefore ? logged.number - *attempt_->stepsBefore : count;
        TimeRange range = logged.range;
        if (count > 1 && count <= longestStride && (!recordsSpanStride_ || attempt_->stepsBefore)) {
            const Duration each = attempt_->logsMeans ? range.length() : usualLength_;
            const Duration slack = attempt_->logsMeans ? each / 2 : Duration();
            const double room = ratio(range.begin + slack - attempt_->range.begin, each);
            count = room >= static_cast<double>(count - 1) ? count : 1;
            range.begin -= each * (count - 1);
        }
        count = count > 1 && count <= longestStride ? count : 1;
        add(logged, logged.number, count, range, count > 1);
    }

    void placeNext(const JobStep& logged) {
        const Step previous = attempt_->steps.back();
        const StepNumber stride = logged.number - previous.last;
        // A log's record may be the mean of steps that it printed too quickly to be timed apart.
        const TimeRange since{previous.range.end, logged.range.end};
        const bool isMean = stride > 1 && attempt_->stepsBefore &&
                            std::abs(ratio(workedIn(since), logged.range.length()) -
                                     static_cast<double>(stride)) < 0.5;
        if (stride > 1 && stride <= longestStride && (stride_ > 1 || isMean)) {
            add(logged, logged.number, stride, {previous.range.end, logged.range.end}, true);
            return;
        }
        if (stride > 1 && logged.range.begin > previous.range.end) {
            // A hole in a full log. Its steps are known to have run if they fit the time.
            const TimeRange hole =
                TimeRange{previous.range.end, logged.range.begin}.clippedTo(attempt_->range);
            const double pace =
                ratio(workedIn(hole), usualLength_) / static_cast<double>(stride - 1);
            if (pace >= fastestInHole && pace <= slowestInHole) {
                add(logged, logged.number - 1, stride - 1, hole, true);
            } else if (pace > slowestInHole) {
                attempt_->unlogged.push_back(hole);
            }
        }
        add(logged, logged.number, 1, logged.range, false);
    }

    Attempt* attempt_;
    std::vector<PhasePiece> pieces_;
    std::span<const JobStep> finished_;
    StepNumber stride_ = 1;
    Duration usualLength_{};
    bool recordsSpanStride_ = false; ///< A record's `dur` covers all the steps since the last one.
};

/// An attempt without steps may have died early, or its step log may be missing. It is the log if
/// the attempt completed, saved a later step than any known, or the next resumed from one.
bool lacksItsLog(const Attempt& attempt, const Attempt* next, std::optional<StepNumber> highest) {
    if (attempt.status == Status::Completed) {
        return true;
    }
    highest = std::max(highest, resumedFrom(attempt));
    const auto isNew = [&](std::optional<StepNumber> step) { return step > highest.value_or(0); };
    const bool saved = std::ranges::any_of(attempt.phases, [&](const Phase& phase) {
        return phase.state == State::CheckpointSave && isNew(phase.step);
    });
    return saved || (highest && next != nullptr && isNew(resumedFrom(*next)));
}

} // namespace

std::optional<StepNumber> resumedFrom(const Attempt& attempt) {
    std::optional<StepNumber> step;
    const Time firstStep = attempt.logged.empty() ? Time::max() : attempt.logged.front().range.end;
    for (const Phase& phase : attempt.phases) {
        if (phase.state == State::CheckpointLoad && phase.ok && phase.step &&
            phase.range.begin < firstStep) {
            step = phase.step;
        }
    }
    return step;
}

void placeSteps(std::vector<Attempt>& attempts) {
    std::atomic<std::size_t> placed = 0;
    runOnThreads(attempts.size() > 8 ? coreCount() : 1, [&](const std::atomic<bool>& /*failed*/) {
        for (std::size_t i = placed++; i < attempts.size(); i = placed++) {
            StepPlacer(attempts[i]).place();
        }
    });
    std::optional<StepNumber> highest;
    for (Attempt& attempt : attempts) {
        const Attempt* next = &attempt == &attempts.back() ? nullptr : &attempt + 1;
        if (attempt.logged.empty() && attempt.unlogged.empty() &&
            lacksItsLog(attempt, next, highest)) {
            attempt.unlogged.push_back(attempt.range);
        }
        for (const JobStep& step : attempt.logged) {
            highest = std::max(highest.value_or(0), step.number);
        }
    }
}

} // namespace badput
