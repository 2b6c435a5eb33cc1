#include "core/import/launches/pause_list.h"

#include "core/import/reading/reader_state.h"

#include <ranges>
#include <utility>

namespace badput {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view saveName = "checkpoint_save";
constexpr std::string_view loadName = "checkpoint_load";
constexpr std::string_view evalName = "eval";
/// A save that is written in the background ends within this many later pauses.
constexpr std::size_t mostSearched = 16;
/// In a log without steps, lines that are further apart than this tell of different pauses.
constexpr Duration longestQuietInPause = 2min;
/// Less spare time than this share of an interval is the steps' own jitter.
constexpr double leastSpareShare = 0.02;
/// The same where no line tells of a pause, and only an epoch ended.
constexpr double leastSpareShareAtEpochEnd = 0.25;
/// A traceback that begins in a save ends within this many lines.
constexpr std::int64_t longestTraceback = 80;

std::string_view nameOfPause(PauseKind kind) {
    constexpr std::array names{saveName, loadName, evalName};
    return names.at(indexOf(kind));
}

} // namespace

PauseList::Pause* PauseList::find(const LoggedPause& pause, const Position& at) {
    for (Pause& other : pauses_ | std::views::reverse | std::views::take(mostSearched)) {
        if (other.record.name != nameOfPause(pause.kind)) {
            continue;
        }
        const bool isOpen = &other >= pauses_.data() + closed_;
        if (pause.step && other.stepKnown) {
            if (pause.step == other.record.step && (isOpen || pause.kind == PauseKind::Save)) {
                return &other;
            }
        } else if (isOpen) {
            const bool longAfter = !at.step && pause.kind != PauseKind::Load && pause.time &&
                                   *pause.time > other.record.range.end + longestQuietInPause &&
                                   (other.endKnown || pause.stage != PauseStage::Ends);
            return longAfter ? nullptr : &other;
        } else if (pause.stage == PauseStage::Ends && (!other.record.ok || other.inBackground) &&
                   !other.endsSilently) {
            return &other;
        }
    }
    return nullptr;
}

PauseList::Pause& PauseList::start(const LoggedPause& pause, const Position& at) {
    std::optional<StepNumber> step = pause.kind == PauseKind::Load ? std::nullopt : at.step;
    for (const Pause& other : open()) {
        step = other.stepKnown && other.record.name == evalName ? other.record.step : step;
    }
    for (Pause& earlier : pauses_ | std::views::reverse | std::views::take(mostSearched)) {
        earlier.record.ok |= earlier.endsSilently && pause.kind == PauseKind::Save;
    }
    const Time begin = pause.time.value_or(std::max(at.time, end().value_or(at.time)));
    Pause& added = pauses_.emplace_back();
    added.record = {
        {begin, begin}, std::string(nameOfPause(pause.kind)), step, {}, true, {}, at.where, true};
    added.record.ok = pause.stage == PauseStage::Mentioned;
    added.stamped = pause.time.has_value();
    // An evaluation of the step that was logged last began when that step ended.
    if (pause.kind == PauseKind::Eval && pause.time && pause.step && pause.step == at.step &&
        pauses_.size() == closed_ + 1 && hasDate(at.time) && at.time < begin && !pause.length &&
        pause.stage == PauseStage::Ends) {
        added.record.range.begin = at.time;
        added.beginKnown = true;
    }
    return added;
}

void PauseList::setTimes(Pause& found, const LoggedPause& pause, Time notBefore) {
    TimeRange& range = found.record.range;
    if (pause.time) {
        range = hasDate(range.begin) ? range.unitedWith({*pause.time, *pause.time})
                                     : TimeRange{*pause.time, *pause.time};
        found.stamped = true;
    }
    if (pause.length) {
        // An evaluation's bar starts again for each data set. Where no step line comes between two
        // evaluations, their results show that they are two.
        const bool isResult = pause.stage == PauseStage::Ends;
        const bool nextResult = std::exchange(found.lastWasResult, isResult) && isResult &&
                                !pause.time && *pause.length != found.lastLength;
        if (pause.kind == PauseKind::Eval &&
            (nextResult || *pause.length + 2s < found.lastLength)) {
            found.earlierLengths += found.lastLength;
        }
        found.lastLength = *pause.length;
        const Duration length = found.earlierLengths + *pause.length;
        const Time earliest = std::min(hasDate(notBefore) ? notBefore : Time(), range.begin);
        range = pause.time ? range.unitedWith({std::max(*pause.time - length, earliest), range.end})
                           : range.unitedWith({range.begin, range.begin + length});
    }
    const bool ends = pause.stage >= PauseStage::Scheduled;
    if (pause.length || (ends && pause.time && found.beginKnown)) {
        found.record.estimated = false;
    }
    found.beginKnown |=
        pause.time && !ends && (pause.kind != PauseKind::Eval || pause.stage == PauseStage::Begins);
    found.endKnown |= ends;
}

