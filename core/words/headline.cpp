#include "core/words/headline.h"

#include "core/words/incidents.h"
#include "core/words/losses.h"
#include "core/words/phrases.h"

#include <cmath>
#include <fmt/format.h>

namespace badput {
namespace {

std::string formatBounds(const Paid& paid, std::optional<Share> Goodput::* member) {
    if (!paid.bounds || !(paid.bounds->first.*member) || !(paid.bounds->second.*member)) {
        return {};
    }
    return fmt::format("{:.0f} to {:.0f}%", std::floor(100 * *(paid.bounds->first.*member)),
                       std::min(100.0, std::ceil(100 * *(paid.bounds->second.*member))));
}

void addEquation(const Report& report, std::vector<HeadlineFigure>& figures) {
    const Goodput& goodput = report.paid.goodput;
    const auto add = [&](const char* name, std::optional<Share> Goodput::* member, Layer layer,
                         const char* sign) {
        if (goodput.*member) {
            figures.push_back({name, formatPercent(goodput.*member),
                               member == &Goodput::model ? "" : formatBounds(report.paid, member),
                               layer, sign});
        }
    };
    goodput.total ? add("Goodput", &Goodput::total, Layer::Useful, "")
                  : add("Useful time", &Goodput::time, Layer::Useful, "");
    if (!describeUnsaved(report).empty()) {
        figures.back().note = "if it was saved";
    }
    if (goodput.framework) {
        add("Infra", &Goodput::infra, Layer::Infra, "=");
        add("Framework", &Goodput::framework, Layer::Framework, "×");
        add("Model (MFU)", &Goodput::model, Layer::Model, "×");
        if (goodput.model && report.flopsOmitAttention) {
            figures.back().note = "without attention";
        }
    }
}

/// Without MFU, the equation would show a run that was slow throughout as having lost nothing.
void addSlowdowns(const Report& report, std::vector<HeadlineFigure>& figures) {
    constexpr Share leastShown = 0.05;
    Share share = 0;
    for (const SlowdownReport& slowdown : report.slowdowns) {
        share += report.paid.shareOf(slowdown.lost);
    }
    if (report.paid.goodput.time && !report.paid.goodput.total && share >= leastShown) {
        figures.push_back({"Slowdowns", formatPercent(share), "inside the steps", Layer::Slowdown});
    }
}

void addPace(const Report& report, std::vector<HeadlineFigure>& figures) {
    if (report.goodput.model) {
        return;
    }
    if (const auto tflops = report.throughput.tflopsPerGpu) {
        const auto mfu = report.logged.mfu ? report.logged.mfu : report.logged.impliedMfu;
        figures.push_back({"TFLOP/s per GPU", formatAmount(*tflops),
                           mfu ? "MFU " + formatPercent(mfu) : "", Layer::Model});
    } else if (report.logged.mfu) {
        figures.push_back({"MFU as logged", formatPercent(report.logged.mfu), "", Layer::Model});
    } else if (report.steps.median) {
        figures.push_back({"Step time", formatDuration(*report.steps.median), "", Layer::Model});
    }
}

HeadlineFigure amountFigure(const Report& report, std::string name, const Amount& amount) {
    const auto hours = report.gpuHoursOf(amount);
    const auto cost = report.costOf(amount);
    if (!hours) {
        return {std::move(name), formatRoughly(amount.time)};
    }
    return {std::move(name), *hours < 1e6 ? formatGpuHours(*hours) : formatLarge(*hours) + " GPU-h",
            cost ? formatMoney(*cost) : ""};
}

/// A trace alone is all training, so it leads with the step and with how busy the GPUs were in it.
std::vector<HeadlineFigure> figuresOfTrace(const Report& report) {
    std::vector<HeadlineFigure> figures;
    if (report.goodput.model) {
        figures.push_back({"Model (MFU)", formatPercent(report.goodput.model), "", Layer::Model});
    } else if (const auto mfu = report.step.tracedMfu(); mfu && report.wholeRun) {
        figures.push_back({"MFU by shapes",
                           (report.step.flops->whole() ? "" : "≥ ") + formatPercent(mfu), "",
                           Layer::Model});
    }
    figures.push_back(report.steps.median
                          ? HeadlineFigure{"Step time", formatDuration(*report.steps.median)}
                          : HeadlineFigure{"Traced time", formatDuration(report.window.length())});
    for (const LossId id : {LossId::Useful, report.step.largest.value_or(LossId::Useful)}) {
        const Loss* loss = report.find(id);
        if (loss != nullptr && !report.goodput.model &&
            std::ranges::count(figures, titleOf(*loss), &HeadlineFigure::name) == 0) {
            figures.push_back(
                {titleOf(*loss), formatPercent(report.shareOf(loss->amount)), "", loss->layer()});
        }
    }
    return figures;
}

} // namespace

std::vector<HeadlineFigure> headlineFigures(const Report& report) {
    if (report.history->traceOnly) {
        return figuresOfTrace(report);
    }
    const Paid& paid = report.paid;
    std::vector<HeadlineFigure> figures;
    addEquation(report, figures);
    if (!paid.goodput.time && report.steps.last) {
        figures.push_back({"Last step", formatCount(*report.steps.last),
                           report.steps.total >= report.steps.last
                               ? "of " + formatCount(*report.steps.total)
                               : ""});
    }
    addSlowdowns(report, figures);
    addPace(report, figures);
    // A log that shows neither a step nor an end may hide its interruptions as well.
    if (const auto count = report.reliability.interruptions;
        count > 0 || report.postMortem->lastStep || !report.silentSince) {
        figures.push_back({count == 1 ? "Interruption" : "Interruptions", formatCount(count)});
    }
    if (paid.goodput.time) {
        figures.push_back(amountFigure(report, "Not training", paid.notTraining));
    } else if (report.knowsHeld()) {
        figures.push_back(amountFigure(report, "GPUs held", paid.all()));
    }
    if (paid.bounds) {
        figures.push_back(
            {"No record", formatRoughly(paid.uncovered.time),
             formatPercent(ratio(paid.uncovered.time, report.window.length())) + " of the run"});
    }
    if (paid.delay >= shortestKnownLength) {
        figures.push_back({"Delay", formatRoughly(paid.delay), "without GPUs"});
    } else if (const auto recovery = report.reliability.meanTimeToRecovery;
               recovery && !paid.bounds) {
        figures.push_back({"Mean recovery", formatRoughly(*recovery)});
    }
    return figures;
}

std::string describeHeadline(const Report& report) {
    if (!report.history->traceOnly) {
        const Loss* healthy = report.find(LossId::Useful);
        const Share share = healthy != nullptr ? report.paid.shareOf(healthy->amount) : 0;
        const bool slowed =
            !report.goodput.total && !report.profiled && report.paid.goodput.time > share + 0.01;
        return describeGoodput(report) +
               (slowed ? "; after the losses inside the steps, " + formatPercent(share) : "");
    }
    std::string line;
    for (const HeadlineFigure& figure : figuresOfTrace(report)) {
        line += fmt::format("{}{} {}", line.empty() ? "" : " · ", figure.name, figure.value);
    }
    return line;
}

std::string describeUnknownTime(const Report& report, Duration time) {
    // A log without steps that can be read may well have lines from that time.
    return fmt::format("{} {} ({} of the run)",
                       report.postMortem->lastStep ? "No log covers"
                                                   : "The logs do not show what the job did for",
                       formatDuration(time), formatPercent(ratio(time, report.window.length())));
}

std::string describeUncovered(const Report& report) {
    const Paid& paid = report.paid;
    if (!paid.bounds) {
        return {};
    }
    return fmt::format("{}, so {} could be anywhere from {}.",
                       describeUnknownTime(report, paid.uncovered.time),
                       paid.goodput.total ? "goodput" : "the useful time",
                       formatBounds(paid, paid.goodput.total ? &Goodput::total : &Goodput::time));
}

std::string describeUnsaved(const Report& report) {
    return report.steps.discardedKnown || !report.paid.goodput.time || !report.steps.last ||
                   !report.postMortem->ended
               ? ""
               : fmt::format("The run ended with \"{}\", and some or all of these steps may never "
                             "have been saved.",
                             kindOf(*report.postMortem->subject));
}

std::string describeDelay(const Report& report) {
    return report.paid.delay < shortestKnownLength
               ? ""
               : fmt::format("The job also spent {} without GPUs.",
                             formatDuration(report.paid.delay));
}

} // namespace badput
