#include "core/report/attempt_table.h"

#include "core/analysis/views/navigation.h"
#include "core/words/incidents.h"
#include "core/words/phrases.h"
#include "core/words/slowdowns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {
namespace {

const Incident* incidentOfAttempt(const Report& report, std::size_t attempt) {
    const auto found =
        std::ranges::lower_bound(report.allIncidents, attempt, {}, &Incident::attempt);
    return found != report.allIncidents.end() && found->attempt == attempt ? &*found : nullptr;
}

/// Nothing where the logs could not have shown a change.
std::optional<std::vector<std::string>> changesBefore(const History& history, std::size_t index) {
    if (index == 0) {
        return std::nullopt;
    }
    const Attempt& earlier = history.attempts[index - 1];
    const Attempt& later = history.attempts[index];
    std::vector<std::string> changes = describeChanges(changesBetween(history, earlier, later));
    return !changes.empty() || (showsOptions(history, earlier) && showsOptions(history, later))
               ? std::optional(std::move(changes))
               : std::nullopt;
}

std::string describeOutcome(const Report& report, const AttemptReport& attempt) {
    if (const Incident* incident = incidentOfAttempt(report, attempt.index)) {
        return titleOf(*incident);
    }
    if (report.history->traceOnly) {
        return "A trace does not show it";
    }
    return attempt.status == Status::Completed ? "Completed" : "The log just stops";
}

std::array<DataCell, 8> rowOfAttempt(const Report& report, const AttemptReport& entry) {
    constexpr std::size_t mostHostsNamed = 2;
    const Attempt& attempt = report.history->attempts[entry.index];
    const std::vector<std::string> hosts = hostsOfAttempt(*report.history, attempt);
    const auto changes = changesBefore(*report.history, entry.index);
    const auto cell = [](const std::string& text) {
        return DataCell{text.empty() ? std::string(noValue) : text};
    };
    std::string steps = attempt.unlogged.empty() ? "none" : "not logged";
    if (const auto first = attempt.firstStep(), last = attempt.lastStep(); first && last) {
        steps = formatCount(*first) + (first == last ? "" : "–" + formatCount(*last));
    }
    std::string changed = changes ? "no change found" : "";
    if (changes && !changes->empty()) {
        changed = fmt::to_string(fmt::join(*changes, "; "));
    }
    return {DataCell{std::to_string(entry.index + 1), entry.index},
            cell(entry.jobId),
            cell(isWallClock(entry.range.begin) && !attempt.gapUnknown
                     ? formatTime(entry.range.begin)
                     : ""),
            cellOf(entry.range.length() >= shortestKnownLength && !attempt.endUnknown
                       ? std::optional(entry.range.length())
                       : std::nullopt,
                   formatDuration),
            cell(hosts.size() > mostHostsNamed ? formatCount(std::ssize(hosts), "host")
                                               : fmt::to_string(fmt::join(hosts, ", "))),
            cell(steps),
            cell(describeOutcome(report, entry)),
            cell(changed)};
}

struct RunEvent {
    Time time;
    std::string text;
    bool estimated = false;
    bool dated = true;
};

void addEventsOfAttempt(const Report& report, const AttemptReport& entry,
                        std::vector<RunEvent>& events) {
    const Attempt& attempt = report.history->attempts[entry.index];
    const std::string name = report.history->attempts.size() == 1
                                 ? "The job"
                                 : fmt::format("Attempt {}", entry.index + 1);

    const auto first = std::ssize(events);
    events.push_back(
        {entry.range.begin,
         fmt::format("{} began{}.", name, entry.jobId.empty() ? "" : " as job " + entry.jobId)});
    if (!attempt.steps.empty() &&
        attempt.steps.front().range.begin - entry.range.begin >= std::chrono::seconds(1)) {
        events.push_back({attempt.steps.front().range.begin,
                          fmt::format("Training began at {}.",
                                      describeStepOf(report, attempt.steps.front().first(), {})),
                          attempt.estimated()});
    }
    const Incident* incident = incidentOfAttempt(report, entry.index);
    if (incident != nullptr) {
        events.push_back({std::min(incident->time, entry.range.end),
                          incident->isUnexplained()
                              ? name + " ended, for a reason that the logs do not show."
                              : titleOf(*incident) + '.',
                          isTimeEstimated(report, *incident)});
    }
    if (incident == nullptr) {
        events.push_back({entry.range.end, entry.status == Status::Completed ? name + " completed."
                                                                             : "The logs stop."});
    } else if (entry.range.end - incident->time >= std::chrono::minutes(1)) {
        events.push_back({entry.range.end, name + " ended."});
    }
    // Among attempts that have dates, one without is only drawn next to them.
    for (RunEvent& event : std::ranges::subrange(events.begin() + first, events.end())) {
        event.dated = (!attempt.gapUnknown || !isWallClock(event.time)) &&
                      (!attempt.endUnknown || event.time <= attempt.range.begin);
    }
}

} // namespace

