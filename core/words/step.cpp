#include "core/words/step.h"

#include "core/model/resources.h"
#include "core/model/text.h"
#include "core/model/units.h"
#include "core/words/losses.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <numeric>
#include <re2/re2.h>

namespace badput {
namespace {

/// Smaller shares of a step are not worth a sentence.
constexpr Share leastStepShareTold = 0.02;

const nlohmann::json& adviceTable() {
    static const nlohmann::json advice = nlohmann::json::parse(resources::advice);
    return advice;
}

std::string describeBound(const Report& report) {
    const StepVerdict& step = report.step;
    const std::vector<Profile>& profiles = report.traces->profiles;
    const nlohmann::json& bound = adviceTable().at("bounds").at(step.bound);
    std::string title = bound.at("title");
    title = std::ranges::all_of(profiles, &Profile::hostOnly) ? bound.value("without_gpu", title)
                                                              : title;
    const std::string share = formatPercent(step.share);
    const char* subject =
        std::ranges::all_of(profiles, [](const Profile& p) { return p.steps.empty(); })
            ? "traced time"
            : "step";
    if (step.bound == "unknown") {
        return fmt::format("What limits the {} is unknown: {} of it is {}.", subject, share, title);
    }
    if (!step.largest) {
        return fmt::format("The {} is bound by compute: matrix kernels fill {} of it.", subject,
                           share);
    }
    std::string text = fmt::format("The {} loses most to {}: {} of it.", subject,
                                   step.largest == LossId::Precision
                                       ? "matrix kernels at a slower precision than the GPU offers"
                                       : title,
                                   share);
    const auto blocked =
        std::ranges::find_if(profiles, [](const Profile& p) { return !p.costliestSync.empty(); });
    if (step.afterSyncs >= leastStepShareTold && blocked != profiles.end()) {
        text +=
            fmt::format(" Calls that wait for the GPU account for {} of the {}, most of all {}.",
                        formatPercent(step.afterSyncs), subject, blocked->costliestSync);
    }
    return text;
}

/// Whether the profile's few examples of an activity, if they are long, make up most of its time.
bool liesInFewGaps(Activity activity, const Profile& profile) {
    double inExamples = 0;
    for (const ActivityExample& example : profile.examples) {
        const bool isLong =
            example.activity == activity && example.range.length() > std::chrono::milliseconds(2);
        inExamples += toSeconds(isLong ? example.range.length() : Duration());
    }
    return inExamples > toSeconds(profile.timeIn(activity)) / 2;
}

bool mostlyWaits(const TraceResults& traces) {
    Duration all{};
    Duration waiting{};
    for (const CommGroup& group : traces.groups) {
        all += group.time;
        waiting += group.wait.value_or(Duration());
    }
    return waiting > all / 2;
}

std::string describeUsualMfu(Share mfu, const UsualMfu& usual) {
    const char* inOrAbove = mfu > usual.high ? "above" : "within";
    return fmt::format("An MFU of {} is {} the {:.0f} to {:.0f}% that is usual, as a rule of "
                       "thumb, for a job of this size.",
                       formatPercent(mfu), mfu < usual.low ? "below" : inOrAbove, 100 * usual.low,
                       100 * usual.high);
}

std::string describeTracedFlops(const TracedFlops& flops) {
    const bool whole = flops.whole();
    const char* atLeast = whole ? "" : "at least ";
    return fmt::format(
        "By the shapes in the trace, each GPU did {}{} TFLOP/s{}, counting any recomputation.{}",
        atLeast, formatAmount(flops.perSecond / 1e12),
        flops.mfu ? fmt::format(", an MFU of {}{}", atLeast, formatPercent(flops.mfu)) : "",
        whole ? ""
              : fmt::format(" The FLOPs of {} of the time in matrix kernels are not known.",
                            formatPercent(1 - flops.coverage)));
}

std::string describeCriticalPath(const TraceResults& traces) {
    PerEnum<PathKind, Duration> time;
    Duration all{};
    for (const PathStep& step : traces.paths) {
        std::ranges::transform(time.values, step.time.values, time.values.begin(), std::plus());
        all += step.range.length();
    }
    if (all == Duration()) {
        return {};
    }
    const bool stepped = traces.paths.front().number.has_value();
    std::string text = fmt::format(
        "The critical path, which is the chain of work that sets the length of {}, is {}.",
        stepped ? "a step" : "the trace", describePathShares(time));
    const auto work = std::ranges::find_if(
        traces.pathCosts, [](const PathCost& cost) { return cost.kind <= PathKind::Copy; });
    if (work != traces.pathCosts.end() && ratio(work->time, all) >= leastStepShareTold) {
        text += fmt::format(" Making {} faster could win at most {}{} ({}).",
                            work->name.find(' ') == std::string::npos ? shortened(work->name, 80)
                                                                      : inQuotes(work->name),
                            formatDuration(work->time / (stepped ? std::ssize(traces.paths) : 1)),
                            stepped ? " a step" : "", formatPercent(ratio(work->time, all)));
    }
    return text;
}

std::string describeLateRank(const TraceResults& traces) {
    Duration traced{};
    for (const Profile& profile : traces.profiles) {
        traced += profile.covered().length();
    }
    const auto group = std::ranges::max_element(traces.groups, {}, &CommGroup::wait);
    if (group == traces.groups.end() || !group->lateRank ||
        group->wait < scaled(traced, leastStepShareTold)) {
        return {};
    }
    const std::string doing = describeLateWork(*group);
    return fmt::format(
        "In {}, the other ranks waited longest for rank {}{}.",
        group->role == Activity::PpComm ? std::string("the pipeline's sends and receives")
                                        : std::string(nameOf(group->operation)),
        *group->lateRank, doing.empty() ? "" : ", which meanwhile spent most time on " + doing);
}

} // namespace

StepWords describeStep(const Report& report) {
    const StepVerdict& step = report.step;
    StepWords words;
    if (!step.bound.empty()) {
        words.finding = describeBound(report);
    }
    if (step.largest) {
        const std::vector<Occurrence>& occurrences =
            report.occurrencesOf(*report.find(*step.largest));
        words.advice = occurrences.empty() ? "" : explain(report, occurrences.front()).advice;
    }
    if (step.bound == "communication" && mostlyWaits(*report.traces)) {
        words.advice = adviceTable().at("in_step_with_late_rank");
    }
    // An MFU that leaves out attention may seem low only for that reason.
    if (step.usualMfu &&
        !(report.flopsOmitAttention && report.goodput.model < step.usualMfu->low)) {
        words.comparison = describeUsualMfu(*report.goodput.model, *step.usualMfu);
    }
    // These are of all the traced steps, and would mislead beside a selection.
    if (report.profiled && report.wholeRun) {
        words.flops = step.flops ? describeTracedFlops(*step.flops) : "";
        words.path = describeCriticalPath(*report.traces);
        words.lateRank = describeLateRank(*report.traces);
    }
    return words;
}

std::string adviceOnActivity(Activity activity, const Profile& profile) {
    for (const auto& [table, applies] : {std::pair("in_step_without_gpu", profile.hostOnly),
                                         {"in_step_in_few_gaps", liesInFewGaps(activity, profile)},
                                         {"in_step_with_graphs", profile.usesGraphs},
                                         {"in_step_by_activity", true}}) {
        if (std::string advice = adviceTable().at(table).value(std::string(nameOf(activity)), "");
            applies && !advice.empty()) {
            return advice;
        }
    }
    return {};
}

std::string adviceOnBar(LossId bar) {
    return adviceTable().at("in_step").value(std::string(nameOf(bar)), "");
}

std::string describeTraceScope(const Report& report, std::optional<TimeRange> range,
                               const Loss* bar) {
    const std::vector<Profile>& profiles = report.traces->profiles;
    const bool stepped =
        std::ranges::any_of(profiles, [](const Profile& p) { return !p.steps.empty(); });
    const std::string whole = stepped ? "all traced steps" : "the whole trace";
    return fmt::format(
        "Times are of {}{}.{}", range ? "the selected " + formatDuration(range->length()) : whole,
        std::ranges::adjacent_find(profiles, std::not_equal_to(), &Profile::rank) != profiles.end()
            ? ", summed over the traced ranks"
            : "",
        bar != nullptr
            ? fmt::format(" Operators count only with their time in \"{}\".", titleOf(*bar))
            : "");
}

std::string_view titleOf(PathKind kind) {
    static constexpr std::array<std::string_view, countOf<PathKind>> titles{
        "compute",
        "communication",
        "copies",
        "waiting for input",
        "garbage collection",
        "host work",
        "returning from synchronisations",
        "launches and gaps between kernels",
        "time that the trace does not explain"};
    return titles.at(indexOf(kind));
}

std::string_view titleOf(StepPhase phase) {
    static constexpr std::array<std::string_view, countOf<StepPhase>> titles{
        "No known phase", "Forward pass", "Backward pass", "Optimizer"};
    return titles.at(indexOf(phase));
}

std::string describePathShares(const PerEnum<PathKind, Duration>& time) {
    const Duration all = std::reduce(time.values.begin(), time.values.end());
    auto kinds = allOf<PathKind>();
    std::ranges::stable_sort(kinds, std::greater(), [&](PathKind kind) { return time[kind]; });
    std::vector<std::string> parts;
    for (const PathKind kind : kinds) {
        if (time[kind] > scaled(all, leastStepShareTold)) {
            parts.push_back(fmt::format("{:.0f}% {}", 100 * ratio(time[kind], all), titleOf(kind)));
        }
    }
    return parts.size() < 2
               ? fmt::format("{}", fmt::join(parts, ""))
               : fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "),
                             parts.back());
}

