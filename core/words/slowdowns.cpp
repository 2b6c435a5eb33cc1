#include "core/words/slowdowns.h"

#include "core/model/loss_bars.h"
#include "core/model/resources.h"
#include "core/model/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <ranges>

namespace badput {

namespace {

std::string stepsOf(const Finding& finding) {
    return formatSteps(finding.firstStep, finding.lastStep);
}

std::string_view inWords(SlowReason reason) {
    static constexpr std::array<std::string_view, countOf<SlowReason>> words{
        "thermal throttling", "a power cap", "failing memory", "a degraded link", "low clocks"};
    return words.at(indexOf(reason));
}

/// Whether the records could have shown a single slow rank.
bool comparesRanks(const JobStep& step) {
    return step.ranks > 1 && step.balance.work && step.comm;
}

/// The title of a slowdown of the whole job, and why it has that.
std::pair<std::string, const char*> wordsOfJob(const Finding& finding) {
    const std::string steps = stepsOf(finding);
    const std::string when =
        finding.period ? fmt::format(" every {} steps", *finding.period) : " in " + steps;
    const int stage = finding.worstStep->balance.heaviestStage;
    if (finding.folded > 0) {
        return {fmt::format("{}: {}", describe(lossOf(finding.cause)).title,
                            formatCount(finding.folded, "small episode")),
                "Each episode is too small to act on, so they are counted together."};
    }
    if (!finding.evaluationOption.empty()) {
        return {"Evaluation" + when, "The job was set to evaluate just that often, and its log "
                                     "counts that time in the steps."};
    }
    if (finding.inCollectives) {
        return {"Long collectives" + when,
                "All ranks spent the extra time in collectives, as when replica groups meet."};
    }
    switch (finding.cause) {
    case SlowCause::Warmup: return {"Warm-up in " + steps, "The job had just started."};
    case SlowCause::AsyncSave:
        return {
            "Slower steps after checkpoint saves",
            "Each came straight after a save or ran beside one, so this is a cost of checkpoints."};
    case SlowCause::Pause: return {"Pauses" + when, "The records do not show why."};
    case SlowCause::DataStall:
        return {"Late batches" + when, "The wait for data grew, and on no particular rank."};
    case SlowCause::Network:
        return {
            "Slow collectives in " + steps,
            "The time in collectives grew on every rank that reported, with no rank to wait for."};
    case SlowCause::LoadImbalance:
        return {"Uneven work in " + steps, "The ranks' work differed, but none stands out from the "
                                           "usual differences, so none is named."};
    case SlowCause::StageImbalance:
        return {stage >= 0 ? fmt::format("Pipeline stage {} is heavier", stage)
                           : "One pipeline stage is heavier",
                "All its ranks work longer than the other stages', so none is to blame."};
    default:
        return {"Slow " + steps, comparesRanks(*finding.worstStep)
                                     ? "No rank stands out: all were slower alike."
                                     : "The records do not show why."};
    }
}

bool needsRankRecords(const Finding& finding) {
    if (!finding.evaluationOption.empty()) {
        return false;
    }
    if (finding.cause == SlowCause::Unexplained || finding.cause == SlowCause::Straggler) {
        return !comparesRanks(*finding.worstStep);
    }
    const bool couldBeOneRank = finding.cause == SlowCause::Network ||
                                finding.cause == SlowCause::DataStall ||
                                finding.cause == SlowCause::Pause;
    return couldBeOneRank && finding.worstStep->ranks < 2;
}

std::string describeEffect(const Finding& finding) {
    const std::string steps = stepsOf(finding);
    const std::string slower = formatPercent(finding.slower);
    if (finding.scope == SlowScope::Job) {
        const bool allOfThem = finding.slowSteps > finding.lastStep - finding.firstStep;
        const std::string which =
            allOfThem ? 'S' + steps.substr(1)
                      : fmt::format("{} of {}", formatCount(finding.slowSteps), steps);
        constexpr Share mostAsPercent = 2;
        return fmt::format(
            "{} took {}{}. {}{}", which,
            finding.slower > mostAsPercent
                ? formatAmount(1 + finding.slower) + " times as long as usual"
                : slower + " longer than usual",
            finding.drifts ? ", and grew slower over time" : "", wordsOfJob(finding).second,
            needsRankRecords(finding)
                ? " To learn whether one rank is behind it, start the job with `badput record`."
                : "");
    }
    if (finding.scope == SlowScope::Stage) {
        return fmt::format("In {} a whole pipeline stage worked longer than at other times, so "
                           "steps were {} slower.",
                           steps, slower);
    }
    const std::string excess = formatPercent(finding.episode->excess);
    return fmt::format(
        "In {} {}. The others waited, so steps were {} slower.", steps,
        finding.cause == SlowCause::DataStall
            ? fmt::format("the batch came late, by {} of a rank's work", excess)
            : fmt::format("{0} computing took {1} longer than that of the other ranks",
                          finding.ranks.size() == 1 ? "its" : "their", excess),
        slower);
}

std::string describeTimer(const TimerGrowth& timer) {
    return fmt::format("{} grew from {} to {}", timer.name,
                       formatDuration(fromSeconds(timer.before)),
                       formatDuration(fromSeconds(timer.during)));
}

std::string describeDiagnosis(const Finding& finding) {
    const Diagnosis& found = finding.diagnosis;
    std::string text;
    if (!found.timers.empty()) {
        text += fmt::format(" Of the log's timers, {}.",
                            fmt::join(found.timers | std::views::transform(describeTimer), "; "));
    }
    if (found.reason) {
        text += fmt::format(
            " The telemetry shows {}{}.", inWords(*found.reason),
            found.reason == SlowReason::LowClocks ? ", for no reason that was logged" : "");
    } else if (finding.hasSuspects() && finding.ranks.empty()) {
        text += " No host is named, because none logged a slower link than the others.";
    } else if (finding.hasSuspects() && finding.cause == SlowCause::Straggler) {
        text += found.series.empty()
                    ? " Cause unknown: add GPU telemetry for this time, from nvidia-smi or DCGM."
                    : " Cause unknown: the telemetry shows nothing unusual.";
    }
    if (!found.ownLabels.empty()) {
        text += fmt::format(" No other rank has {}.", fmt::join(found.ownLabels, " or "));
    }
    return text;
}

const char* describeCertainty(const Finding& finding) {
    if (finding.confidence == Confidence::Certain) {
        return finding.ranks.empty() ? ""
                                     : " This is certain: it is far beyond the noise of this run.";
    }
    return finding.folded > 0 ? ""
                              : " This is likely, but not certain: the steps of this run could "
                                "vary so much by chance.";
}

/// A progress bar draws many steps in one line of its file.
bool sharesItsLine(const Report& report, const JobStep& step) {
    return std::ranges::any_of(report.history->attempts, [&](const Attempt& attempt) {
        const auto at = std::ranges::lower_bound(attempt.logged, step.range.end, {},
                                                 [](const JobStep& one) { return one.range.end; });
        return at != attempt.logged.end() && at->where == step.where &&
               ((at != attempt.logged.begin() && std::prev(at)->where == step.where) ||
                (std::next(at) != attempt.logged.end() && std::next(at)->where == step.where));
    });
}

void citeFinding(const Report& report, const Finding& finding, Explanation& words) {
    const Diagnosis& found = finding.diagnosis;
    if (!found.series.empty()) {
        words.evidence.push_back({found.series.front().example, "A sample of that telemetry",
                                  describeSeries(found.series.front())});
    }
    if (finding.episode != nullptr) {
        words.evidence.push_back({finding.episode->worst, "A slow rank's worst step",
                                  formatRanks(finding.ranks) + ", " + stepsOf(finding)});
    }
    if (const JobStep* worst = finding.worstStep) {
        words.evidence.push_back(cite(*worst, "The step that lost most"));
        words.evidence.back().sharesLine = sharesItsLine(report, *worst);
    }
    if (!found.timers.empty()) {
        words.evidence.push_back(
            {found.timers.front().example, "That timer", describeTimer(found.timers.front())});
    }
}

} // namespace

std::string titleOf(const Finding& finding) {
    const auto reason = finding.diagnosis.reason;
    const std::vector<std::string>& hosts = finding.hosts;
    if (finding.ranks.empty() && reason) {
        return "Slow link on " +
               (hosts.size() == 1 ? hosts.front() : formatCount(std::ssize(hosts), "host"));
    }
    if (finding.ranks.empty()) {
        return finding.scope == SlowScope::Job ? wordsOfJob(finding).first
                                               : "Ranks of no known stage ran slow";
    }
    return fmt::format("R{}{} {}{}{}", formatRanks(finding.ranks).substr(1),
                       hosts.size() == 1 ? " on " + hosts.front() : "",
                       finding.cause == SlowCause::DataStall ? "waited for data" : "ran slow",
                       reason ? ": " : "", reason ? inWords(*reason) : "");
}

std::string adviceOn(const Finding& finding) {
    if (finding.folded > 0) {
        return "Look into these only if they become more frequent.";
    }
    if (!finding.evaluationOption.empty()) {
        return fmt::format("Evaluate less often ({}), or on less data.", finding.evaluationOption);
    }
    constexpr std::size_t mostHostsNamed = 3;
    static const auto table = nlohmann::json::parse(resources::advice).at("advice");
    const auto reason = finding.diagnosis.reason;
    const auto& entry = table.at(std::string(reason ? nameOf(*reason) : nameOf(finding.cause)));
    std::string where = finding.ranks.empty() ? "the job" : formatRanks(finding.ranks);
    if (!finding.hosts.empty() && finding.hosts.size() <= mostHostsNamed) {
        where = fmt::format("{}", fmt::join(finding.hosts, ", "));
    }
    return fmt::format(
        "{} To confirm the cause, use {}.",
        fmt::format(fmt::runtime(entry.at("do").get<std::string>()), fmt::arg("where", where)),
        entry.at("confirm").get<std::string>());
}

Explanation explain(const Report& report, const SlowdownReport& slowdown) {
    constexpr Share leastGainTold = 1e-4;
    const Finding& finding = *slowdown.finding;
    Explanation words{
        titleOf(finding),
        describeEffect(finding) + describeCertainty(finding) + describeDiagnosis(finding),
        fmt::format("{} Ending it would win back {}{}.", adviceOn(finding),
                    formatDuration(slowdown.lost.time),
                    slowdown.gain >= leastGainTold
                        ? fmt::format(", or {:.2f} points of goodput", 100 * *slowdown.gain)
                        : ""),
        finding.hosts,
        finding.ranks,
        {},
        finding.diagnosis.series};
    citeFinding(report, finding, words);
    return quoted(report, std::move(words));
}

std::string hostOfLateRank(const Report& report, Rank rank) {
    const auto& hosts = report.arrivals->hosts;
    return hosts.contains(rank) ? hosts.at(rank)
                                : report.history->ranks.hostOf(rank, report.window.end);
}

std::vector<std::string> describeLateRanks(const Report& report) {
    constexpr std::size_t mostNamed = 4;
    const std::vector<LateRank>& late = report.arrivals->lateRanks;
    std::vector<std::string> sentences;
    for (const LateRank& rank : std::span(late).first(std::min(late.size(), mostNamed))) {
        const std::string host = hostOfLateRank(report, rank.rank);
        sentences.push_back(fmt::format(
            "Rank {}{} came last to {} of the {} in its dump, and was on average {} behind the "
            "middle rank.",
            rank.rank, host.empty() ? "" : " on " + host, formatCount(rank.last),
            formatCount(rank.collectives, "collective"), formatDuration(rank.meanLate)));
    }
    if (late.size() > mostNamed) {
        sentences.push_back(fmt::format("{} more often came late too.",
                                        formatCount(std::ssize(late) - std::int64_t{mostNamed})));
    }
    if (!late.empty() && report.arrivals->trustsClocks) {
        sentences.emplace_back(
            "These times are from the hosts' own clocks, so a host whose clock is ahead looks late "
            "too. TORCH_NCCL_ENABLE_TIMING=1 would rule that out.");
    }
    return sentences;
}

std::string describeSeries(const PeerSeries& series) {
    using Words = std::pair<std::string_view, std::string_view>;
    static const std::map<std::string_view, Words> metrics{
        {"sm_clock_mhz", {"SM clock", "MHz"}},
        {"temp_c", {"Temperature", "°C"}},
        {"power_w", {"Power", "W"}},
        {"ecc_uncorrectable", {"ECC errors", ""}},
        {"ecc_correctable", {"ECC errors", ""}},
        {"link_gbps", {"Link speed", "Gb/s"}}};
    const auto known = metrics.find(series.metric);
    const Words words = known != metrics.end() ? known->second : Words(series.metric, "");
    return fmt::format("{} {} {}, peers {}", words.first, formatAmount(series.suspects),
                       words.second, formatAmount(series.peers));
}

} // namespace badput
