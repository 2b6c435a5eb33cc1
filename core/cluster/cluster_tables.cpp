#include "core/cluster/cluster_tables.h"

#include "core/report/cells.h"
#include "core/words/run_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {
namespace {

constexpr std::size_t mostHostsDrawn = 20;

DataCell knownCell(std::string_view text) {
    return textCell(text.empty() ? noValue : text);
}

DataCell amountCell(std::optional<double> amount) {
    return cellOf(amount, [](double value) {
        return value > 0 && value < 0.01 ? "<0.01" : formatAmount(value);
    });
}

DataCell dateCell(Time time) {
    return cellOf(isWallClock(time) ? std::optional(toSeconds(time.time_since_epoch()))
                                    : std::nullopt,
                  [&](double /*seconds*/) { return formatTime(time).substr(0, 16); });
}

/// The name of a bar, such as "Start-up", would read as a failure beside the names of failures.
std::string titleOfCause(std::string_view cause) {
    const bool isBar = std::ranges::count(lossBars, cause, &LossBar::title) > 0;
    return fmt::format("{}{}", isBar ? "Largest loss: " : "", cause);
}

/// The GPU-hours are said to be those of all the runs only if all of them know theirs.
std::string describeRunsAndHours(const Totals& totals) {
    const std::string runs = formatCount(totals.runs, "run");
    const std::string failed = totals.failed == 0 ? "none" : formatCount(totals.failed);
    if (!totals.heldGpuHours) {
        return fmt::format("{} ran on an unknown number of GPUs, and {} failed.", runs, failed);
    }
    const std::string hours = formatGpuHours(*totals.heldGpuHours);
    return totals.withoutGpus == 0
               ? fmt::format("{} held their GPUs for {}, and {} failed.", runs, hours, failed)
               : fmt::format("Of {}, {} failed. The GPU time is known for {}, and comes to {}.",
                             runs, failed, formatCount(totals.runs - totals.withoutGpus, "run"),
                             hours);
}

std::string titleOfHost(const HostHistory& host) {
    return host.name.empty() ? "(not named in its log)" : host.name;
}

std::string describeFault(const HostEvent& event) {
    return fmt::format(
        "{}{} ({})", event.title,
        isWallClock(event.range.begin) ? " on " + formatTime(event.range.begin).substr(0, 10) : "",
        event.source);
}

} // namespace

std::string titleOfRun(const Cluster::Run& run) {
    if (run.logged != nullptr) {
        const std::string name = run.name.starts_with(run.jobName)
                                     ? std::string(run.name)
                                     : fmt::format("{} ({})", run.jobName, run.name);
        return name + (run.logged->simulated ? " (simulated)" : "");
    }
    return run.jobName.empty() ? fmt::format("job {}", run.name)
                               : fmt::format("{} (job {})", run.jobName, run.name);
}

std::string titleOfSummedBar(LossId id) {
    return std::string(id == LossId::Useful ? "Healthy steps" : describe(id).title);
}

DataTable runTable(const Cluster& cluster, const RunChoice& runs) {
    return tableOf({"Run", "User", "Began", "GPUs", "Outcome", "Useful time", "GPU-hours", "Cost",
                    "Main cause"},
                   runs, [&cluster](std::size_t index) {
                       const Cluster::Run& run = cluster.runs[index];
                       const RunSummary* logged = run.logged;
                       return std::array{
                           textCell(titleOfRun(run)),
                           knownCell(run.user),
                           dateCell(run.knowsStart() ? run.window.begin : Time()),
                           countCell(run.gpus > 0 ? std::optional(run.gpus) : std::nullopt),
                           textCell(nameOf(run.status)),
                           shareCell(logged != nullptr ? logged->timeGoodput : std::nullopt),
                           amountCell(run.heldGpuHours ? run.heldGpuHours : run.gpuHours()),
                           cellOf(logged != nullptr ? logged->dollars : std::nullopt, formatMoney),
                           knownCell(titleOfCause(run.cause))};
                   });
}