DataTable attemptTable(const Report& report) {
    // A row takes a pass over the ranks, so it is made once and only when it is shown.
    const auto rows = std::make_shared<std::map<std::size_t, std::array<DataCell, 8>>>();
    return {{"Attempt", "Job", "Started", "Length", "Hosts", "Steps", "Outcome", "What changed"},
            report.attempts.size(),
            [&report, rows](std::size_t row, std::size_t column) {
                if (!rows->contains(row)) {
                    (*rows)[row] = rowOfAttempt(report, report.attempts[row]);
                }
                return rows->at(row).at(column);
            }};
}

JsonValue attemptsJson(const Report& report) {
    return arrayOf(report.attempts, [&](const AttemptReport& entry) {
        const Attempt& attempt = report.history->attempts[entry.index];
        const std::size_t hosts = hostsOfAttempt(*report.history, attempt).size();
        return JsonValue{{"start", formatIso(entry.range.begin)},
                         {"end", formatIso(entry.range.end)},
                         {"status", nameOf(entry.status)},
                         {"job_id", orNull(entry.jobId)},
                         {"first_step", orNull(attempt.firstStep())},
                         {"last_step", orNull(attempt.lastStep())},
                         {"host_count", hosts > 0 ? JsonValue(hosts) : JsonValue()},
                         {"changes", orNull(changesBefore(*report.history, entry.index))}};
    });
}

TextTable eventTable(const Report& report) {
    constexpr std::size_t mostAttemptsTold = 6;
    constexpr std::size_t mostIncidentsTold = 12;
    constexpr Share leastSlowdownTold = 0.02;
    std::vector<RunEvent> events;
    const PostMortem& run = *report.postMortem;
    if (run.ended && run.checkpointStep && run.checkpoint->state == State::CheckpointSave &&
        report.window.touches(run.checkpoint->range.end)) {
        events.push_back({run.checkpoint->range.end,
                          fmt::format("The last checkpoint was saved, at {}.",
                                      describeStepOf(report, *run.checkpointStep, {})),
                          run.checkpoint->estimated});
    }
    const bool few = report.attempts.size() <= mostAttemptsTold;
    for (const AttemptReport& entry : report.attempts) {
        if (few || &entry == report.attempts.data() || &entry == &report.attempts.back()) {
            addEventsOfAttempt(report, entry, events);
        }
    }
    for (const IncidentReport* entry : costliestIncidents(report, few ? 0 : mostIncidentsTold)) {
        const Incident& incident = *entry->incident;
        if (incident.attempt != report.attempts.front().index &&
            incident.attempt != report.attempts.back().index) {
            events.push_back(
                {incident.time,
                 fmt::format("Attempt {} ended: {}.", incident.attempt + 1, titleOf(incident)),
                 isTimeEstimated(report, incident)});
        }
    }
    for (const SlowdownReport& slowdown : report.slowdowns) {
        if (report.paid.shareOf(slowdown.lost) >= leastSlowdownTold &&
            slowdown.finding->cause != SlowCause::Warmup) {
            events.push_back({slowdown.finding->range.begin, titleOf(*slowdown.finding) + '.'});
        }
    }
    std::ranges::stable_sort(events, {}, &RunEvent::time);
    TextTable table{{{isWallClock(report.window.begin) ? "Time (UTC)" : "From the start", "Event"}},
                    "ll"};
    for (const RunEvent& event : events) {
        table.rows.push_back(
            {event.dated ? (event.estimated ? "≈ " : "") + formatTime(event.time) : "not logged",
             event.text});
    }
    return table;
}

} // namespace badput
