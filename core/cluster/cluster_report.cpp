#include "core/cluster/cluster_report.h"

#include "core/cluster/cluster_tables.h"
#include "core/model/units.h"
#include "core/report/document_parts.h"

#include <fmt/format.h>
#include <map>

namespace badput {
namespace {

constexpr std::size_t mostListed = 8;
constexpr std::size_t mostRunsListed = 40;
constexpr std::size_t mostDaysDrawn = 92;

std::string dayOf(Time time) {
    return formatTime(time).substr(0, 10);
}

std::string describeCost(const Cost& cost) {
    return cost.gpuHours > 0 ? formatGpuHours(cost.gpuHours)
                             : formatDuration(cost.time) + " on an unknown number of GPUs";
}

std::string compareWeeks(const Cluster& cluster) {
    constexpr std::chrono::days week(7);
    const std::vector<DayOfRun> weeks = periodsOf(cluster, week);
    if (weeks.empty()) {
        return {};
    }
    const DayOfRun& last = weeks.back();
    if (last.day + week < cluster.window.end) {
        const Time lastWeek = std::chrono::ceil<std::chrono::days>(cluster.window.end) - week;
        return fmt::format(
            "The useful time of the seven days from {} is unknown, because no run in "
            "them shows both its steps and its number of GPUs.",
            dayOf(lastWeek));
    }
    const std::string text = fmt::format("In the seven days from {}, {} of the logged GPU time "
                                         "went into training steps that were not lost",
                                         dayOf(last.day), formatPercent(last.kept / last.covered));
    if (weeks.size() < 2 || weeks[weeks.size() - 2].day + week != last.day) {
        return text + ". The figure for the week before is unknown.";
    }
    const DayOfRun& before = weeks[weeks.size() - 2];
    return fmt::format("{}, against {} in the week before.", text,
                       formatPercent(before.kept / before.covered));
}

void addHostsToActOn(const Cluster& cluster, const std::vector<HostHistory>& hosts,
                     Document& document) {
    document.emplace_back(Heading{"Hosts to act on"});
    const std::vector<std::string> exclude = hostsToExclude(hosts);
    document.emplace_back(Paragraph{describeExclusion(hosts)});
    Bullets items;
    for (const HostHistory& host : hosts) {
        if (host.verdict == HostVerdict::Exclude ||
            (host.verdict == HostVerdict::Watch &&
             items.items.size() < exclude.size() + mostListed)) {
            items.items.push_back(
                fmt::format("{} {}: {}", host.verdict == HostVerdict::Exclude ? "Exclude" : "Watch",
                            host.name.empty() ? "a host that its log does not name" : host.name,
                            describeEvidence(host)));
        }
    }
    document.emplace_back(std::move(items));
    if (auto figure = hostFigure(cluster, hosts)) {
        document.emplace_back(std::move(*figure));
    }
}

/// The costliest first, each with its cost in a sentence.
Bullets costliest(std::vector<NamedCost> items, std::string_view before, std::string_view after) {
    std::erase_if(items,
                  [](const NamedCost& item) { return item.cost.time < std::chrono::minutes(1); });
    std::ranges::stable_sort(items, std::greater(),
                             [](const NamedCost& item) { return item.cost.order(); });
    Bullets bullets;
    for (const NamedCost& item : std::span(items).first(std::min(items.size(), mostListed))) {
        bullets.items.push_back(
            fmt::format("{}{}{}{}", item.name, before, describeCost(item.cost), after));
    }
    return bullets;
}

void addLosses(const Cluster& cluster, Document& document) {
    std::vector<NamedCost> incidents;
    std::vector<NamedCost> actions;
    std::map<std::string_view, std::pair<std::int64_t, Cost>> byCause;
    for (const Cluster::Run& run : cluster.runs) {
        if (run.logged == nullptr) {
            continue;
        }
        for (const IncidentSummary& incident : run.logged->incidents) {
            incidents.push_back(
                {fmt::format("{}, in {}{}", incident.title, titleOfRun(run),
                             isWallClock(incident.time) ? " on " + dayOf(incident.time) : ""),
                 incident.cost});
            ++byCause[incident.cause].first;
            byCause[incident.cause].second += incident.cost;
        }
        for (const NamedCost& action : run.logged->actions) {
            actions.push_back(
                {fmt::format("In {}: {}", titleOfRun(run), action.name), action.cost});
        }
    }
    std::vector<NamedCost> causes;
    causes.reserve(byCause.size());
    for (const auto& [cause, sum] : byCause) {
        causes.push_back(
            {fmt::format("{}, in {}", cause, formatCount(sum.first, "incident")), sum.second});
    }
    for (auto& [title, bullets] :
         std::array{std::pair("Actions worth most",
                              costliest(actions, " This would have saved up to ", ".")),
                    std::pair("Costliest incidents", costliest(incidents, ": ", ".")),
                    std::pair("Costliest causes", costliest(causes, ": ", "."))}) {
        if (!bullets.items.empty()) {
            document.insert(document.end(), {Heading{title}, std::move(bullets)});
        }
    }
}

void addWaterfall(const std::vector<SummedBar>& bars, Document& document) {
    Bridge bridge;
    for (const SummedBar& bar : bars) {
        bridge.bars.push_back(
            {titleOfSummedBar(bar.id),
             fmt::format("{}, {}", formatPercent(bar.from - bar.to), formatGpuHours(bar.gpuHours)),
             describe(bar.id).layer, bar.from, bar.to, bar.id == LossId::Useful});
    }
    if (!bars.empty()) {
        document.emplace_back(Figure{"waterfall", "Where the GPU time went",
                                     "Shares of the GPU time that was paid for and that logs cover",
                                     std::move(bridge), "Runs"});
    }
}

void addGoodputOverTime(const Cluster& cluster, Document& document) {
    Plot plot{{{}, Quantity::UnixSeconds}, {"Useful time", Quantity::Percent}};
    const Time earliest = cluster.window.end - std::chrono::days(mostDaysDrawn);
    for (const auto& [name, days, layer] :
         {std::tuple("By week", 7, Layer::Useful), {"By day", 1, Layer::Model}}) {
        Plot::Series& series = plot.series.emplace_back(Plot::Series{name, layer, {}, days == 1});
        for (const DayOfRun& period : periodsOf(cluster, std::chrono::days(days))) {
            if (const Time middle = period.day + std::chrono::hours(12 * days); middle > earliest) {
                series.points.emplace_back(toSeconds(middle.time_since_epoch()),
                                           period.kept / period.covered);
            }
        }
    }
    if (plot.series.back().points.size() > 1) {
        document.emplace_back(
            Figure{"goodput", "Goodput by day and by week",
                   "The share of the logged GPU time in training steps that were not lost",
                   std::move(plot), "Runs"});
    }
}

void addFailuresBySize(const Cluster& cluster, Document& document) {
    TextTable table{
        {{"Job size", "Running time", "Failures", "Mean time to failure", "90% interval"}},
        "lrrrl"};
    std::int64_t failures = 0;
    for (const FailuresOfSize& size : failuresBySize(cluster)) {
        failures += size.failures;
        table.rows.push_back({nameOfSize(size.mostGpus), formatRoughly(size.running),
                              formatCount(size.failures), orUnknown(size.mean, formatRoughly),
                              size.highest ? fmt::format("{} to {}", formatRoughly(size.lowest),
                                                         formatRoughly(*size.highest))
                                           : "more than " + formatRoughly(size.lowest)});
    }
    if (failures > 0) {
        document.insert(
            document.end(),
            {Heading{"Mean time to failure by job size", 3},
             Paragraph{"Planned stops, faults known to be the program's, and unexplained failures "
                       "in a job's first ten minutes are not counted."},
             std::move(table)});
    }
}

} // namespace

Document writeClusterReport(const Cluster& cluster, const std::vector<HostHistory>& hosts) {
    const RunChoice runs = runsMatching(cluster, {});
    const bool simulated = std::ranges::any_of(cluster.runs, [](const Cluster::Run& run) {
        return run.account == "simulated" || (run.logged != nullptr && run.logged->simulated);
    });
    Document document{Heading{(cluster.window.empty()
                                   ? "Runs"
                                   : fmt::format("Runs from {} to {}", dayOf(cluster.window.begin),
                                                 dayOf(cluster.window.end - Duration(1)))) +
                                  (simulated ? " (with simulated data)" : ""),
                              1},
                      Paragraph{runs.empty()
                                    ? "No run was found."
                                    : std::string(trimmed(describeTotals(totalsOf(cluster, runs)) +
                                                          ' ' + compareWeeks(cluster)))}};
    addWaterfall(summedWaterfall(cluster, runs), document);
    addHostsToActOn(cluster, hosts, document);
    addLosses(cluster, document);
    if (!runs.empty()) {
        document.emplace_back(Heading{"Details"});
    }
    addGoodputOverTime(cluster, document);
    addFailuresBySize(cluster, document);
    for (const RunGrouping grouping : allOf<RunGrouping>()) {
        if (const auto groups = groupRuns(cluster, runs, grouping); groups.size() > 1) {
            const DataTable table = runGroupTable(groups, grouping);
            addTable("By " + lowercase(table.headers.front()), table, 2 * mostListed, document);
        }
    }
    addTable("The latest runs", runTable(cluster, runs).without({"User", "Cost"}), mostRunsListed,
             document);
    for (const auto& [title, failures] :
         {std::pair("Inputs that could not be read", &cluster.unreadable),
          {"Rows that were left out", &cluster.problems}}) {
        Bullets items;
        for (const Cluster::Failure& failure :
             std::span(*failures).first(std::min(failures->size(), mostRunsListed))) {
            items.items.push_back(failure.reason.starts_with(failure.path)
                                      ? failure.reason
                                      : failure.path + ": " + failure.reason);
        }
        if (!items.items.empty()) {
            document.insert(document.end(), {Heading{title, 3}, std::move(items)});
        }
    }
    return document;
}

} // namespace badput
