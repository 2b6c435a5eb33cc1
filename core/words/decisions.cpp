#include "core/words/decisions.h"

#include "core/model/text.h"
#include "core/model/units.h"
#include "core/words/caveats.h"
#include "core/words/incidents.h"
#include "core/words/losses.h"
#include "core/words/slowdowns.h"
#include "core/words/step.h"

#include <fmt/format.h>

namespace badput {

namespace {

std::string describePolicy(const Report& report, const Policy& policy) {
    switch (policy.kind) {
    case Policy::Kind::DetectWithin:
        return "Stop a stalled job within a minute, with a shorter collective timeout or a "
               "watchdog.";
    case Policy::Kind::RestartWithin:
        return fmt::format("Restart the job automatically, within {} minutes of a failure.",
                           policy.value / std::chrono::minutes(1));
    case Policy::Kind::SaveEvery:
        return fmt::format("Save a checkpoint every {}, which is best if the job goes on failing "
                           "by chance once in {}.",
                           formatRoughly(policy.value),
                           orUnknown(report.reliability.meanTimeToRandomFailure, formatRoughly));
    case Policy::Kind::SaveInBackground: break;
    }
    return fmt::format(
        "Save checkpoints in the background, so that each holds up training for only {}.",
        formatDuration(policy.value));
}

std::string describeAssumption(const Report& report, const WhatIf& result, const Assumption& one) {
    using Kind = Assumption::Kind;
    const std::int64_t count = std::llround(one.count);
    const std::string time = formatDuration(one.time);
    switch (one.kind) {
    case Kind::Removed: return fmt::format("{} is removed at no cost.", describe(one.loss).title);
    case Kind::Saves:
        return fmt::format("The run makes {}, and a save holds up training for {}. Each failure "
                           "comes at the same step as it did.",
                           formatCount(count, "save"), time);
    case Kind::BackgroundSaves:
        return "A background save is durable after as long as a save takes now, and does not slow "
               "the steps.";
    case Kind::MemoryCheckpoints:
        return "A copy in memory after each step survives every failure but not a planned stop, "
               "and costs 0.27% of a step, FFTrainer's published bound.";
    case Kind::Detection:
        return fmt::format("A stalled job is stopped within {}, and never by mistake.", time);
    case Kind::Restart:
        return fmt::format(
            "Waiting, starting and loading after an incident take at most {} in all.", time);
    case Kind::Evictions:
        return fmt::format("{} {} worth evicting. Each eviction costs a save, a start-up and a "
                           "load ({}), with a healthy host at hand.",
                           formatCount(count, "straggler"), count == 1 ? "is" : "are", time);
    case Kind::Layout:
        return fmt::format("TP {} and PP {} become TP {} and PP {}, with the same microbatches and "
                           "kernel efficiency.",
                           one.layout[0], one.layout[1], one.layout[2], one.layout[3]);
    case Kind::Bandwidth:
        return fmt::format("Exposed communication other than data-parallel is {} times as fast, "
                           "for the same volume.",
                           one.count);
    case Kind::Gpus:
        return fmt::format(
            "On {} GPUs each is as efficient as now, failures come in proportion to the GPUs and "
            "each takes as long, and saves keep their interval. {}",
            formatCount(count),
            result.bounds ? "The interval is for a rate seen in " +
                                formatCount(report.reliability.randomFailures, "failure") + "."
                          : "No failure came by chance, so none is projected, and this is the best "
                            "that can be expected.");
    case Kind::Spares:
        return fmt::format("{} idle throughout, at the same price, and replace a failed host at "
                           "once; start-up stays.",
                           formatCount(count, "spare GPU"));
    case Kind::NotRandom:
        return fmt::format("The rate of failures leaves out {} that did not come by chance, such "
                           "as a bug that repeats.",
                           formatCount(count, "failure"));
    case Kind::FinishTooFar: return "At this pace, total_tokens is more than 50 years away.";
    case Kind::SamePace: break;
    }
    return "The rest of the run has the same step, the same losses and the same rate of failures.";
}

std::string describeRequirement(const Criteria& criteria, const Judgement& judgement) {
    const auto* recovery = std::get_if<measured::Recovery>(&judgement.measurement.value);
    switch (judgement.criterion) {
    case Criterion::Length: return "at least " + formatDuration(*criteria.leastLength);
    case Criterion::Telemetry: return "every rank";
    case Criterion::Mfu:
        return fmt::format("at least {} over any {}", formatPercent(criteria.leastMfu),
                           formatDuration(criteria.sustainedOver));
    case Criterion::Goodput: return "at least " + formatPercent(criteria.leastGoodput);
    case Criterion::PaidGoodput: return "at least " + formatPercent(criteria.leastPaidGoodput);
    case Criterion::TimeToTokens:
        return fmt::format("{} within {}", formatLarge(*criteria.tokens),
                           formatDuration(*criteria.mostTimeToTokens));
    case Criterion::Interruptions: return fmt::format("at most {}", *criteria.mostInterruptions);
    case Criterion::MeanRecovery: return "at most " + formatDuration(*criteria.mostMeanRecovery);
    case Criterion::RankSpread: return "at most " + formatPercent(criteria.mostRankSpread);
    case Criterion::InjectedRecovery:
        return recovery != nullptr ? "at most " + formatDuration(recovery->most)
                                   : "an injected fault";
    case Criterion::InjectedStragglers: return "a finding on each";
    case Criterion::BusBandwidth: break;
    }
    return fmt::format("{}/s on every host", formatBytes(*criteria.leastBusBytesPerSecond));
}

/// Has a case for each kind of `Measurement::value`.
struct MeasurementWriter {
    const Report* report;
    const Judgement* judgement;

