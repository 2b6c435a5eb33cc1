#include "core/analysis/slowdowns/pace.h"

#include "core/analysis/in_slices.h"
#include "core/analysis/statistics.h"
#include "core/model/large_vectors.h"

#include <cmath>

namespace badput {
namespace {

/// Efficiency changes with the batch, so only steps whose work is within this, or within three
/// deviations, are compared.
constexpr double similar = 0.1;
constexpr double similarInNoise = 3;
/// The time follows the work unless dividing by the work makes it this much noisier.
constexpr double mostAddedNoise = 1.5;
constexpr Share leastNoise = 1e-3;
/// A part of a step is used only if nearly all steps log it.
constexpr Share nearlyAll = 0.95;

void splitIntoParts(Pace& pace, double total, bool byRanks, bool byJob) {
    const JobStep& logged = *pace.step->logged;
    const auto seconds = [&](Duration time) { return toSeconds(time) * pace.perLogged; };
    if (byRanks && logged.balance.work) {
        pace.stageExcess = seconds(logged.balance.stageExcess);
        pace.spread = seconds(logged.balance.spread);
        pace.parts[Part::Work] =
            std::min(total, seconds(*logged.balance.work) + pace.stageExcess + pace.spread);
        pace.parts[Part::Data] =
            std::min(total - pace.parts[Part::Work], seconds(logged.balance.data));
        pace.parts[Part::Transfer] = total - pace.total();
    } else {
        pace.parts[Part::Data] = byJob ? std::min(total, seconds(logged.data.valueOr({}))) : 0;
        pace.parts[Part::Transfer] =
            byJob ? std::min(total - pace.total(), seconds(logged.comm.valueOr({}))) : 0;
        pace.parts[Part::Work] = total - pace.total();
    }
}

void replaceInSorted(std::vector<double>& sorted, double leaving, double entering) {
    auto place = std::min(std::ranges::find(sorted, leaving), sorted.end() - 1);
    for (; place != sorted.begin() && *(place - 1) > entering; --place) {
        *place = *(place - 1);
    }
    for (; place + 1 != sorted.end() && *(place + 1) < entering; ++place) {
        *place = *(place + 1);
    }
    *place = entering;
}

double plannedWork(const History& history, const Step& step) {
    const Capacity& capacity = history.settings.at(step.range.middle());
    const double tokens = capacity.tokensOf(*step.logged).value_or(0);
    const auto flops = capacity.flopsOf(*step.logged);
    // Logged tokens show a batch ramp that the settings leave out.
    const double planned =
        capacity.plannedTokens().value_or(step.logged->jobTokens && flops ? 0 : tokens);
    const bool fixedFlops = capacity.hasFixedFlops();
    if (fixedFlops && tokens > 0) {
        return planned > 0 ? *flops * tokens / planned : *flops * tokens;
    }
    return std::max(flops.value_or(tokens), 1.0);
}

/// Token counts may jitter while the time of a padded step does not.
void setLoads(std::span<Pace> paces, std::span<const double> works) {
    if (std::ranges::adjacent_find(works, std::not_equal_to()) == works.end()) {
        return;
    }
    std::vector<double> raw;
    std::vector<double> perWork;
    for (std::size_t i = 0; i < paces.size(); ++i) {
        raw.push_back(paces[i].total());
        perWork.push_back(raw.back() * works.front() / works[i]);
    }
    const bool follows =
        noiseOf(perWork) <= mostAddedNoise * noiseOf(raw) + leastNoise * raw.front();
    for (std::size_t i = 0; i < paces.size() && follows; ++i) {
        paces[i].load = works[i] / works.front();
    }
}

} // namespace

std::vector<Pace> measurePaces(const History& history, const Derived& derived,
                               std::vector<Detection>& detections) {
    std::vector<Pace> paces;
    reserveLarge(paces, derived.steps.size());
    std::vector<double> totals;
    totals.reserve(derived.steps.size());
    std::size_t withWork = 0;
    std::size_t withWaits = 0;
    for (const Attempt& attempt : history.attempts) {
        for (const Step& step : attempt.steps) {
            const Duration logged = step.logged->range.length();
            if (step.each() > Duration() && logged > Duration()) {
                paces.push_back(
                    {&attempt, &step, step.averaged ? ratio(step.each(), logged) : 1, 1, 0, 0, {}});
                totals.push_back(toSeconds(step.each()));
                withWork += step.logged->balance.work ? 1U : 0U;
                withWaits += step.logged->data || step.logged->comm ? 1U : 0U;
            }
        }
    }
    for (const RankEpisode& episode : derived.episodes) {
        Detection& detection = detections.emplace_back(Detection{episode.cause, {}, &episode});
        const JobStep* first = &derived.steps.at(episode.firstStep);
        auto pace = std::ranges::lower_bound(paces, first, {},
                                             [](const Pace& p) { return p.step->logged; });
        for (; pace != paces.end() && pace->step->logged - first < std::ssize(episode.costs);
             ++pace) {
            const auto index = static_cast<std::size_t>(pace - paces.begin());
            const Duration cost =
                episode.costs[static_cast<std::size_t>(pace->step->logged - first)];
            detection.costs.emplace_back(
                index, std::min(toSeconds(cost) * pace->perLogged, totals[index]));
            totals[index] -= detection.costs.back().second;
        }
    }
    // Parts that come and go with the logging would look like changes of pace.
    const auto mostly = [&](std::size_t count) {
        return static_cast<double>(count) >= nearlyAll * static_cast<double>(paces.size());
    };
    inSlices(paces.size(), [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            splitIntoParts(paces[i], totals[i], mostly(withWork), mostly(withWaits));
        }
    });
    return paces;
}

