#include "core/analysis/goodput/step_index.h"
#include "core/model/large_vectors.h"

namespace badput {

namespace {

/// About the square root of the most steps, which balances the two ends against the blocks between.
constexpr std::size_t lengthsPerBlock = 2048;

/// How many of the steps that `step` stands for had ended by `time`.
std::int64_t endedBy(const Step& step, Time time) {
    if (time >= step.range.end) {
        return step.count;
    }
    return static_cast<std::int64_t>(static_cast<double>(step.count) *
                                     ratio(time - step.range.begin, step.range.length()));
}

std::int64_t endedBefore(const Step& step, TimeRange range) {
    return range.begin <= step.range.begin ? 0 : endedBy(step, range.begin);
}

std::int64_t endedIn(const Step& step, TimeRange range) {
    return endedBy(step, range.end) - endedBefore(step, range);
}

bool lacksSettingForMfu(const History& history, const Step& step) {
    const Capacity& capacity = history.settings.at(step.range.middle());
    return !history.settings.weighsGpus() || !capacity.peakFlops ||
           !capacity.knowsFlops(capacity.tokensOf(*step.logged).has_value());
}

} // namespace

StepSums& StepSums::operator+=(const StepSums& later) {
    first = first && later.first ? std::min(first, later.first) : std::max(first, later.first);
    last = std::max(last, later.last);
    kept += later.kept;
    discarded += later.discarded;
    averaged += later.averaged;
    fewest = std::min(fewest, later.fewest);
    most = std::max(most, later.most);
    any |= later.any;
    firstWithoutMfu = firstWithoutMfu != nullptr ? firstWithoutMfu : later.firstWithoutMfu;
    return *this;
}

StepIndex::StepIndex(const History& history) : history_(&history), lengths_(history.stepCount) {
    reserveLarge(steps_, history.stepCount);
    for (const Attempt& attempt : history.attempts) {
        for (const Step& step : attempt.steps) {
            steps_.push_back(&step);
        }
        for (const Phase& phase : attempt.phases) {
            if (phase.ok &&
                (phase.state == State::CheckpointSave || phase.state == State::CheckpointLoad)) {
                checkpointEnds_[phase.state].push_back(phase.range.end);
            }
        }
    }
    for (std::vector<Time>& ends : checkpointEnds_.values) {
        std::ranges::sort(ends);
    }
    sums_ = {steps_.size(), [&](StepSums& sums, std::size_t index) {
                 add(sums, *steps_[index], steps_[index]->range);
                 lengths_[index] = {steps_[index]->each(), steps_[index]->count};
             }};
    inSlices(lengths_.size(), [&](std::size_t first, std::size_t end) {
        for (std::size_t at = (first + lengthsPerBlock - 1) / lengthsPerBlock * lengthsPerBlock;
             at < end; at += lengthsPerBlock) {
            sortBlock(
                std::span(lengths_).subspan(at, std::min(lengthsPerBlock, lengths_.size() - at)));
        }
    });
}

void StepIndex::sortBlock(std::span<Length> block) {
    std::ranges::sort(block, {}, &Length::each);
    for (std::size_t i = 1; i < block.size(); ++i) {
        block[i].steps += block[i - 1].steps;
    }
}

StepIndex::Selection StepIndex::select(TimeRange range) const {
    const auto countWhile = [&](auto test) {
        return static_cast<std::size_t>(std::ranges::partition_point(steps_, test) -
                                        steps_.begin());
    };
    Selection found;
    found.first = countWhile([&](const Step* step) { return step->range.begin < range.begin; });
    found.end = std::max(
        found.first, countWhile([&](const Step* step) { return step->range.end <= range.end; }));
    if (found.first > 0 && steps_[found.first - 1]->range.overlaps(range)) {
        found.cutAtBegin = steps_[found.first - 1];
    }
    if (found.end < steps_.size() && steps_[found.end]->range.overlaps(range)) {
        found.cutAtEnd = steps_[found.end];
    }
    return found;
}

void StepIndex::add(StepSums& sums, const Step& step, TimeRange range) const {
    sums.any = true;
    if (sums.firstWithoutMfu == nullptr && step.kept && lacksSettingForMfu(*history_, step)) {
        sums.firstWithoutMfu = &step;
    }
    const std::int64_t count = endedIn(step, range);
    if (count == 0) {
        return;
    }
    const StepNumber first = step.first() + endedBefore(step, range);
    sums.first = std::min(sums.first.value_or(first), first);
    sums.last = std::max(sums.last.value_or(first), first + count - 1);
    (step.kept ? sums.kept : sums.discarded) += count;
    sums.averaged += step.averaged ? count : 0;
    sums.fewest = std::min(sums.fewest, count);
    sums.most = std::max(sums.most, count);
}

StepSums StepIndex::sumOver(TimeRange range) const {
    const Selection selection = select(range);
    StepSums sums;
    if (selection.cutAtBegin != nullptr) {
        add(sums, *selection.cutAtBegin, range);
    }
    sums_.addTo(sums, selection.first, selection.end,
                [&](StepSums& to, std::size_t index) { add(to, *steps_[index], range); });
    if (selection.cutAtEnd != nullptr) {
        add(sums, *selection.cutAtEnd, range);
    }
    return sums;
}

std::optional<Duration> StepIndex::medianIn(TimeRange range) const {
    const StepSums sums = sumOver(range);
    const std::int64_t total = sums.kept + sums.discarded;
    if (total == 0) {
        return std::nullopt;
    }
    const Selection selection = select(range);
    std::vector<std::span<const Length>> blocks;
    std::vector<Length> loose;
    for (std::size_t at = selection.first; at < selection.end;) {
        if (at % lengthsPerBlock == 0 && at + lengthsPerBlock <= selection.end) {
            blocks.push_back(std::span(lengths_).subspan(at, lengthsPerBlock));
            at += lengthsPerBlock;
        } else {
            loose.push_back({steps_[at]->each(), steps_[at]->count});
            ++at;
        }
    }
    for (const Step* cut : {selection.cutAtBegin, selection.cutAtEnd}) {
        if (cut != nullptr) {
            loose.push_back({cut->each(), endedIn(*cut, range)});
        }
    }
    sortBlock(loose);
    blocks.emplace_back(loose);

    // Each round halves the lengths that are left, and narrows every block to those.
    const auto lengthOfNth = [&](std::int64_t nth) {
        std::vector<std::span<const Length>> left = blocks;
        std::vector<std::size_t> upTo(blocks.size());
        Duration low{};
        for (Duration high = history_->window.length(); low < high;) {
            const Duration middle = low + (high - low) / 2;
            std::int64_t count = 0;
            for (std::size_t i = 0; i < left.size(); ++i) {
                upTo[i] = static_cast<std::size_t>(
                    std::ranges::upper_bound(left[i], middle, {}, &Length::each) - left[i].begin());
                const Length* end = left[i].data() + upTo[i];
                count += end == blocks[i].data() ? 0 : std::prev(end)->steps;
            }
            for (std::size_t i = 0; i < left.size(); ++i) {
                left[i] = count >= nth ? left[i].first(upTo[i]) : left[i].subspan(upTo[i]);
            }
            std::tie(low, high) =
                count >= nth ? std::pair(low, middle) : std::pair(middle + Duration(1), high);
        }
        return low;
    };
    // As in `WeightedLengths`, the two middle lengths are averaged only if all weigh the same.
    const Duration lower = lengthOfNth((total + 1) / 2);
    return sums.fewest == sums.most ? lower + (lengthOfNth(total / 2 + 1) - lower) / 2 : lower;
}

std::int64_t StepIndex::countEnded(State state, TimeRange range) const {
    const std::vector<Time>& ends = checkpointEnds_[state];
    return std::ranges::upper_bound(ends, range.end) - std::ranges::lower_bound(ends, range.begin);
}

} // namespace badput