DataTable summedBarTable(const std::vector<SummedBar>& bars) {
    return tableOf({"Bar", "Share", "GPU-hours", "Runs"}, bars, [](const SummedBar& bar) {
        return std::array{textCell(titleOfSummedBar(bar.id)), shareCell(bar.from - bar.to),
                          amountCell(bar.gpuHours), countCell(std::ssize(bar.runs))};
    });
}

DataTable runsOfBarTable(const Cluster& cluster, const SummedBar& bar) {
    return tableOf({"Run", "GPU-hours", "Share"}, bar.runs,
                   [&cluster, all = bar.gpuHours](const std::pair<std::size_t, double>& part) {
                       return std::array{textCell(titleOfRun(cluster.runs[part.first])),
                                         amountCell(part.second), shareCell(part.second / all)};
                   });
}

DataTable runGroupTable(const std::vector<std::pair<std::string, Totals>>& groups,
                        RunGrouping grouping) {
    static constexpr std::array<const char*, countOf<RunGrouping>> titles{
        "User", "Account", "Job name", "Job size", "Main cause"};
    return tableOf(
        {titles.at(indexOf(grouping)), "Runs", "Failed", "GPU-hours", "Useful time"}, groups,
        [grouping](const std::pair<std::string, Totals>& group) {
            const auto& [name, totals] = group;
            const std::string_view unnamed = grouping == RunGrouping::Cause ? "none" : unknownText;
            const std::string title = grouping == RunGrouping::Cause ? titleOfCause(name) : name;
            return std::array{textCell(name.empty() ? unnamed : title), countCell(totals.runs),
                              countCell(totals.failed), amountCell(totals.heldGpuHours),
                              shareCell(totals.timeGoodput())};
        });
}

DataTable hostTable(const std::vector<HostHistory>& hosts) {
    return tableOf(
        {"Host", "Advice", "Hours in use", "Failed jobs", "Expected", "Evidence"}, hosts,
        [](const HostHistory& host) {
            const auto ifUsed = [&](auto value) {
                return host.jobs > 0 ? std::optional(value) : std::nullopt;
            };
            return std::array{
                textCell(titleOfHost(host)),
                knownCell(host.verdict == HostVerdict::Sound ? "" : nameOf(host.verdict)),
                amountCell(ifUsed(host.hours)),
                countCell(ifUsed(host.failures)),
                cellOf(ifUsed(host.expectedFailures),
                       [](double count) { return fmt::format("{:.1f}", count); }),
                knownCell(describeEvidence(host))};
        });
}

DataTable hostEventTable(const std::vector<HostEvent>& events) {
    return tableOf({"When", "What happened", "Source"}, events, [](const HostEvent& event) {
        return std::array{dateCell(event.range.begin), textCell(event.title),
                          textCell(event.source)};
    });
}

std::string describeTotals(const Totals& totals) {
    std::string text = describeRunsAndHours(totals);
    text += totals.dollars
                ? fmt::format(" Those with a known price cost {}.", formatMoney(*totals.dollars))
                : "";
    if (const auto goodput = totals.timeGoodput()) {
        text += fmt::format(
            " Of the {} that logs cover, {} went into training steps that were not lost.",
            formatGpuHours(totals.covered), formatPercent(goodput));
    }
    if (totals.withoutLogs > 0) {
        text +=
            fmt::format(" For {} only the scheduler's record is here, which does not show goodput.",
                        formatCount(totals.withoutLogs, "run"));
    }
    if (totals.withoutGpus > 0 && totals.withoutGpus < totals.runs) {
        text += fmt::format(" The sums leave out {} whose GPU time is unknown.",
                            formatCount(totals.withoutGpus, "run"));
    }
    return text;
}