std::string describeLateWork(const CommGroup& group) {
    const PathCost& work = group.lateWork;
    if (work.time == Duration() || work.kind == PathKind::Unknown) {
        return {};
    }
    const bool prepares = work.kind == PathKind::Host || work.kind == PathKind::Launch;
    return std::string(titleOf(work.kind)) +
           (work.name.empty() ? ""
                              : fmt::format(" (most of all {}{})", prepares ? "before " : "",
                                            shortened(work.name, 80)));
}

std::string formatShapes(std::string_view json) {
    static const RE2 shape(R"(\[(\d[\d, ]*)\])");
    static const RE2 comma(", *");
    std::vector<std::string> shapes;
    re2::StringPiece rest(json.data(), json.size());
    for (std::string sizes; RE2::FindAndConsume(&rest, shape, &sizes);) {
        RE2::GlobalReplace(&sizes, comma, "×");
        shapes.push_back(sizes);
    }
    return fmt::format("{}", fmt::join(shapes, ", "));
}

std::string formatCallPath(std::string_view path) {
    return fmt::format("{}", fmt::join(split(path, CallContext::separator), " › "));
}

std::string titleOf(const CallNode& node) {
    switch (node.level) {
    case TreeLevel::Root: return "All";
    case TreeLevel::Phase: return std::string(titleOf(node.site->phase));
    case TreeLevel::Backward: return fmt::format("backward of {}", node.name);
    case TreeLevel::Operator: return std::string(node.name.empty() ? noOperator : node.name);
    case TreeLevel::Shapes: {
        const std::string shapes = formatShapes(node.name);
        return shapes.empty() ? "single numbers" : shapes;
    }
    case TreeLevel::Work:
        return std::string(node.site->kind == SpanKind::Kernel ? shortKernelName(node.name)
                                                               : node.name);
    default: return std::string(node.name);
    }
}

} // namespace badput
