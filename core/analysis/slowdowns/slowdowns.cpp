#include "core/analysis/slowdowns/slowdowns.h"

#include "core/analysis/history/evidence.h"
#include "core/analysis/slowdowns/imbalance.h"
#include "core/analysis/slowdowns/level_shifts.h"
#include "core/analysis/slowdowns/transients.h"
#include "core/analysis/statistics.h"
#include "core/model/resources.h"
#include "core/model/units.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace badput {
namespace {

/// Without stage records, a whole stage's worth of ranks that is always slow is the heavy stage.
void spareHeavyStage(const History& history, std::size_t steps, Detection& detection,
                     const Pace& first) {
    const double stages =
        history.settings.at(first.step->range.middle()).settings.number("pp").value_or(1);
    const RankRecord* place =
        history.ranks.at(detection.episode->ranks.front(), first.step->range.middle());
    if (detection.cause == SlowCause::Straggler && stages > 1 &&
        (place == nullptr || !place->stage) && detection.costs.size() * 10 >= steps * 9 &&
        static_cast<double>(detection.episode->ranks.size()) * stages >=
            first.step->logged->ranks) {
        detection.cause = SlowCause::StageImbalance;
        detection.episode = nullptr;
    }
}

/// One episode comes in pieces where a restart redid healthy steps, or a long warm-up was split.
bool continues(const Detection& earlier, const Detection& later, const std::vector<Pace>& paces) {
    constexpr StepNumber nearby = 10;
    const auto ranksOf = [](const Detection& d) {
        return d.episode != nullptr ? d.episode->ranks : std::vector<Rank>();
    };
    const Pace& end = paces[earlier.costs.back().first];
    const Pace& start = paces[later.costs.front().first];
    return earlier.cause == later.cause && start.step->first() - end.step->last <= nearby &&
           (later.cause != SlowCause::Warmup || start.attempt == end.attempt) &&
           ranksOf(earlier) == ranksOf(later) && earlier.slowStage == later.slowStage;
}

/// Noise just outside an episode gets counted in, at next to no cost.
void trimEdges(Detection& detection) {
    auto& costs = detection.costs;
    double sum = 0;
    for (const auto& cost : costs) {
        sum += cost.second;
    }
    const auto matters = [least = 0.03 * sum / static_cast<double>(costs.size())](
                             const auto& cost) { return cost.second > least; };
    costs.erase(std::ranges::find_if(costs.rbegin(), costs.rend(), matters).base(), costs.end());
    costs.erase(costs.begin(), std::ranges::find_if(costs, matters));
}

std::vector<Detection> keptEpisodes(std::vector<Detection> detections,
                                    const std::vector<Pace>& paces) {
    for (Detection& detection : detections) {
        std::erase_if(detection.costs,
                      [&](const auto& cost) { return !paces[cost.first].step->kept; });
        if (!detection.costs.empty()) {
            trimEdges(detection);
        }
    }
    std::erase_if(detections, [](const Detection& d) { return d.costs.empty(); });
    std::ranges::stable_sort(detections, {},
                             [](const Detection& d) { return d.costs.front().first; });
    std::vector<Detection> episodes;
    for (Detection& detection : detections) {
        const auto recent = std::span(episodes).last(std::min<std::size_t>(episodes.size(), 50));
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

class FindingWriter {
public:
    FindingWriter(const History& history, const Detection& detection,
                  const std::vector<Pace>& paces)
        : history_(&history), detection_(&detection),
          worst_(paces[std::ranges::max(detection.costs, {}, [](const auto& c) { return c.second; })
                           .first]
                     .step) {
        const Step& first = *paces[detection.costs.front().first].step;
        const Step& last = *paces[detection.costs.back().first].step;
        finding_.cause = detection.cause;
        finding_.range = first.range.unitedWith(last.range);
        finding_.firstStep = first.first();
        finding_.lastStep = last.last;
        finding_.period = detection.period;
        double lost = 0;
        double taken = 0;
        for (const auto& [index, cost] : detection.costs) {
            lost += cost;
            taken += toSeconds(paces[index].step->each());
        }
        slower_ = formatPercent(lost / std::max(taken - lost, 1e-9));
    }

    Finding write() {
        Cause& words = finding_.words;
        const std::string steps = formatSteps(finding_.firstStep, finding_.lastStep);
        if (detection_->episode != nullptr) {
            describeRanks(*detection_->episode, steps);
        } else if (detection_->slowStage) {
            describeStage(*detection_->slowStage, steps);
        } else {
            describeJob(steps);
        }
        citeIfAny(words, worst_->logged, "The step that lost most");
        words.advice = adviceFor(finding_);
        return std::move(finding_);
    }

private:
    /// Sets the culprits, and returns them in words.
    std::string blame(std::vector<Rank> ranks) {
        Cause& words = finding_.words;
        words.ranks = std::move(ranks);
        for (const Rank rank : words.ranks) {
            for (const Time time :
                 {finding_.range.begin + Duration(1), finding_.range.end - Duration(1)}) {
                words.hosts.push_back(history_->ranks.hostOf(rank, time));
            }
        }
        sortUnique(words.hosts);
        std::erase(words.hosts, "");
        std::string who = formatRanks(words.ranks);
        who[0] = 'R';
        return who + (words.hosts.size() == 1 ? " on " + words.hosts.front() : "");
    }

    void describeStage(int stage, const std::string& steps) {
        std::vector<Rank> ranks = history_->ranks.ranks();
        std::erase_if(ranks, [&](Rank rank) {
            return history_->ranks.at(rank, finding_.range.middle())->stage != stage;
        });
        finding_.words.title =
            (ranks.empty() ? "Ranks of no known stage" : blame(std::move(ranks))) + " ran slow";
        finding_.words.explanation = fmt::format("In {} a whole pipeline stage worked longer than "
                                                 "at other times, so steps were {} slower.",
                                                 steps, slower_);
    }

    void describeRanks(const RankEpisode& episode, const std::string& steps) {
        Cause& words = finding_.words;
        const std::string who = blame(episode.ranks);
        const bool starved = episode.cause == SlowCause::DataStall;
        const char* its = episode.ranks.size() == 1 ? "its" : "their";
        words.title = who + (starved ? " waited for data" : " ran slow");
        words.explanation = starved
                                ? fmt::format("In {} the batch came late, by {} of a rank's work.",
                                              steps, formatPercent(episode.excess))
                                : fmt::format("In {} {} own work took {} longer than {} peers'.",
                                              steps, its, formatPercent(episode.excess), its);
        words.explanation += fmt::format(" The others waited, so steps were {} slower.", slower_);
        words.evidence.push_back(
            {episode.worst, "A slow rank's worst step", formatRanks(episode.ranks) + ", " + steps});
    }

    void describeJob(const std::string& steps) {
        const JobStep& logged = *worst_->logged;
        const std::string count = formatCount(std::ssize(detection_->costs), "step");
        const std::string every =
            finding_.period ? fmt::format(" every {} steps", *finding_.period) : "";
        const auto say = [&](const std::string& title, const std::string& why) {
            finding_.words.title = title;
            finding_.words.explanation =
                fmt::format("In {}, {} took {} longer{}. {}", steps, count, slower_,
                            detection_->drifts ? ", more and more" : "", why);
        };
        const char* whatToLog = R"( Log "compute", "data" and "comm" on every rank to learn who.)";
        switch (finding_.cause) {
        case SlowCause::Warmup: say("Warm-up in " + steps, "The job had just started."); break;
        case SlowCause::AsyncSave:
            say("Steps during background saves", "A checkpoint was being written meanwhile.");
            break;
        case SlowCause::Pause:
            say("Pauses" + (every.empty() ? " in " + steps : every),
                "Short spikes are usually garbage collection or logging.");
            break;
        case SlowCause::DataStall:
            say("Late batches" + (every.empty() ? " in " + steps : every),
                "The wait for data grew, and on no particular rank.");
            break;
        case SlowCause::Network:
            say("Slow collectives in " + steps, "The time in collectives grew on every rank that "
                                                "reported, with no rank to wait for.");
            break;
        case SlowCause::LoadImbalance:
            say("Uneven work in " + steps,
                "The slowest rank changed from step to step, so none is to blame.");
            break;
        case SlowCause::StageImbalance:
            say(logged.balance.heaviestStage >= 0
                    ? fmt::format("Pipeline stage {} is heavier", logged.balance.heaviestStage)
                    : "One pipeline stage is heavier",
                "All its ranks work longer than the other stages', so none is to blame.");
            break;
        default:
            say("Slow " + steps, logged.ranks > 1 && logged.balance.work && logged.comm
                                     ? "No rank stands out: all were slower alike."
                                     : "The records do not show why.");
            finding_.words.explanation +=
                logged.ranks > 1 && logged.balance.work && logged.comm ? "" : whatToLog;
            return;
        }
        const bool couldBeOneRank = finding_.cause == SlowCause::Network ||
                                    finding_.cause == SlowCause::DataStall ||
                                    finding_.cause == SlowCause::Pause;
        finding_.words.explanation += couldBeOneRank && logged.ranks < 2 ? whatToLog : "";
    }

    const History* history_;
    const Detection* detection_;
    const Step* worst_;
    Finding finding_;
    std::string slower_;
};

} // namespace

std::string adviceFor(const Finding& finding) {
    static const auto table = nlohmann::json::parse(resources::advice).at("advice");
    const auto& entry = table.at(
        table.contains(finding.reason) ? finding.reason : std::string(nameOf(finding.cause)));
    const Cause& words = finding.words;
    std::string where = words.ranks.empty() ? "the job" : formatRanks(words.ranks);
    if (!words.hosts.empty() && words.hosts.size() <= 3) {
        where = fmt::format("{}", fmt::join(words.hosts, ", "));
    }
    return fmt::format(
        "{} To confirm: {}.",
        fmt::format(fmt::runtime(entry.at("do").get<std::string>()), fmt::arg("where", where)),
        entry.at("confirm").get<std::string>());
}

void findSlowdowns(History& history, const Derived& derived) {
    if (history.traceOnly) {
        return; // The trace itself already splits its few steps.
    }
    std::vector<Detection> detections;
    std::vector<Pace> paces = measurePaces(history, derived, detections);
    for (Detection& detection : detections) {
        if (!detection.costs.empty() && detection.episode != nullptr) {
            spareHeavyStage(history, paces.size(), detection, paces[detection.costs.front().first]);
        }
    }
    detectImbalance(paces, detections);
    const std::vector<Shift> regimes = findRegimes(history, paces);
    detectTransients(paces, regimes, detections);
    for (const Shift regime : regimes) {
        detectLevelShifts(paces, regime, detections);
    }
    for (const Detection& detection : keptEpisodes(std::move(detections), paces)) {
        for (const auto& [index, cost] : detection.costs) {
            Step& step = *paces[index].step;
            step.slowdowns.push_back({history.findings.size(), cost / toSeconds(step.each())});
        }
        history.findings.push_back(FindingWriter(history, detection, paces).write());
    }
}

} // namespace badput
