#include "core/words/views.h"

#include "core/analysis/statistics.h"
#include "core/model/limits.h"
#include "core/model/units.h"
#include "core/words/incidents.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {

namespace {

std::string whatGivesRanks(std::span<const Source> sources) {
    const auto has = [&](std::string_view format) {
        return std::ranges::count(sources, format, &Source::format) > 0;
    };
    if (has("megatron-log") || has("megatron-bridge-log")) {
        return "To see each rank, run Megatron with --timing-log-level 2 --timing-log-option all.";
    }
    if (has("torchtitan-log")) {
        return "To see each rank, add torchtitan's structured_logs folder.";
    }
    return "To see each rank, start the job with `badput record`.";
}

const char* originOf(Measure sampled) {
    switch (sampled) {
    case Measure::Lateness:
        return "the dumps of PyTorch's flight recorder, which hold the last few steps";
    case Measure::BusBandwidth: return "the output of NCCL's Inspector plugin";
    default: return "nvidia-smi, DCGM or a W&B run";
    }
}

std::string describeSamples(const Heatmap& heatmap, const SampleView& view) {
    const std::string rows = formatCount(static_cast<std::int64_t>(heatmap.rowsInAll),
                                         view.ofGpus ? "GPU" : nameOf(heatmap.grouping));
    if (!view.shaded) {
        return fmt::format("{}{}. A mark shows when one reported a fault. {}", rows,
                           view.lacksHosts ? ", and perhaps others" : "",
                           whatGivesRanks(view.sources));
    }
    const bool folded = heatmap.rowsPerBand > 1 || heatmap.grouping == Grouping::ByHost;
    return fmt::format("{}{}.{}", rows, folded ? "; each row shows its worst GPU" : "",
                       heatmap.measure == Measure::Lateness && view.trustsClocks
                           ? " A host whose clock is ahead looks late too."
                           : "");
}

} // namespace

std::string labelOf(const Mark& mark) {
    if (const auto* incident = std::get_if<const Incident*>(&mark.of)) {
        return labelOf(**incident);
    }
    if (const auto* fault = std::get_if<const Fault*>(&mark.of)) {
        const std::string& host = (*fault)->record.host;
        return titleOf(**fault) + (host.empty() ? "" : " on " + host);
    }
    if (const auto* phase = std::get_if<const Phase*>(&mark.of)) {
        const char* save = mark.kind == MarkKind::Save ? "Checkpoint" : "Failed checkpoint";
        return (mark.kind == MarkKind::Load ? "Checkpoint load" : save) +
               ((*phase)->step ? " of step " + formatCount(*(*phase)->step) : "");
    }
    return "Profiled steps: click to open the trace";
}

std::string labelOf(const Finding& finding) {
    const std::string title(describe(lossOf(finding.cause)).title);
    return finding.ranks.empty() ? title : title + " · " + formatRanks(finding.ranks);
}

std::string_view titleOf(Measure measure) {
    static constexpr std::array titles{"Own work against peers",
                                       "Own work",
                                       "Step time",
                                       "Data wait",
                                       "Time in collectives",
                                       "Lateness at collectives",
                                       "Bus bandwidth",
                                       "GPU temperature",
                                       "SM clock",
                                       "GPU power",
                                       "GPU utilisation"};
    return titles.at(indexOf(measure));
}

std::string formatMeasure(Measure measure, float value) {
    if (measure > Measure::Lateness) {
        static constexpr std::array units{" GB/s", " °C", " MHz", " W", "%"};
        return formatAmount(value) + units.at(indexOf(measure) - indexOf(Measure::BusBandwidth));
    }
    if (measure != Measure::Excess) {
        return formatDuration(fromSeconds(static_cast<double>(value)));
    }
    const double percent = std::round(static_cast<double>(value) * 1000) / 10;
    return percent == 0 ? "0%" : fmt::format("{:+g}%", percent);
}

