#include "core/cluster/cluster_data.h"

#include "core/cluster/cluster_tables.h"
#include "core/io/csv.h"
#include "core/model/units.h"
#include "core/report/json_values.h"

#include <utility>

namespace badput {
namespace {

JsonValue dateOrNull(Time time) {
    return isWallClock(time) ? JsonValue(formatIso(time)) : JsonValue();
}

JsonValue runJson(const Cluster::Run& run) {
    static const RunSummary unlogged;
    const RunSummary& logged = run.logged != nullptr ? *run.logged : unlogged;
    const auto text = [](std::string_view value) { return orNull(std::string(value)); };
    return {{"name", run.name},
            {"path", logged.paths.empty() ? JsonValue() : JsonValue(logged.paths.front())},
            {"experiment", orNull(logged.experiment)},
            {"user", text(run.user)},
            {"account", text(run.account)},
            {"job_name", text(run.jobName)},
            {"start", run.knowsStart() ? dateOrNull(run.window.begin) : JsonValue()},
            {"end", dateOrNull(run.window.end)},
            {"status", nameOf(run.status)},
            {"gpus", run.gpus > 0 ? JsonValue(run.gpus) : JsonValue()},
            {"attempts", run.attempts},
            {"gpu_hours", orNull(run.gpuHours())},
            {"held_gpu_hours", orNull(run.heldGpuHours)},
            {"cost", orNull(logged.dollars)},
            {"time_goodput", orNull(logged.timeGoodput)},
            {"goodput", orNull(logged.goodput)},
            {"main_cause", text(run.cause)},
            {"simulated", logged.simulated},
            {"error", nullptr}};
}

JsonValue totalsJson(const Totals& totals) {
    return {{"runs", totals.runs},
            {"failed", totals.failed},
            {"gpu_hours", orNull(totals.gpuHours)},
            {"held_gpu_hours", orNull(totals.heldGpuHours)},
            {"cost", orNull(totals.dollars)},
            {"time_goodput", orNull(totals.timeGoodput())},
            {"runs_without_gpu_hours", totals.withoutGpus},
            {"runs_without_logs", totals.withoutLogs}};
}

JsonValue hostJson(const Cluster& cluster, const HostHistory& host) {
    const auto eventJson = [](const HostEvent& event) {
        return JsonValue{{"kind", nameOf(event.kind)},
                         {"time", dateOrNull(event.range.begin)},
                         {"title", event.title},
                         {"source", event.source}};
    };
    const bool listsJobs = host.verdict != HostVerdict::Sound;
    return {{"host", orNull(host.name)},
            {"advice", nameOf(host.verdict)},
            {"hours", host.hours},
            {"jobs", host.jobs},
            {"failed_jobs", host.failures},
            {"blamed", host.blamed},
            {"expected_failures", host.expectedFailures},
            {"score", host.evidence},
            {"repaired", dateOrNull(host.repaired.value_or(Time()))},
            {"evidence", orNull(describeEvidence(host))},
            {"events", arrayOf(listsJobs ? eventsOf(cluster, host) : host.events, eventJson)}};
}

JsonValue periodsJson(const Cluster& cluster, std::chrono::days length) {
    return arrayOf(periodsOf(cluster, length), [](const DayOfRun& period) {
        return JsonValue{{"start", formatIso(period.day)},
                         {"gpu_hours", period.covered},
                         {"time_goodput", period.kept / period.covered}};
    });
}

/// An input that could not be read has the keys of a run, and its `error`.
void forEachRunJson(const Cluster& cluster, const RunChoice& runs,
                    const std::function<void(const JsonValue&)>& visit) {
    for (const std::size_t run : runs) {
        visit(runJson(cluster.runs[run]));
    }
    for (const Cluster::Failure& failure : cluster.unreadable) {
        JsonValue run = runJson({});
        run.update({{"name", Path(failure.path).filename().string()},
                    {"path", failure.path},
                    {"attempts", nullptr},
                    {"error", failure.reason}});
        visit(run);
    }
}

std::string dumped(const JsonValue& value, int indent) {
    return value.dump(indent, ' ', false, JsonValue::error_handler_t::replace);
}

} // namespace

void writeClusterJson(const Cluster& cluster, const std::vector<HostHistory>& hosts,
                      const WriteText& write) {
    const RunChoice runs = runsMatching(cluster, {});
    JsonValue json{
        {"version", 1},
        {"window",
         {{"start", dateOrNull(cluster.window.begin)}, {"end", dateOrNull(cluster.window.end)}}},
        {"totals", totalsJson(totalsOf(cluster, runs))},
        {"exclude", hostsToExclude(hosts)}};
    json["waterfall"] = arrayOf(summedWaterfall(cluster, runs), [](const SummedBar& bar) {
        return JsonValue{
            {"id", nameOf(bar.id)}, {"gpu_hours", bar.gpuHours}, {"share", bar.from - bar.to}};
    });
    for (const RunGrouping grouping : allOf<RunGrouping>()) {
        json["groups"][std::string(nameOf(grouping))] =
            arrayOf(groupRuns(cluster, runs, grouping), [](const auto& group) {
                JsonValue entry{{"name", orNull(group.first)}};
                entry.update(totalsJson(group.second));
                return entry;
            });
    }
    json["days"] = periodsJson(cluster, std::chrono::days(1));
    json["weeks"] = periodsJson(cluster, std::chrono::days(7));
    json["failures_by_size"] = arrayOf(failuresBySize(cluster), [](const FailuresOfSize& size) {
        return JsonValue{{"most_gpus", size.mostGpus},
                         {"seconds", toSeconds(size.running)},
                         {"failures", size.failures},
                         {"mttf_seconds", orNull(size.mean)},
                         {"mttf_lowest_seconds", toSeconds(size.lowest)},
                         {"mttf_highest_seconds", orNull(size.highest)}};
    });
    json["hosts"] =
        arrayOf(hosts, [&](const HostHistory& host) { return hostJson(cluster, host); });
    json["problems"] = arrayOf(cluster.problems, [](const Cluster::Failure& problem) {
        return JsonValue{{"place", problem.path}, {"message", problem.reason}};
    });
    const std::string head = dumped(json, 2);
    write(std::string_view(head).substr(0, head.rfind('\n')));
    write(",\n  \"runs\": [");
    const char* separator = "\n    ";
    forEachRunJson(cluster, runs, [&](const JsonValue& run) {
        write(std::exchange(separator, ",\n    ") + dumped(run, -1));
    });
    write("\n  ]\n}\n");
}

void writeRunsCsv(const Cluster& cluster, const WriteText& write) {
    const auto writeLine = [&](const JsonValue& run, bool header) {
        std::string line;
        for (const auto& [key, value] : run.items()) {
            const std::string plain = value.is_null() ? "" : dumped(value, -1);
            const std::string cell =
                value.is_string() ? csvText(printable(value.get<std::string>())) : plain;
            line += (header ? key : cell) + ',';
        }
        line.back() = '\n';
        write(line);
    };
    writeLine(runJson({}), true);
    forEachRunJson(cluster, runsMatching(cluster, {}),
                   [&](const JsonValue& run) { writeLine(run, false); });
}

} // namespace badput