std::string describeEvidence(const HostHistory& host) {
    std::vector<std::string> sentences;
    if (host.openFault) {
        sentences.push_back(describeFault(*host.openFault) + ", which needs a reset or repair.");
    }
    const bool suspect = host.verdict != HostVerdict::Sound;
    if (suspect && host.failures > 0) {
        sentences.push_back(fmt::format(
            "It ran {}, of which {} failed, where {:.1f} would be expected of a sound host.{}",
            formatCount(host.jobs, "job"), formatCount(host.failures), host.expectedFailures,
            host.blamed > 0 ? fmt::format(" The records of {} name this host.",
                                          formatCount(host.blamed, "failure"))
                            : ""));
    }
    if (!host.alike.empty()) {
        sentences.push_back(fmt::format("The same failures fit {} as well.",
                                        host.alike.size() > 3
                                            ? formatCount(std::ssize(host.alike), "other host")
                                            : fmt::format("{}", fmt::join(host.alike, " and "))));
    }
    if (suspect && !host.openFault && !host.events.empty()) {
        sentences.push_back(
            fmt::format("The latest event on it was \"{}\".", describeFault(host.events.back())));
    }
    if (host.repaired) {
        sentences.push_back(fmt::format("It is marked as repaired on {}.",
                                        formatTime(*host.repaired).substr(0, 10)));
    }
    return fmt::format("{}", fmt::join(sentences, " "));
}

std::vector<HostEvent> eventsOf(const Cluster& cluster, const HostHistory& host) {
    std::vector<HostEvent> events = host.events;
    for (const Cluster::Allocation* job : host.failedJobs) {
        const bool named = !job->blamed.empty();
        events.push_back(
            {host.name,
             named ? HostEventKind::Fault : HostEventKind::FailedJob,
             {job->range.end, job->range.end},
             named ? "A job failed because of this host" : "A job that it was part of failed",
             titleOfRun(cluster.runs[job->run])});
    }
    std::ranges::stable_sort(events, {}, &HostEvent::range);
    return events;
}

std::vector<std::string> hostsToExclude(const std::vector<HostHistory>& hosts) {
    std::vector<std::string> names;
    for (const HostHistory& host : hosts) {
        names.insert(names.end(), host.verdict == HostVerdict::Exclude ? 1 : 0, host.name);
    }
    std::ranges::sort(names);
    return names;
}

std::string describeExclusion(const std::vector<HostHistory>& hosts) {
    if (const std::vector<std::string> names = hostsToExclude(hosts); !names.empty()) {
        return fmt::format("Keep jobs off {}. For Slurm: {}",
                           formatCount(std::ssize(names), "host"), excludeOption(names));
    }
    return hosts.empty() ? "The records do not say which hosts the runs used. Add sacct's output, "
                           "or the hosts' kernel logs."
                         : "No host that the records name has a fault that stays, or fails more "
                           "often than its use explains.";
}

std::optional<Figure> hostFigure(const Cluster& cluster, const std::vector<HostHistory>& hosts) {
    Strips strips{cluster.window,
                  {{"A job that it was part of failed", Layer::Framework},
                   {"Slow", Layer::Slowdown},
                   {"Fault", Layer::Infra},
                   {"Repaired", Layer::Useful}},
                  {}};
    for (const HostHistory& host : hosts) {
        if (strips.rows.size() == mostHostsDrawn ||
            (host.verdict == HostVerdict::Sound && !host.repaired)) {
            continue;
        }
        std::vector<Strips::Mark> marks;
        for (const HostEvent& event : eventsOf(cluster, host)) {
            marks.insert(marks.end(), isWallClock(event.range.begin) ? 1 : 0,
                         {event.range, indexOf(event.kind)});
        }
        if (!marks.empty()) {
            const Time repaired = host.repaired.value_or(Time());
            marks.insert(marks.end(), cluster.window.touches(repaired) ? 1 : 0,
                         {{repaired, repaired}, countOf<HostEventKind>});
            strips.rows.emplace_back(titleOfHost(host), std::move(marks));
        }
    }
    return strips.rows.empty() || cluster.window.empty()
               ? std::nullopt
               : std::optional(Figure{"hosts", "The hosts to act on or watch",
                                      "Each mark is one event", std::move(strips), "Hosts"});
}

} // namespace badput