bool PauseList::add(const LoggedPause& pause, const Position& at) {
    Pause* found = find(pause, at);
    const bool isNew = found == nullptr;
    found = isNew ? &start(pause, at) : found;
    found->lastLine = at.where.line;
    if (pause.step) {
        found->record.step = pause.step;
        found->stepKnown = true;
    }
    // Other ranks may announce a step's save before the one that logs the step has printed it.
    if (found == &pauses_.back() && !anyOpen() && pause.kind == PauseKind::Save && pause.time &&
        pause.stage <= PauseStage::Begins && found->stamped && !found->endKnown && pause.step &&
        pause.step == at.step) {
        --closed_;
    }
    const bool isClosed = found < pauses_.data() + closed_;
    if (pause.stage == PauseStage::Ends && (isClosed || found->inBackground)) {
        if (!std::exchange(found->record.ok, true) && hasDate(pause.time.value_or(at.time))) {
            found->record.durableAt = pause.time.value_or(at.time);
        }
    } else if (!isClosed) {
        setTimes(*found, pause, pause.kind == PauseKind::Load ? Time() : at.time);
        const bool background =
            pause.stage == PauseStage::Scheduled || pause.stage == PauseStage::Staged;
        found->inBackground |= background;
        found->endsSilently |= pause.stage == PauseStage::Staged;
        found->record.ok = (found->record.ok && !background) || pause.stage == PauseStage::Ends ||
                           pause.kind == PauseKind::Eval;
    }
    return isNew;
}

void PauseList::addWhole(PhaseRecord record) {
    Pause& added = pauses_.emplace_back();
    added.record = std::move(record);
    added.stamped = added.beginKnown = added.endKnown = true;
}

void PauseList::setTimerLength(PauseKind kind, Duration length, Time notBefore) {
    for (Pause& pause : open() | std::views::reverse) {
        if (pause.record.name != nameOfPause(kind)) {
            continue;
        }
        // The timer starts before the first message, and stops after the last.
        TimeRange& range = pause.record.range;
        if (!range.empty() && range.length() < length) {
            range.begin =
                std::clamp(range.end - length, std::min(notBefore, range.begin), range.begin);
        }
        range.end = std::max(range.end, range.begin + length);
        pause.record.estimated = false;
        pause.hasTimer = true;
        return;
    }
}

void PauseList::nameLoads(StepNumber stepsBefore) {
    for (Pause& pause : pauses_) {
        if (pause.record.name == loadName && stepsBefore <= 0) {
            pause.record.name = "load_weights";
        } else if (pause.record.name == loadName) {
            pause.record.step = stepsBefore;
            pause.record.ok = true;
        }
    }
}

std::optional<Time> PauseList::end() const {
    std::optional<Time> latest;
    for (const Pause& pause : std::span(pauses_).subspan(closed_)) {
        latest = std::max(latest.value_or(pause.record.range.end), pause.record.range.end);
    }
    return latest;
}

/// An evaluation usually takes longer than a save, and one of unknown length goes first.
PauseList::Pause* PauseList::takerOfSpareTime(const Interval& interval) {
    const auto taker = std::ranges::max_element(open(), {}, [](const Pause& pause) {
        return std::pair(pause.record.estimated, pause.record.name == evalName);
    });
    if (taker == open().end()) {
        return nullptr;
    }
    const bool mayGrow = taker->record.estimated || (taker->record.name == evalName &&
                                                     !interval.stepsMeasured && !taker->hasTimer);
    return mayGrow ? &*taker : nullptr;
}

void PauseList::lengthen(Pause& pause, Duration spare, const Interval& interval) {
    TimeRange room{interval.range.begin, interval.range.end - interval.lastStep};
    for (const Pause& other : open()) {
        if (&other < &pause) {
            room.begin = std::max(room.begin, other.record.range.end);
        } else if (&other > &pause && other.stamped) {
            room.end = std::min(room.end, other.record.range.begin);
        }
    }
    TimeRange& range = pause.record.range;
    const Duration before =
        pause.beginKnown ? Duration() : std::clamp(range.begin - room.begin, Duration(), spare);
    const Duration after = pause.stamped && pause.endKnown
                               ? Duration()
                               : std::clamp(room.end - range.end, Duration(), spare - before);
    range = {range.begin - before, range.end + after};
    for (Pause& other : open()) {
        if (&other > &pause && !other.stamped) {
            other.record.range = {other.record.range.begin + after, other.record.range.end + after};
        }
    }
}

