#include "core/words/phrases.h"

#include "core/analysis/statistics.h"
#include "core/model/limits.h"
#include "core/model/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {
namespace {

std::string dotted(const std::vector<std::string>& parts) {
    return fmt::format("{}", fmt::join(parts, " · "));
}

std::string describeSteps(const StepCounts& steps) {
    if (!steps.first || !steps.last) {
        return steps.seen ? "none" : "unknown, since the logs show none that can be read";
    }
    return fmt::format(
        "{}{}{}: {}{}",
        steps.first == steps.last ? "only step " : formatCount(*steps.first) + " to ",
        formatCount(*steps.last), steps.total ? " of " + formatCount(*steps.total) : "",
        steps.discardedKnown ? fmt::format("{} kept, {} discarded", formatCount(steps.kept),
                                           formatCount(steps.discarded))
                             : "unknown how many were kept",
        steps.median ? "; a typical one took " + formatDuration(*steps.median) : "");
}

std::string describeCheckpoints(const Report& report) {
    if (!report.history->showsSaves) {
        return "unknown, since Badput found no saves in the logs" +
               (report.loads > 0 ? fmt::format("; {} loaded", formatCount(report.loads)) : "");
    }
    return fmt::format("{} saved, {} loaded", formatCount(report.saves), formatCount(report.loads));
}

std::string describeShares(const Report& report, const TimeShares& shares) {
    const bool savesTimed =
        shares.checkpoints > 0 || (report.history->showsSaves && report.saves == 0);
    return fmt::format("{} {}, interruptions {}, checkpoint saves {}, other {}",
                       report.steps.discardedKnown ? "kept steps" : "steps",
                       formatPercent(shares.kept), formatPercent(shares.failures),
                       savesTimed ? formatPercent(shares.checkpoints) : "not timed",
                       formatPercent(shares.other));
}

std::string describeLoggedFigures(const LoggedFigures& logged) {
    std::vector<std::string> parts;
    if (logged.tflopsPerGpu) {
        parts.push_back(formatAmount(*logged.tflopsPerGpu) + " TFLOP/s per GPU" +
                        (logged.impliedMfu && !logged.mfu
                             ? ", which is an MFU of " + formatPercent(logged.impliedMfu)
                             : ""));
    }
    if (logged.mfu) {
        parts.push_back("MFU " + formatPercent(logged.mfu));
    }
    if (logged.peakMemoryGib) {
        parts.push_back(
            fmt::format("at most {} GiB of GPU memory", formatAmount(*logged.peakMemoryGib)));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

/// The checkpoint interval is planned with this figure, so it is given where it differs.
std::string describeRandomFailures(const Reliability& reliability) {
    const auto time = reliability.meanTimeToRandomFailure;
    return time && reliability.randomFailures < reliability.failures
               ? fmt::format("; {} without bugs and other faults that always come back",
                             formatDuration(*time))
               : "";
}

std::vector<std::string> costsOf(const Report& report, const Amount& amount) {
    std::vector<std::string> parts;
    if (const auto hours = report.gpuHoursOf(amount)) {
        parts.push_back(formatGpuHours(*hours));
    }
    if (const auto cost = report.costOf(amount)) {
        parts.push_back(formatMoney(*cost));
    }
    return parts;
}

std::string describeRate(std::optional<double> total, std::optional<double> perGpu) {
    return orUnknown(total, formatLarge) +
           (perGpu ? fmt::format(" ({} per GPU)", formatLarge(*perGpu)) : "");
}

} // namespace

std::string describeRun(const Report& report) {
    std::vector<std::string> parts;
    const std::string gpu = report.settings.text("gpu");
    if (const auto gpus = report.settings.number("gpus")) {
        const char* noun = *gpus == 1 ? " GPU" : " GPUs";
        parts.push_back(formatAmount(*gpus) + (gpu.empty() ? noun : " × " + gpu));
    } else if (!gpu.empty()) {
        parts.push_back(gpu);
    }
    for (const auto& [key, name] :
         {std::pair{"tp", "TP"}, {"pp", "PP"}, {"dp", "DP"}, {"cp", "CP"}, {"ep", "EP"}}) {
        if (const double degree = report.settings.number(key).value_or(1); degree > 1) {
            parts.push_back(fmt::format("{} {}", name, degree));
        }
    }
    parts.push_back(report.length() ? formatDuration(*report.length())
                                    : "The logs do not show how long it ran");
    return dotted(parts);
}

std::string describeRunAndWindow(const Report& report) {
    return describeRun(report) +
           (report.length() && (isWallClock(report.window.begin) || !report.wholeRun)
                ? " · " + formatRange(report.window)
                : "");
}

std::string runTitle(const Report& report) {
    return report.title + (report.simulated() ? " (simulated)" : "");
}

std::string describeGoodput(const Report& report) {
    const Goodput& goodput = report.paid.goodput;
    if (!goodput.time) {
        return "Goodput is unknown, because the logs do not show how the time was spent";
    }
    const std::string upAndKept =
        fmt::format("infra {}{}", formatPercent(goodput.infra),
                    goodput.framework ? " × framework " + formatPercent(goodput.framework) : "");
    const char* scope =
        report.paid.delay >= shortestKnownLength ? ", while the GPUs were held" : "";
    if (!goodput.total) {
        return fmt::format("Useful time {}{}{}", formatPercent(goodput.time),
                           goodput.framework ? " = " + upAndKept : "", scope);
    }
    return fmt::format("Goodput {} = {} × model (MFU) {}{}", formatPercent(goodput.total),
                       upAndKept, formatPercent(goodput.model), scope);
}

std::string describeAmount(const Report& report, const Amount& amount) {
    if (amount.weight == 0 && amount.time > Duration()) {
        return formatDuration(amount.time) + " without GPUs";
    }
    std::vector<std::string> parts = costsOf(report, amount);
    parts.insert(parts.begin(), formatDuration(amount.time));
    return dotted(parts);
}

std::string amountInSentence(const Report& report, const Amount& amount) {
    const std::vector<std::string> costs = costsOf(report, amount);
    return formatDuration(amount.time) +
           (costs.empty() ? "" : fmt::format(" ({})", fmt::join(costs, ", ")));
}

std::string_view nounOfStep(const Report& report) {
    static constexpr std::array nouns{"step", "epoch", "sample"};
    return nouns.at(indexOf(report.steps.unit));
}

std::string describeStepOf(const Report& report, StepNumber step, std::optional<StepNumber> total) {
    return fmt::format("{} {}{}", nounOfStep(report), formatCount(step),
                       total >= step ? " of " + formatCount(*total) : "");
}

std::string describeRecovery(const Report& report, const Incident& incident) {
    if (incident.duringRecoveryOf) {
        return fmt::format("part of attempt {}'s", *incident.duringRecoveryOf + 1);
    }
    return incident.attempt + 1 < report.history->attempts.size()
               ? orUnknown(incident.recovery, formatDuration)
               : "not restarted";
}

std::string describeOrigin(const Report& report, const Setting& setting) {
    static constexpr std::array names{"assumed",
                                      "worked out from the others",
                                      "table of GPU peaks",
                                      "saved default",
                                      "trace",
                                      "sacct",
                                      "log",
                                      "run record",
                                      "entered by hand"};
    const char* name = names.at(indexOf(setting.origin));
    return setting.where
               ? fmt::format("{}, {}", name,
                             formatPlace(report.fileOf(setting.where->source), setting.where->line))
               : name;
}

std::string describeSources(const Report& report) {
    RecordCounts counts;
    std::int64_t unread = 0;
    for (const Source& source : report.sources) {
        counts += source.counts;
        unread += source.counts.records == 0 ? 1 : 0;
    }
    std::vector<std::string> parts{formatCount(std::ssize(report.sources) - unread, "source"),
                                   formatCount(counts.records, "record")};
    if (counts.skipped > 0) {
        parts.push_back(formatCount(counts.skipped, "record") + " skipped");
    }
    if (unread > 0) {
        parts.push_back(formatCount(unread, "file") + " not read");
    }
    return dotted(parts);
}

std::string describeProblem(const ReportedProblem& problem) {
    return problem.file.empty()
               ? problem.message
               : fmt::format("{}: {}", formatPlace(problem.file, problem.where.line),
                             problem.message);
}

std::string describeLostStates(const IncidentReport& incident) {
    std::vector<std::string> parts;
    for (const State state : {State::Rollback, State::Stalled, State::Down, State::Queued,
                              State::Startup, State::CheckpointLoad}) {
        if (const Duration time = incident.lostByState[state].time; time > Duration()) {
            parts.push_back(
                fmt::format("{} {}", lowercase(describe(state).title), formatRoughly(time)));
        }
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::pair<std::string, std::string>> keyFigures(const Report& report) {
    const Throughput& rate = report.throughput;
    const Paid& paid = report.paid;
    std::vector<std::pair<std::string, std::string>> figures;
    const bool ofJob = !report.history->traceOnly;
    if (ofJob && report.knowsHeld()) {
        figures.emplace_back(paid.billing == Billing::Allocation ? "GPUs held" : "GPUs reserved",
                             describeAmount(report, paid.all()));
    }
    if (paid.uncovered.time > Duration() && paid.shares) {
        figures.emplace_back("No record", describeAmount(report, paid.uncovered));
    }
    if (const auto& shares = paid.shares; shares && ofJob) {
        figures.emplace_back("Not training", describeAmount(report, paid.notTraining));
        figures.emplace_back("Split of time", describeShares(report, *shares));
    }
    if (paid.delay >= shortestKnownLength) {
        figures.emplace_back("Delay", describeAmount(report, {paid.delay}));
    }
    figures.emplace_back("Steps", describeSteps(report.steps));
    if (rate.trainingPerSecond) {
        figures.emplace_back("Tokens/s in steps",
                             describeRate(rate.trainingPerSecond, rate.trainingPerGpuSecond));
        figures.emplace_back("Tokens/s overall", describeRate(rate.perSecond, rate.perGpuSecond));
    }
    if (ofJob) {
        figures.emplace_back("Checkpoints", describeCheckpoints(report));
    }
    if (const auto time = report.reliability.meanTimeToFailure;
        time && report.reliability.failures > 1) {
        figures.emplace_back("Mean time to failure",
                             formatDuration(*time) + describeRandomFailures(report.reliability));
    }
    if (const auto time = report.reliability.meanTimeToRecovery) {
        figures.emplace_back("Mean recovery", formatDuration(*time));
    }
    if (std::string logged = describeLoggedFigures(report.logged); !logged.empty()) {
        figures.emplace_back("The log's own figures", std::move(logged));
    }
    return figures;
}

std::string describeLoss(const Report& report, const IncidentReport& incident) {
    if (!incident.lostKnown) {
        return "the logs do not show what it cost";
    }
    const Duration delay = incident.lost.time - incident.paid.time;
    return describeAmount(report, incident.paid) +
           (delay > Duration() ? ", and " + describeAmount(report, {delay}) : "");
}

std::vector<std::pair<std::string, Share>> utilisationFigures(const Report& report) {
    static constexpr std::array names{"GPU utilisation", "SM occupancy", "Tensor cores active",
                                      "Memory bandwidth"};
    std::vector<std::pair<std::string, Share>> figures;
    for (const Usage usage : allOf<Usage>()) {
        if (const auto share = report.utilisation[usage]) {
            figures.emplace_back(names.at(indexOf(usage)), *share);
        }
    }
    if (!figures.empty() && report.goodput.model) {
        figures.emplace_back("MFU", *report.goodput.model);
    }
    return figures;
}

std::string explainUtilisation(const Report& report) {
    const auto& [busy, occupancy, tensor, memory] = report.utilisation.values;
    const auto mfu = report.goodput.model;
    const auto work = mfu ? mfu : tensor;
    std::vector<const char*> sentences;
    if (busy && work && *busy > *work + 0.25) {
        sentences.push_back(
            "GPU utilisation only says that some kernel was running, even one that waits in a "
            "collective; it does not show that the GPUs did useful work.");
    }
    if (busy && *busy < 0.85) {
        sentences.push_back(
            "For part of each step no kernel ran: look at the data loader and the host.");
    }
    if (tensor && mfu && *tensor > *mfu + 0.1) {
        sentences.push_back(
            "The tensor cores did more than the model needs: recomputation or padding.");
    }
    if (memory && tensor && *memory > std::max(0.5, *tensor)) {
        sentences.push_back(
            "Memory is busier than the tensor cores: memory-bound kernels dominate.");
    }
    if (occupancy && *occupancy < 0.15) {
        sentences.push_back("Low occupancy points at small kernels, or at collectives.");
    }
    return fmt::format("{}", fmt::join(sentences, " "));
}

} // namespace badput
