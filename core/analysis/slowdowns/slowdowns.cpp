#include "core/analysis/slowdowns/slowdowns.h"

#include "core/analysis/in_slices.h"
#include "core/analysis/slowdowns/imbalance.h"
#include "core/analysis/slowdowns/level_shifts.h"
#include "core/analysis/slowdowns/transients.h"
#include "core/analysis/statistics.h"

#include <fmt/format.h>
#include <numeric>
#include <re2/re2.h>

namespace badput {
namespace {

/// Ranks that are slow in nine of ten steps are always slow.
constexpr Share alwaysSlow = 0.9;
/// Pieces of an episode that are this many steps apart are one. So many earlier ones are tried.
constexpr StepNumber nearby = 10;
constexpr std::size_t mostRecentEpisodes = 50;
/// A step at an edge that lost less than this share of the episode's mean is noise.
constexpr Share leastEdgeCost = 0.03;
/// A finding is too small to act on if it cost less than this share of the steps' time and less
/// than a minute, unless it names ranks for many steps. So many of one cause are folded into one.
constexpr Share leastShareToActOn = 0.002;
constexpr double leastSecondsToActOn = 60;
constexpr std::size_t stepsToActOn = 30;
constexpr std::int64_t fewestFolded = 3;
/// Steps that lose so many times the noise between neighbours are certainly slow.
constexpr double certainOverNoise = 3;

double costOf(const Detection& detection) {
    double sum = 0;
    for (const auto& cost : detection.costs) {
        sum += cost.second;
    }
    return sum;
}

/// Without stage records, a whole stage's worth of ranks that is always slow is the heavy stage.
void reclassifyHeavyStage(const History& history, std::size_t steps, Detection& detection,
                          const Pace& first) {
    const double stages =
        history.settings.at(first.step->range.middle()).settings.number("pp").value_or(1);
    const RankRecord* place =
        history.ranks.at(detection.episode->ranks.front(), first.step->range.middle());
    if (detection.cause == SlowCause::Straggler && stages > 1 &&
        (place == nullptr || !place->stage) &&
        static_cast<double>(detection.costs.size()) >= alwaysSlow * static_cast<double>(steps) &&
        static_cast<double>(detection.episode->ranks.size()) * stages >=
            first.step->logged->ranks) {
        detection.cause = SlowCause::StageImbalance;
        detection.episode = nullptr;
    }
}

/// One episode comes in pieces where a restart redid healthy steps, or a long warm-up was split.
bool continues(const Detection& earlier, const Detection& later, const std::vector<Pace>& paces) {

    const auto ranksOf = [](const Detection& d) {
        return d.episode != nullptr ? d.episode->ranks : std::vector<Rank>();
    };
    const Pace& end = paces[earlier.costs.back().first];
    const Pace& start = paces[later.costs.front().first];
    return earlier.cause == later.cause && start.step->first() - end.step->last <= nearby &&
           (later.cause != SlowCause::Warmup || start.attempt == end.attempt) &&
           ranksOf(earlier) == ranksOf(later) && earlier.slowStage == later.slowStage &&
           earlier.inCollectives == later.inCollectives;
}

/// Noise just outside an episode gets counted in, at next to no cost.
void trimEdges(Detection& detection) {
    auto& costs = detection.costs;
    const auto matters = [least = leastEdgeCost * costOf(detection) /
                                  static_cast<double>(costs.size())](const auto& cost) {
        return cost.second > least;
    };
    costs.erase(std::ranges::find_if(costs.rbegin(), costs.rend(), matters).base(), costs.end());
    costs.erase(costs.begin(), std::ranges::find_if(costs, matters));
}

/// The importer joins the lines of a clock that counts whole seconds, until a second is little of
/// their time. A pause cuts that short, and each such group of steps may be off by a second.
void dropRounding(const History& history, Detection& detection, const std::vector<Pace>& paces) {
    constexpr Duration shortestExactGroup = std::chrono::seconds(25);
    const Attempt& attempt = *paces[detection.costs.front().first].attempt;
    const LoggedAttempt* logged = history.assembly->attemptAt(attempt.range.middle());
    if (logged == nullptr || logged->steps.perRank || attempt.timing == StepTiming::Lengths ||
        logged->steps.steps < 2 * std::ssize(attempt.logged)) {
        return;
    }
    const auto beyondRounding = [&](const std::pair<std::size_t, double>& cost) {
        const Step& step = *paces[cost.first].step;
        return cost.second * static_cast<double>(step.count) -
               (step.worked < shortestExactGroup ? 1 : 0);
    };
    // Each pause stands alone, while the steps of any other slowdown are judged together.
    if (detection.cause == SlowCause::Pause) {
        if (std::erase_if(detection.costs,
                          [&](const auto& cost) { return beyondRounding(cost) <= 0; }) > 0) {
            detection.period.reset();
        }
    } else if (std::transform_reduce(detection.costs.begin(), detection.costs.end(), 0.0,
                                     std::plus(), beyondRounding) <= 0) {
        detection.costs.clear();
    }
}

std::vector<Detection> keptEpisodes(const History& history, std::vector<Detection> detections,
                                    const std::vector<Pace>& paces) {
    for (Detection& detection : detections) {
        std::erase_if(detection.costs,
                      [&](const auto& cost) { return !paces[cost.first].step->kept; });
        if (!detection.costs.empty()) {
            trimEdges(detection);
        }
        if (!detection.costs.empty()) {
            dropRounding(history, detection, paces);
        }
    }
    std::erase_if(detections, [](const Detection& d) { return d.costs.empty(); });
    std::ranges::stable_sort(detections, {},
                             [](const Detection& d) { return d.costs.front().first; });
    std::vector<Detection> episodes;
    for (Detection& detection : detections) {
        const auto recent =
            std::span(episodes).last(std::min<std::size_t>(episodes.size(), mostRecentEpisodes));
        const auto same = std::ranges::find_if(
            recent, [&](const Detection& d) { return continues(d, detection, paces); });
        if (same == recent.end()) {
            episodes.push_back(std::move(detection));
        } else {
            same->costs.insert(same->costs.end(), detection.costs.begin(), detection.costs.end());
            std::ranges::sort(same->costs);
        }
    }
    return episodes;
}

std::vector<Detection> withSmallOnesFolded(std::vector<Detection> episodes,
                                           const std::vector<Pace>& paces) {
    double total = 0;
    for (const Pace& pace : paces) {
        total += toSeconds(pace.step->each());
    }
    const auto isSmall =
        [least = std::min(leastShareToActOn * total, leastSecondsToActOn)](const Detection& d) {
            return costOf(d) < least && d.cause != SlowCause::Warmup &&
                   (d.episode == nullptr || d.costs.size() < stepsToActOn);
        };
    for (const SlowCause cause : allOf<SlowCause>()) {
        const auto small = std::ranges::stable_partition(
            episodes, [&](const Detection& d) { return d.cause != cause || !isSmall(d); });
        if (std::ssize(small) < fewestFolded) {
            continue;
        }
        std::map<std::size_t, double> costs;
        for (const Detection& detection : small) {
            for (const auto& [index, cost] : detection.costs) {
                costs[index] += cost;
            }
        }
        Detection all{
            .cause = cause, .costs = {costs.begin(), costs.end()}, .folded = std::ssize(small)};
        episodes.erase(small.begin(), small.end());
        episodes.push_back(std::move(all));
    }
    std::ranges::stable_sort(
        episodes, {}, [](const Detection& d) { return std::pair(d.costs.front().first, d.cause); });
    return episodes;
}

Confidence confidenceOf(const Detection& detection, double noise) {
    if (detection.episode != nullptr) {
        return detection.episode->confidence;
    }
    // An imbalance is read off the ranks' own work, and not inferred from the pace.
    const bool measured =
        detection.cause == SlowCause::StageImbalance || detection.cause == SlowCause::LoadImbalance;
    return measured || costOf(detection) >=
                           certainOverNoise * noise * static_cast<double>(detection.costs.size())
               ? Confidence::Certain
               : Confidence::Likely;
}

std::vector<Rank> suspectsOf(const History& history, const Detection& detection, Time time) {
    if (detection.episode != nullptr) {
        return detection.episode->ranks;
    }
    std::vector<Rank> ranks = detection.slowStage ? history.ranks.ranks() : std::vector<Rank>();
    std::erase_if(ranks, [&](Rank rank) {
        return history.ranks.at(rank, time)->stage != detection.slowStage;
    });
    return ranks;
}

std::string evaluationOptionOf(const History& history, const Step& step, StepNumber period) {
    static const RE2 name(
        R"((?i)(?:^|[_.])(?:eval|val)\w*_(?:interval|steps|every|freq)\w*$|steps_per_eval$)");
    if (const LoggedAttempt* attempt = history.assembly->attemptAt(step.range.middle())) {
        for (const auto& [key, value] : attempt->arguments) {
            if (value == std::to_string(period) && RE2::PartialMatch(key, name)) {
                return key;
            }
        }
    }
    return {};
}

bool isTransient(const Detection& detection) {
    return detection.cause == SlowCause::Pause || detection.cause == SlowCause::AsyncSave ||
           detection.cause == SlowCause::Warmup;
}

/// The seconds that each step lost to pauses, saves and warm-ups, by index among the paces.
std::vector<double> transientCosts(const std::vector<Detection>& episodes, std::size_t paces) {
    std::vector<double> costs(episodes.empty() ? 0 : paces);
    for (const Detection& episode : episodes) {
        for (const auto& [index, cost] : episode.costs) {
            costs[index] += isTransient(episode) ? cost : 0;
        }
    }
    return costs;
}

/// A pause inside a lasting slowdown is no part of the usual time that it is compared with.
Share slowerBy(const Detection& detection, const std::vector<Pace>& paces,
               std::span<const double> transient) {
    double usual = 0;
    for (const auto& [index, cost] : detection.costs) {
        usual += toSeconds(paces[index].step->each()) - cost -
                 (isTransient(detection) ? 0 : transient[index]);
    }
    return costOf(detection) / std::max(usual, 1e-9);
}

Finding findingOf(const History& history, const Detection& detection,
                  const std::vector<Pace>& paces) {
    const Step& first = *paces[detection.costs.front().first].step;
    const Step& last = *paces[detection.costs.back().first].step;
    Finding finding;
    finding.cause = detection.cause;
    finding.scope = detection.slowStage ? SlowScope::Stage : SlowScope::Job;
    finding.scope = detection.episode != nullptr ? SlowScope::Ranks : finding.scope;
    finding.range = first.range.unitedWith(last.range);
    finding.firstStep = first.first();
    finding.lastStep = last.last;
    for (const auto& cost : detection.costs) {
        finding.slowSteps += paces[cost.first].step->count;
    }
    finding.period = detection.period;
    finding.evaluationOption =
        finding.period ? evaluationOptionOf(history, first, *finding.period) : "";
    finding.drifts = detection.drifts;
    finding.inCollectives = detection.inCollectives;
    finding.folded = detection.folded;
    finding.episode = detection.episode;
    finding.worstStep =
        paces[std::ranges::max(detection.costs, {}, [](const auto& c) { return c.second; }).first]
            .step->logged;
    finding.ranks = suspectsOf(history, detection, finding.range.middle());
    for (const Rank rank : finding.ranks) {
        for (const Time time :
             {finding.range.begin + Duration(1), finding.range.end - Duration(1)}) {
            finding.hosts.push_back(history.ranks.hostOf(rank, time));
        }
    }
    sortUnique(finding.hosts);
    std::erase(finding.hosts, "");
    return finding;
}

Slowdowns chargeSteps(const History& history, const std::vector<Detection>& episodes,
                      const std::vector<Pace>& paces) {
    Slowdowns slowdowns{{}, {}, std::vector<std::size_t>(history.stepCount + 1)};
    std::vector<std::size_t>& first = slowdowns.firstShare;
    const double noise = episodes.empty() ? 0 : noiseOf(seriesFrom(paces, [](const Pace& pace) {
        return pace.total();
    }));
    const std::vector<double> transient = transientCosts(episodes, paces.size());
    for (const Detection& episode : episodes) {
        Finding& finding = slowdowns.findings.emplace_back(findingOf(history, episode, paces));
        finding.slower = slowerBy(episode, paces, transient);
        finding.confidence = confidenceOf(episode, noise);
        for (const auto& cost : episode.costs) {
            ++first[paces[cost.first].step->position];
        }
    }
    // Each step's place is filled from its end, which leaves `first` at its start.
    std::partial_sum(first.begin(), first.end(), first.begin());
    slowdowns.shares.resize(first.back());
    for (std::size_t finding = episodes.size(); finding-- > 0;) {
        for (const auto& [index, cost] : episodes[finding].costs) {
            const Step& step = *paces[index].step;
            slowdowns.shares[--first[step.position]] = {finding, cost / toSeconds(step.each())};
        }
    }
    return slowdowns;
}

} // namespace

Slowdowns findSlowdowns(const History& history, const Derived& derived) {
    if (history.traceOnly) {
        return chargeSteps(history, {}, {}); // The trace itself already splits its few steps.
    }
    std::vector<Detection> detections;
    std::vector<Pace> paces = measurePaces(history, derived, detections);
    for (Detection& detection : detections) {
        if (!detection.costs.empty() && detection.episode != nullptr) {
            reclassifyHeavyStage(history, paces.size(), detection,
                                 paces[detection.costs.front().first]);
        }
    }
    detectImbalance(paces, detections);
    const std::vector<Shift> regimes = findRegimes(history, paces);
    detectTransients(paces, regimes, std::max<std::int64_t>(std::ssize(derived.ranks), 2),
                     detections);
    for (const Shift regime : regimes) {
        detectLevelShifts(paces, regime, detections);
    }
    return chargeSteps(
        history, withSmallOnesFolded(keptEpisodes(history, std::move(detections), paces), paces),
        paces);
}

} // namespace badput