std::string whyEmpty(const Heatmap& heatmap) {
    static constexpr std::array keys{R"("compute" on at least two ranks of a pipeline stage)",
                                     R"("compute")", R"("dur")", R"("data")", R"("comm")"};
    switch (heatmap.lacks) {
    case HeatmapGap::Ranks:
        return "No rank reported its own steps. To see each rank, start the job with `badput "
               "record`.";
    case HeatmapGap::TheMeasure:
        if (isSampled(heatmap.measure)) {
            return fmt::format("Nothing measures this in this stretch of time. It comes from {}.",
                               originOf(heatmap.measure));
        }
        return fmt::format("The step records lack this measure. Log {}.",
                           keys.at(indexOf(heatmap.measure)));
    case HeatmapGap::Places:
        return fmt::format(
            R"(Nothing says where the ranks ran. Log a rank record with "{}" for each.)",
            heatmap.grouping == Grouping::ByHost ? "host" : "pp_stage");
    case HeatmapGap::StepsInRange: return "No rank reported a step in this stretch of time.";
    case HeatmapGap::RanksAndHosts: return whatGivesRanks(heatmap.sampled->sources);
    case HeatmapGap::None: break;
    }
    return heatmap.showsNothing() ? whatGivesRanks(heatmap.sampled->sources) : "";
}

std::string describeMoment(const Moment& moment, Time time) {
    const Interval& interval = moment.interval;
    std::string text =
        formatTime(time, interval.range.length() < std::chrono::seconds(2) ? 3 : 0) + '\n';
    text += describe(interval.state).title;
    if (moment.step == nullptr) {
        const bool named = moment.phase != nullptr && moment.phase->state == State::Other;
        const bool ends = interval.range.end < limits::latestTime;
        return text + (named ? ": " + moment.phase->name : "") +
               (ends ? " for " + formatDuration(interval.range.length()) : "") + '\n' +
               std::string(describe(interval.state).meaning);
    }
    const Step& step = *moment.step;
    std::vector<std::string> parts{formatDuration(step.each()) +
                                   (step.averaged ? " on average" : "")};
    if (moment.mfu) {
        parts.push_back("MFU " + formatPercent(moment.mfu));
    }
    if (moment.loss) {
        parts.push_back(fmt::format("loss {:.4g}", *moment.loss));
    }
    return fmt::format("{}, {}\n{}", text, formatSteps(step.first(), step.last),
                       fmt::join(parts, " · "));
}

std::string describeCells(const Heatmap& heatmap) {
    if (heatmap.bands.empty()) {
        return {};
    }
    if (const auto& view = heatmap.sampled) {
        return describeSamples(heatmap, *view);
    }
    const std::string noun(nameOf(heatmap.grouping));
    const std::string rows = formatCount(static_cast<std::int64_t>(heatmap.rowsInAll), noun);
    const char* extreme = heatmap.measure == Measure::Comm ? "least waiting" : "slowest";
    if (heatmap.rowsPerBand > 1) {
        return heatmap.grouping == Grouping::ByRank
                   ? fmt::format("{}; each row shows the {} of {}", rows, extreme,
                                 heatmap.rowsPerBand)
                   : fmt::format("{}; each row shows the {} rank of {} {}s", rows, extreme,
                                 heatmap.rowsPerBand, noun);
    }
    return heatmap.grouping == Grouping::ByRank
               ? rows
               : fmt::format("{}; each row shows its {} rank", rows, extreme);
}

std::string describeCell(const Heatmap& heatmap, const StepSpan& steps, HeatCell cell,
                         const RankMap& ranks) {
    if (const auto& view = heatmap.sampled) {
        const auto band = static_cast<std::size_t>(cell.rank);
        std::vector<std::string> faults;
        for (const SampleView::Mark& fault : view->faults) {
            if (fault.band == band && steps.range.touches(fault.time()) && faults.size() < 40) {
                faults.push_back(fmt::format("\n{}: {}", fault.row, titleOf(*fault.fault)));
            }
        }
        sortUnique(faults);
        return fmt::format("{}{}{}", heatmap.bands[band].label,
                           !view->shaded || std::isnan(cell.value)
                               ? ""
                               : fmt::format("\n{}: {}", titleOf(heatmap.measure),
                                             formatMeasure(heatmap.measure, cell.value)),
                           fmt::join(faults, ""));
    }
    std::vector<std::string> place{fmt::format("Rank {}", cell.rank)};
    if (const RankRecord* record = ranks.at(cell.rank, steps.range.middle())) {
        if (!record->host.empty()) {
            place.push_back(record->host +
                            (record->gpuIndex ? fmt::format(", GPU {}", *record->gpuIndex) : ""));
        }
        if (record->stage) {
            place.push_back(fmt::format("stage {}", *record->stage));
        }
    }
    return fmt::format("{}\n{}: {}\n{} {}", fmt::join(place, " · "), titleOf(heatmap.measure),
                       formatMeasure(heatmap.measure, cell.value),
                       steps.first == steps.last ? "In" : "Mean of",
                       formatSteps(steps.first, steps.last));
}

} // namespace badput
