#include "core/import/inference/step_style.h"

#include "core/import/inference/line_shapes.h"
#include "core/import/inference/step_candidates.h"
#include "core/import/launches/table_rows.h"
#include "core/import/text/scanning.h"
#include "core/io/patterns.h"

#include <ranges>

namespace badput {
namespace {

constexpr std::size_t bannerShapeLength = 60;
constexpr std::size_t mostBannersTried = 8;

bool showsTrouble(std::span<const ScannedLine> lines) {
    static const RE2 words(
        R"(^Traceback |^[\w.]*(?:Error|Interrupt)\b|CANCELLED AT|Killed|: error: |[Rr]esum(?:e|ed|ing) )",
        RE2::Latin1);
    return std::ranges::any_of(
        lines, [](const ScannedLine& line) { return contains(line.peeled.text, words); });
}

std::span<const ScannedLine> linesBetween(const SampledStep& first, const SampledStep& second) {
    return {first.line + 1, second.line};
}

bool beginsNextEpoch(const LoggedStep& before, const LoggedStep& step) {
    if (step.epoch && before.epoch && step.epoch != before.epoch) {
        return step.epoch > before.epoch && step.number <= before.number;
    }
    return step.number < before.number && before.total && before.number * 10 >= *before.total * 8 &&
           2 * step.number < *before.total;
}

/// Whether the job went on from one step to the next without a restart.
bool goesOn(const SampledStep& first, const SampledStep& second) {
    const LoggedStep& before = first.parsed.step;
    const LoggedStep& step = second.parsed.step;
    const bool sameEpoch = step.epoch && step.epoch == before.epoch && !step.elapsed;
    const bool inOrder =
        (step.number >= before.number && !(step.epoch < before.epoch)) ||
        (beginsNextEpoch(before, step) && !sameEpoch && !(step.epoch < before.epoch));
    const bool longAfter =
        first.parsed.stamp && second.parsed.stamp && second.line - first.line > 20 &&
        second.parsed.stamp->reading - first.parsed.stamp->reading > std::chrono::hours(1);
    return inOrder && !longAfter && !showsTrouble(linesBetween(first, second));
}

std::vector<const ScannedLine*> bannerCandidates(std::span<const ScannedLine> preamble) {
    // Worker processes print warnings whenever they start.
    static const RE2 recurring(
        R"((?i)warn|deprecat|accelerator|^\s|epoch|^\W*$|tensorflow/|external/)", RE2::Latin1);
    std::vector<const ScannedLine*> candidates;
    for (const ScannedLine& line : preamble.first(std::min<std::size_t>(preamble.size(), 200))) {
        const std::string shape = shapeOf(line.message(), bannerShapeLength);
        const auto isSame = [&](const ScannedLine* other) {
            return shapeOf(other->message(), bannerShapeLength) == shape;
        };
        if (line.bar == nullptr && candidates.size() < mostBannersTried &&
            std::ranges::count_if(shape, isLetter) >= 8 && !contains(line.peeled.text, recurring) &&
            !showsTrouble({&line, 1}) && std::ranges::none_of(candidates, isSame)) {
            candidates.push_back(&line);
        }
    }
    return candidates;
}

/// Without the number of its epoch, a restart near an epoch's end looks like the next epoch. But
/// that would not print the log's opening lines again word for word.
bool opensAgain(std::span<const ScannedLine* const> opening, const SampledStep& first,
                const SampledStep& second) {
    constexpr std::size_t linesCompared = 5;
    const auto recurs = [&](const ScannedLine* line) {
        return std::ranges::count(linesBetween(first, second), line->message(),
                                  &ScannedLine::message) > 0;
    };
    return !second.parsed.step.epoch && second.parsed.step.number < first.parsed.step.number &&
           opening.size() >= linesCompared &&
           std::ranges::all_of(opening.first(linesCompared), recurs);
}

/// The first two lines come again, after an error or a long silence.
bool startsAgainAfterFailing(std::span<const ScannedLine> lines, const Pattern& banner) {
    const auto shape = [](const ScannedLine& line) {
        return shapeOf(line.message(), bannerShapeLength);
    };
    std::size_t last = 0;
    std::optional<Time> before;
    for (std::size_t i = 1; i + 1 < lines.size(); ++i) {
        const auto& stamp = lines[i].peeled.stamp;
        if (banner.isIn(lines[i].peeled.text)) {
            const bool longAfter =
                stamp && before && stamp->reading - *before > std::chrono::minutes(5);
            if (i > last + 2 && shape(lines[i + 1]) == shape(lines[1]) &&
                shape(lines[1]) != shape(lines[0]) &&
                (longAfter || showsTrouble(lines.subspan(last, i - last)))) {
                return true;
            }
            last = i;
        }
        before = stamp ? stamp->reading : before;
    }
    return false;
}

void learnEpochSteps(StepStyle& style, const LoggedStep& last, const LoggedStep& next) {
    if (!last.total && style.epochSteps == 0) {
        style.epochSteps = last.number + std::max<StepNumber>(0, style.stride - next.number);
    }
}

/// Where the log begins later, a gap in the steps does less harm than an overlap.
Maybe<std::int64_t> firstEpochOf(const LoggedStep& first, const LoggedStep& last) {
    if (!first.epoch) {
        return {};
    }
    return *first.epoch == 1 || (last.epochs && last.epoch == last.epochs) ? 1 : 0;
}

} // namespace

std::vector<SampledStep> sampleSteps(const Rule& rule, std::span<const ScannedLine> lines) {
    constexpr std::size_t mostTableRows = 2000;
    std::vector<SampledStep> steps;
    const StepLineParser parser(rule);
    TableRows table(rule);
    const bool isTable = rule.format >= LineFormat::Json;
    for (const ScannedLine& line : lines) {
        if (const auto parsed = isTable ? table.read(line).step : parser.parse(line);
            parsed && (!rule.style.bar || parsed->step.number > 0)) {
            steps.push_back({&line, *parsed});
            steps.back().parsed.badTime = {};
        }
        if (isTable && steps.size() >= mostTableRows) {
            break;
        }
    }
    return steps;
}

Pattern inferLaunchBanner(std::span<const ScannedLine> lines, std::span<const SampledStep> steps) {
    const std::span<const ScannedLine> preamble =
        steps.empty() ? lines : std::span(lines.data(), steps.front().line);
    const auto candidates = bannerCandidates(preamble);
    for (const ScannedLine* candidate : candidates) {
        const Pattern pattern(patternOfStart(*candidate, bannerShapeLength));
        const auto isBanner = [&](const ScannedLine& line) {
            return pattern.isIn(line.peeled.text);
        };
        std::size_t atRestarts = 0;
        std::size_t atOtherTimes = 0;
        for (std::size_t i = 1; i < steps.size(); ++i) {
            if (std::ranges::any_of(linesBetween(steps[i - 1], steps[i]), isBanner)) {
                const bool restarts = !goesOn(steps[i - 1], steps[i]) ||
                                      opensAgain(candidates, steps[i - 1], steps[i]);
                ++(restarts ? atRestarts : atOtherTimes);
            }
        }
        // The log's very first words also tell of launches that made no steps.
        const bool isFirst =
            candidate == candidates.front() && candidate->number <= 3 && atOtherTimes == 0;
        if (atRestarts > atOtherTimes ||
            (isFirst && !steps.empty() &&
             std::any_of(steps.back().line + 1, std::to_address(lines.end()), isBanner)) ||
            (isFirst &&
             startsAgainAfterFailing({candidate, std::to_address(preamble.end())}, pattern))) {
            return pattern;
        }
    }
    return {};
}

bool comesOnceInLaunch(const Pattern& banner, std::span<const ScannedLine> lines,
                       std::span<const SampledStep> steps) {
    const ScannedLine* from = lines.data();
    for (const SampledStep& step : banner.empty() ? steps.first(0) : steps) {
        if (std::count_if(from, step.line, [&](const ScannedLine& line) {
                return banner.isIn(line.peeled.text);
            }) == 1) {
            return true;
        }
        from = step.line;
    }
    return false;
}

void learnStride(StepStyle& style, std::span<const StepNumber> numbers) {
    // Only the first few count, so that the answer stays the same as a log grows.
    constexpr std::size_t mostRises = 7;
    std::vector<StepNumber> rises;
    for (std::size_t i = 1; i < numbers.size() && rises.size() < mostRises; ++i) {
        rises.insert(rises.end(), numbers[i] > numbers[i - 1] ? 1 : 0, numbers[i] - numbers[i - 1]);
    }
    std::ranges::sort(rises);
    const StepNumber only = numbers.empty() ? 1 : std::max<StepNumber>(1, numbers.front());
    style.stride = rises.empty() ? only : rises[rises.size() / 2];
    for (const StepNumber number : numbers | std::views::take(3)) {
        style.fromZero |=
            !style.bar && (number == 0 || (style.stride > 2 && (number + 1) % style.stride == 0));
    }
}

void learnStyle(StepStyle& style, std::span<const ScannedLine> lines,
                std::span<const SampledStep> steps, const Pattern& banner) {
    std::vector<StepNumber> numbers(steps.size());
    std::ranges::transform(steps, numbers.begin(),
                           [](const SampledStep& step) { return step.parsed.step.number; });
    learnStride(style, numbers);
    std::size_t epochEnds = 0;
    std::size_t countsOn = 0;
    std::size_t stages = 0;
    std::size_t repeats = 0;
    std::size_t lateCopies = 0;
    StepNumber highest = -1;
    for (std::size_t i = 1; i < steps.size(); ++i) {
        const LoggedStep& before = steps[i - 1].parsed.step;
        const LoggedStep& step = steps[i].parsed.step;
        highest = std::max(highest, before.number);
        // A counter that is printed as "57K" stays the same for a while.
        if (beginsNextEpoch(before, step) && (step.number < before.number || countsOn == 0)) {
            ++epochEnds;
            learnEpochSteps(style, before, step);
            highest = -1;
        } else if (step.epoch > before.epoch && before.epoch) {
            countsOn += style.bar ? 0 : 1;
        } else if (step.number == before.number) {
            ++repeats;
        } else if (step.number < before.number) {
            stages += step.number <= 2 * style.stride &&
                              !showsTrouble(linesBetween(steps[i - 1], steps[i]))
                          ? 1U
                          : 0U;
        } else if (before.number < highest && step.number >= highest &&
                   step.number > before.number + style.stride) {
            ++lateCopies;
        }
    }
    style.copies = lateCopies > 0 || (!style.bar && 3 * repeats > steps.size());
    const bool hasPreamble =
        !steps.empty() && bannerCandidates({lines.data(), steps.front().line}).size() > 1;
    if (style.scope != CounterScope::Run) {
        if (countsOn > epochEnds) {
            style.scope = CounterScope::Run;
        } else if (stages > epochEnds && banner.empty() && !style.copies &&
                   (hasPreamble || stages > 2)) {
            style.scope = CounterScope::Stage;
        } else if (epochEnds > 0) {
            style.scope = CounterScope::Epoch;
        }
    }
    if (!style.firstEpoch && !steps.empty()) {
        style.firstEpoch = firstEpochOf(steps.front().parsed.step, steps.back().parsed.step);
    }
}

} // namespace badput
