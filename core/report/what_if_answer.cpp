#include "core/report/what_if_answer.h"

#include "core/analysis/decisions/checkpoint_interval.h"
#include "core/analysis/decisions/what_if.h"
#include "core/model/error.h"
#include "core/model/units.h"
#include "core/words/decisions.h"
#include "core/words/losses.h"
#include "core/words/phrases.h"

#include <fmt/format.h>

#include <cmath>

namespace badput {
namespace {

struct PairedBar {
    std::string id;
    std::string title;
    Layer layer;
    Amount before;
    Amount after;
    bool paid = true;
};

std::vector<PairedBar> pairedBars(const Report& report, const WhatIf& result) {
    std::vector<PairedBar> bars;
    for (const LossId id : allOf<LossId>()) {
        if (id == LossId::Useful && result.after.spares.weight > 0) {
            bars.push_back({"spares", "Hot spares", Layer::Infra, {}, result.after.spares});
        }
        if (const Loss* loss = report.find(id);
            loss != nullptr || result.after.bars[id].time > Duration()) {
            bars.push_back({std::string(nameOf(id)),
                            loss != nullptr ? titleOf(*loss) : std::string(describe(id).title),
                            describe(id).layer, result.before.bars[id], result.after.bars[id],
                            report.paid.charges(id)});
        }
    }
    return bars;
}

Figure pairedWaterfall(const Report& report, const WhatIf& result,
                       const std::vector<PairedBar>& bars) {
    const Budget measured = result.before.paidPart(report.paid);
    const Budget replayed = result.after.paidPart(report.paid);
    Bridge bridge;
    Share before = 1;
    Share after = 1;
    for (const PairedBar& bar : bars) {
        if (!bar.paid) {
            continue;
        }
        const Share was = measured.shareOf(bar.before);
        const Share now = replayed.shareOf(bar.after);
        bridge.bars.push_back({bar.title, formatPercent(was) + " → " + formatPercent(now),
                               bar.layer, after, std::max(0.0, after - now),
                               bar.layer == Layer::Useful,
                               std::pair(before, std::max(0.0, before - was))});
        before -= was;
        after -= now;
    }
    return {"waterfall", "The waterfall before and after",
            "Shares of the capacity that was paid for: as measured in grey, as replayed in colour",
            bridge};
}

std::string describeMove(Share before, Share after) {
    return formatPercent(before) == formatPercent(after)
               ? "stays at " + formatPercent(after)
               : fmt::format("goes from {} to {}", formatPercent(before), formatPercent(after));
}

std::string describeResult(const Report& report, const WhatIf& result) {
    std::string text = fmt::format(
        "{} {}", report.goodput.total ? "Goodput" : "The share of time in healthy steps",
        describeMove(result.before.paidPart(report.paid).result(),
                     result.after.paidPart(report.paid).result()));
    if (const auto& bounds = result.paidBounds) {
        text += fmt::format(" (90% interval: {} to {})", formatPercent(bounds->first),
                            formatPercent(bounds->second));
    }
    return report.paid.delay < shortestKnownLength
               ? text + '.'
               : fmt::format(
                     "{} while the GPUs are held. Counting the time without GPUs too, it {}.", text,
                     describeMove(result.before.result(), result.after.result()));
}

JsonValue paidResultJson(const Report& report, const WhatIf& result) {
    const Amount gain = result.before.paidUnder(report.paid) - result.after.paidUnder(report.paid);
    return {{"billing", nameOf(report.paid.billing)},
            {"before", result.before.paidPart(report.paid).result()},
            {"after", result.after.paidPart(report.paid).result()},
            {"after_interval", orNull(result.paidBounds)},
            {"gpu_hours_saved", orNull(report.gpuHoursOf(gain))},
            {"cost_saved", orNull(report.costOf(gain))}};
}

std::string describeGain(const Report& report, const WhatIf& result) {
    const Amount gain = result.before.paidUnder(report.paid) - result.after.paidUnder(report.paid);
    std::string text = describeResult(report, result);
    text += std::chrono::abs(gain.time) < shortestKnownLength
                ? " The run takes as long as it did"
                : fmt::format(" The run takes {} {}", formatDuration(std::chrono::abs(gain.time)),
                              gain.time < Duration() ? "longer" : "less");
    constexpr Share rounding = 1e-6;
    if (const auto hours = report.gpuHoursOf(gain);
        hours && std::abs(report.shareOf(gain)) < rounding) {
        text += ", and needs the same GPU time";
    } else if (hours) {
        text += fmt::format(", and {} {}{}", *hours < 0 ? "costs another" : "saves",
                            formatGpuHours(std::abs(*hours)),
                            report.knowsPrice ? " or " + formatMoney(std::abs(gain.cost)) : "");
    }
    const Duration moreKept =
        result.after.bars[LossId::Useful].time - result.before.bars[LossId::Useful].time;
    const bool keepsMore = result.after.bars[LossId::Useful].weight >
                               result.before.bars[LossId::Useful].weight * (1 + rounding) &&
                           moreKept > Duration();
    return text + (keepsMore ? ". In return, it keeps steps that were lost at its end." : ".");
}

void addFinish(const Report& report, const WhatIf& result, Answer& answer) {
    answer.json["finish"] = nullptr;
    if (!result.finish) {
        return;
    }
    const Finish& finish = *result.finish;
    const auto& bounds = finish.bounds;
    answer.document.insert(
        answer.document.end(),
        {Heading{"Time to finish"},
         Paragraph{fmt::format(
             "The {} tokens left would take {}{}.", formatLarge(finish.tokensLeft),
             describeAmount(report, finish.paid),
             bounds ? fmt::format(" (90% interval: {} to {}, from {})",
                                  formatRoughly(bounds->first), formatRoughly(bounds->second),
                                  formatCount(report.reliability.randomFailures, "failure"))
                    : "")}});
    answer.json["finish"] = {
        {"tokens_left", finish.tokensLeft},
        {"seconds", toSeconds(finish.amount.time)},
        {"gpu_hours", orNull(report.gpuHoursOf(finish.amount))},
        {"cost", orNull(report.costOf(finish.amount))},
        {"paid_gpu_hours", orNull(report.gpuHoursOf(finish.paid))},
        {"paid_cost", orNull(report.costOf(finish.paid))},
        {"seconds_interval",
         bounds ? JsonValue{toSeconds(bounds->first), toSeconds(bounds->second)} : JsonValue()}};
}

Figure intervalCurve(const IntervalModel& model) {
    Plot plot{{"Time between saves", Quantity::Seconds, true},
              {"Expected loss", Quantity::Percent}};
    const Duration present = model.present.value_or(model.daly());
    const double low = toSeconds(std::min(model.daly() / 5, present * 2 / 3));
    const double high = toSeconds(std::max(model.daly() * 5, present * 3 / 2));
    Plot::Series& curve = plot.series.emplace_back(
        Plot::Series{"Saves, lost steps and restarts", Layer::Framework, {}});
    for (int i = 0; i <= 80; ++i) {
        const double seconds = low * std::pow(high / low, i / 80.0);
        curve.points.emplace_back(seconds, std::min(1.0, model.lossAt(fromSeconds(seconds))));
    }
    const auto mark = [&](const char* name, Duration interval) {
        plot.marks.push_back({fmt::format("{}: {}", name, formatRoughly(interval)),
                              toSeconds(interval), std::min(1.0, model.lossAt(interval))});
    };
    mark("Best", model.daly());
    if (model.present) {
        mark("Now", present);
    }
    return {"interval", "Loss against the checkpoint interval",
            "An estimate to first order, for failures that come at random", plot};
}

void addInterval(const Report& report, Answer& answer) {
    const auto model = intervalModelOf(report);
    answer.document.emplace_back(Heading{"The best checkpoint interval"});
    answer.json["checkpoint_interval"] = nullptr;
    if (!model) {
        answer.document.emplace_back(
            Paragraph{report.reliability.failures > report.reliability.randomFailures &&
                              report.reliability.randomFailures == 0
                          ? "It is unknown. This run's failures did not come by chance, so they "
                            "give no rate of failures to plan for."
                          : "It is unknown, because working it out needs at least one timed save "
                            "and one failure."});
        return;
    }
    answer.document.emplace_back(Paragraph{fmt::format(
        "With saves of {} and a failure every {} (from {}), the best interval is {} by Young's "
        "formula, or {} by Daly's more exact one.{}",
        formatDuration(model->saveCost), formatDuration(model->betweenFailures),
        formatCount(report.reliability.randomFailures, "failure"), formatDuration(model->young()),
        formatDuration(model->daly()),
        model->present ? " The run saves every " + formatDuration(*model->present) + "." : "")});
    if (const auto others = report.reliability.failures - report.reliability.randomFailures;
        others > 0) {
        answer.document.emplace_back(Paragraph{fmt::format(
            "That rate leaves out {} that did not come by chance, such as a bug or a full disk. "
            "Counting all of them, the mean time to failure is {}.",
            formatCount(others, "failure"),
            orUnknown(report.reliability.meanTimeToFailure, formatDuration))});
    }
    answer.document.emplace_back(intervalCurve(*model));
    answer.json["checkpoint_interval"] = {{"save_seconds", toSeconds(model->saveCost)},
                                          {"mttf_seconds", toSeconds(model->betweenFailures)},
                                          {"young_seconds", toSeconds(model->young())},
                                          {"daly_seconds", toSeconds(model->daly())},
                                          {"present_seconds", orNull(model->present)}};
}

} // namespace

Answer answerWhatIf(const Report& report, const Changes& changes) {
    const WhatIf result = replay(report, changes);
    if (const auto obstacle = obstacleTo(report, changes)) {
        throw Error(describeObstacle(report, *obstacle));
    }
    const std::vector<PairedBar> bars = pairedBars(report, result);
    const Amount gain = result.before.total() - result.after.total();
    Answer answer;
    answer.json = {{"version", 1},
                   {"mfu_known", report.goodput.total.has_value()},
                   {"before", result.before.result()},
                   {"after", result.after.result()},
                   {"after_interval", orNull(result.bounds)},
                   {"seconds_saved", toSeconds(gain.time)},
                   {"gpu_hours_saved", orNull(report.gpuHoursOf(gain))},
                   {"cost_saved", orNull(report.costOf(gain))},
                   {"paid", paidResultJson(report, result)},
                   {"assumptions", describeAssumptions(report, result)}};
    answer.json["waterfall"] = arrayOf(bars, [&](const PairedBar& bar) {
        return JsonValue{{"id", bar.id},
                         {"before", result.before.shareOf(bar.before)},
                         {"after", result.after.shareOf(bar.after)},
                         {"seconds_before", toSeconds(bar.before.time)},
                         {"seconds_after", toSeconds(bar.after.time)}};
    });
    TextTable changed{{{"Bar", "Measured", "Replayed"}}, "lrr"};
    for (const PairedBar& bar : bars) {
        if (bar.before.time != bar.after.time || bar.before.weight != bar.after.weight) {
            changed.rows.push_back(
                {bar.title, describeAmount(report, bar.paid ? bar.before : Amount{bar.before.time}),
                 describeAmount(report, bar.paid ? bar.after : Amount{bar.after.time})});
        }
    }
    Document& document = answer.document = {Heading{runTitle(report) + ": what if", 1}};
    if (changed.rows.size() == 1) {
        document.emplace_back(
            Paragraph{"Nothing changes, so the result is the one that was measured."});
    } else {
        document.insert(document.end(),
                        {Paragraph{describeGain(report, result) + " This is an estimate."},
                         pairedWaterfall(report, result, bars), changed});
    }
    addFinish(report, result, answer);
    if (!result.assumptions.empty()) {
        document.insert(document.end(),
                        {Heading{"Assumptions"}, Bullets{describeAssumptions(report, result)}});
    }
    addInterval(report, answer);
    return answer;
}

} // namespace badput