Duration PauseList::fitInto(const Interval& interval) {
    const auto taken = [&] {
        Duration sum{};
        TimeRange rest = interval.range;
        for (const Pause& pause : open()) {
            const TimeRange inside = pause.record.range.clippedTo(rest);
            sum += inside.length();
            rest.begin = inside.end;
        }
        return sum;
    };
    for (Pause& pause : open()) {
        // A bar's own time can exceed the interval by its rounding.
        const Time latest = std::max(interval.range.begin, interval.range.end - interval.lastStep);
        if (!pause.stamped && pause.record.range.begin >= interval.range.begin) {
            pause.record.range = pause.record.range.clippedTo({interval.range.begin, latest});
        }
    }
    if (!interval.ofSteps) {
        return taken();
    }
    const Duration spare = interval.range.length() - *interval.ofSteps - taken();
    const Duration least = scaled(*interval.ofSteps, leastSpareShare);
    if (Pause* taker = takerOfSpareTime(interval); taker != nullptr && spare > least) {
        lengthen(*taker, spare, interval);
    } else if (interval.endsEpoch && !anyOpen() &&
               spare > scaled(*interval.ofSteps, leastSpareShareAtEpochEnd) + 1s) {
        pauses_.emplace_back().record = {{interval.range.begin, interval.range.begin + spare},
                                         "between epochs",
                                         {},
                                         {},
                                         true,
                                         {},
                                         interval.where,
                                         true};
    }
    return taken();
}

void PauseList::move(Duration distance) {
    for (Pause& pause : open()) {
        if (TimeRange& range = pause.record.range; !pause.stamped) {
            range = {range.begin + distance, range.end + distance};
        }
    }
}

void PauseList::close(Duration shift) {
    move(-shift);
    const auto [first, last] = std::ranges::remove_if(open(), [](const Pause& pause) {
        return pause.record.name == evalName && pause.record.range.empty();
    });
    pauses_.resize(pauses_.size() - static_cast<std::size_t>(last - first));
    closed_ = pauses_.size();
}

void PauseList::completeSaves(std::optional<Time> time) {
    for (Pause& pause : pauses_) {
        const bool isOpen = &pause >= pauses_.data() + closed_;
        if (pause.record.name != saveName || pause.record.ok || !(isOpen || pause.endsSilently)) {
            continue;
        }
        pause.record.ok = true;
        if (time && pause.stamped && !pause.endKnown) {
            pause.record.range.end = std::max(pause.record.range.end, *time);
        }
    }
}

void PauseList::interruptSave(const FaultRecord& fault) {
    if (!anyOpen()) {
        return;
    }
    Pause& last = pauses_.back();
    const bool longAfter = last.stamped && !fault.estimated &&
                           fault.time > last.record.range.end + longestQuietInPause;
    if (last.record.name == saveName && !last.endKnown && !longAfter &&
        fault.where.line - last.lastLine < longestTraceback) {
        last.record.ok = false;
    }
}

std::vector<PhaseRecord> PauseList::take(const LaunchRecord& launch) {
    std::vector<PhaseRecord> records;
    for (Pause& pause : std::exchange(pauses_, {})) {
        TimeRange& range = pause.record.range;
        if (!pause.stamped) {
            range = {mapTime(range.begin, launch.stepsStored, launch.stepsPlaced),
                     mapTime(range.end, launch.stepsStored, launch.stepsPlaced)};
        }
        // Its line came before the launch's first timestamp.
        if (launch.begin && hasDate(*launch.begin) && !hasDate(range.begin)) {
            range = {*launch.begin - range.length(), *launch.begin};
        }
        records.push_back(std::move(pause.record));
    }
    closed_ = 0;
    return records;
}

void PauseList::Pause::serialize(ReaderState& state) {
    state(record, stamped, beginKnown, endKnown, stepKnown, inBackground, endsSilently, lastLine,
          lastLength, earlierLengths, lastWasResult, hasTimer);
}

void PauseList::serialize(ReaderState& state) {
    state(pauses_, closed_);
    ReaderState::require(closed_ <= pauses_.size());
}

} // namespace badput