    std::string operator()(measured::Lack lack) const {
        using enum measured::Lack;
        static const std::map<measured::Lack, const char*> words{
            {Mfu, "MFU is unknown"},
            {Places, "the number of GPUs or the ranks' hosts are unknown"},
            {LongWindow, "the window is shorter than that"},
            {Tokens, "the tokens of a step are unknown; give global_batch and seq_len"},
            {Interruption, "there was no interruption to recover from"},
            {Recovery, "the run never recovered from its last failure"},
            {Restart, "the run has not been restarted"},
            {OwnWork, "no rank logged its own work"},
            {FabricTest, "there is no nccl-tests output"},
            {JobLog, "there is no log of the job"},
            {InjectedFault, "no incident's fault is marked as injected"}};
        return lack == Mfu && !report->missingForMfu.empty()
                   ? "to see MFU, enter " + describeMissing(report->missingForMfu)
                   : words.at(lack);
    }
    std::string operator()(Duration time) const { return formatDuration(time); }
    std::string operator()(measured::Count found) const { return formatCount(found.count); }
    std::string operator()(measured::Goodput found) const {
        if (report->paid.delay < shortestKnownLength) {
            return formatPercent(found.share);
        }
        const std::string held =
            formatPercent(report->paid.goodput.total) + " while the GPUs were held";
        return judgement->criterion == Criterion::PaidGoodput
                   ? held
                   : fmt::format("{}, counting the time without GPUs; {}",
                                 formatPercent(found.share), held);
    }
    std::string operator()(const measured::Ranks& ranks) const {
        if (judgement->criterion == Criterion::Telemetry) {
            return ranks.missing.empty() ? "all " + formatCount(ranks.all, "rank")
                                         : "none from " + formatRanks(ranks.missing);
        }
        return ranks.missing.empty() ? "found" : "no finding names " + formatRanks(ranks.missing);
    }
    std::string operator()(measured::WorstMfu worst) const {
        return fmt::format("{}, from {}", formatPercent(worst.mfu), formatTime(worst.from));
    }
    std::string operator()(measured::TokensShort found) const {
        return fmt::format("only {} tokens in {}", formatLarge(found.tokens),
                           formatDuration(report->window.length()));
    }
    std::string operator()(measured::WorstRank worst) const {
        return fmt::format("{}, rank {}", formatPercent(worst.excess), worst.rank);
    }
    std::string operator()(measured::Recovery found) const {
        const auto time = found.incident->recovery;
        return (time ? formatDuration(*time) : "never") + " after " + titleOf(*found.incident);
    }
    std::string operator()(const measured::Fabric& fabric) const {
        std::string found =
            fmt::format("{}/s{} in {}", formatBytes(fabric.bytesPerSecond),
                        fabric.wrong ? ", with wrong results," : "",
                        formatPlace(report->fileOf(fabric.slowest.source), fabric.slowest.line));
        if (judgement->measurement.met) {
            return found;
        }
        const std::vector<std::string>& hosts = fabric.untestedHosts;
        return hosts.empty() ? found + "; but the run's hosts are unknown"
                             : fmt::format("{}; but no test covers {}, such as {}", found,
                                           formatCount(std::ssize(hosts), "host"), hosts.front());
    }
};

} // namespace

std::string describeAction(const Report& report, const Action& action) {
    if (const auto* incident = std::get_if<const Incident*>(&action.what)) {
        return titleOf(**incident) + ". " + adviceOn(report, **incident);
    }
    if (const auto* finding = std::get_if<const Finding*>(&action.what)) {
        return titleOf(**finding) + ". " + adviceOn(**finding);
    }
    if (const auto* loss = std::get_if<const Loss*>(&action.what)) {
        return titleOf(**loss) + ". " + describeStep(report).advice;
    }
    return describePolicy(report, std::get<Policy>(action.what));
}

std::string describeObstacle(const Report& report, Obstacle obstacle) {
    switch (obstacle) {
    case Obstacle::UncoveredTime:
        return fmt::format(
            "no log covers {} of the {} that the GPUs were paid for, so any answer would be a "
            "guess. Add the missing logs, or ask about a stretch that they cover (--from and --to)",
            formatDuration(report.paid.uncovered.time), formatDuration(report.paid.all().time));
    case Obstacle::SavesInvisible:
        return "the logs do not show checkpoints, so nothing says what another way of saving would "
               "change. Open the folder with the checkpoints too";
    case Obstacle::NoKeptSteps:
        return "the run kept no step that has a time, so there is no work to replay. Add the logs "
               "of the attempts that trained";
    case Obstacle::StallsUnknown:
        return "the logs do not show how long the job had stalled before it ended, so nothing says "
               "what noticing it sooner would win. Print the time on each step's line";
    case Obstacle::CommunicationUnknown: break;
    }
    return "nothing shows how long the steps spend on communication. Add a profiler trace of a few "
           "steps";
}

std::vector<std::string> describeAssumptions(const Report& report, const WhatIf& result) {
    std::vector<std::string> sentences(result.assumptions.size());
    std::ranges::transform(result.assumptions, sentences.begin(), [&](const Assumption& one) {
        return describeAssumption(report, result, one);
    });
    return sentences;
}

JudgementWords describeJudgement(const Report& report, const Criteria& criteria,
                                 const Judgement& judgement) {
    const auto* recovery = std::get_if<measured::Recovery>(&judgement.measurement.value);
    return {fmt::format("{}{}", nameOf(judgement.criterion),
                        recovery != nullptr
                            ? fmt::format(", attempt {}", recovery->incident->attempt + 1)
                            : ""),
            judgement.outcome(), describeRequirement(criteria, judgement),
            std::visit(MeasurementWriter{&report, &judgement}, judgement.measurement.value)};
}

} // namespace badput