std::vector<Shift> findRegimes(const History& history, std::vector<Pace>& paces) {

    const std::vector<double> works =
        seriesFrom(paces, [&](const Pace& p) { return plannedWork(history, *p.step); });
    const std::vector<double> steady = runningMedian(works, 2);
    const double tolerance =
        works.empty()
            ? 0
            : std::max(similar, similarInNoise * noiseOf(works) / median(evenSample(works)));
    const auto hardware = [&](std::size_t i) {
        const Capacity& capacity = history.settings.at(paces[i].step->range.middle());
        return std::tuple(capacity.gpus, capacity.peakFlops, capacity.settings.number("seq_len"));
    };
    std::vector<Shift> regimes;
    for (std::size_t i = 0; i < paces.size(); ++i) {
        const std::size_t first = regimes.empty() ? 0 : regimes.back().first;
        const bool samePeriod =
            i > 0 && &history.settings.at(paces[i].step->range.middle()) ==
                         &history.settings.at(paces[i - 1].step->range.middle());
        const auto ranksAt = [&](std::size_t at) {
            return paces[at].attempt->steps.front().logged->ranks;
        };
        const bool resized =
            i > 0 && ranksAt(i) != ranksAt(i - 1) && !history.settings.weighsGpus();
        // A job that starts over may train another model, unless the records give its work.
        const bool mayDiffer = i > 0 && paces[i].attempt != paces[i - 1].attempt && works[i] <= 1 &&
                               paces[i].attempt->stepsBefore &&
                               *paces[i].attempt->stepsBefore <= paces[i].step->count;
        if (i == 0 || resized || mayDiffer || std::abs(steady[i] / steady[first] - 1) > tolerance ||
            (!samePeriod && hardware(i) != hardware(first))) {
            regimes.push_back({i, i});
        }
        regimes.back().last = i;
    }
    for (const Shift regime : regimes) {
        setLoads(std::span(paces).subspan(regime.first, regime.length()),
                 std::span(works).subspan(regime.first, regime.length()));
    }
    return regimes;
}

double noiseOf(std::span<const double> values) {
    // The median distance between two normal values, in deviations.
    constexpr double medianChange = 0.954;
    std::vector<double> changes;
    for (std::size_t i = 1; i < values.size(); i += sampleStride(values.size())) {
        changes.push_back(std::abs(values[i] - values[i - 1]));
    }
    return changes.empty() ? 0 : quantileInPlace(changes, 0.5) / medianChange;
}

std::vector<double> runningMedian(std::span<const double> values, std::size_t radius) {
    std::vector<double> medians(values.size());
    const std::size_t width = std::min(2 * radius + 1, values.size());
    const auto windowAt = [&](std::size_t i) {
        return std::min(i - std::min(i, radius), values.size() - width);
    };
    inSlices(values.size(), [&](std::size_t first, std::size_t end) {
        const auto around = values.subspan(windowAt(first), width);
        std::vector<double> window(around.begin(), around.end());
        std::ranges::sort(window);
        for (std::size_t i = first; i < end; ++i) {
            if (i > first && windowAt(i) != windowAt(i - 1)) {
                replaceInSorted(window, values[i - radius - 1], values[i + radius]);
            }
            medians[i] = window[(width - 1) / 2];
        }
    });
    return medians;
}

} // namespace badput
