#include "core/report/verdict.h"

#include "core/model/text.h"
#include "core/model/units.h"
#include "core/report/document_parts.h"
#include "core/words/incidents.h"
#include "core/words/phrases.h"
#include "core/words/run_summary.h"
#include "core/words/step.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

namespace badput {
namespace {

/// With fewer failures, their shares say nothing beside another run's.
constexpr std::int64_t fewestFailuresCompared = 5;

std::string describeLasting(const PerEnum<Persistence, std::int64_t>& lasts) {
    static constexpr std::array<const char*, countOf<Persistence>> words{
        "", "usually goes away with a restart", "comes back on the same host",
        "comes back until its cause is fixed"};
    std::vector<std::string> parts;
    for (const Persistence kind : allOf<Persistence>()) {
        if (lasts[kind] > 0 && kind == Persistence::Unknown) {
            parts.push_back(fmt::format("For {}, it is unknown whether a restart helps.",
                                        formatCount(lasts[kind], "failure")));
        } else if (lasts[kind] > 0) {
            parts.push_back(
                fmt::format("{} {} of a kind that {}.", formatCount(lasts[kind], "failure"),
                            lasts[kind] == 1 ? "was" : "were", words.at(indexOf(kind))));
        }
    }
    return fmt::to_string(fmt::join(parts, " "));
}

std::string describeHost(const Incident& incident) {
    if (incident.host.empty() && incident.hosts.size() > 1) {
        return fmt::format("It happened on {} at once, so no single host is to blame.",
                           formatCount(std::ssize(incident.hosts), "host"));
    }
    const bool ofProgram = incident.lasts == Persistence::Persistent && !incident.corrected() &&
                           !isHardware(incident.category) && incident.category != Category::Storage;
    return !incident.host.empty() && (ofProgram || isErrorOfProgram(incident))
               ? fmt::format("It happened on {}, but nothing suggests that the host is faulty.",
                             incident.host)
               : incident.host;
}

std::string describeCause(const Report& report, const Incident& incident) {
    const Fault* fault = report.history->attempts[incident.attempt].cause;
    return fault != nullptr ? fmt::format("{} ({})", shortened(fault->record.message, 160),
                                          formatPlace(report.fileOf(fault->record.where.source),
                                                      fault->record.where.line))
                            : fmt::to_string(fmt::join(reasonsFor(report, incident), " "));
}

std::string describeEarlier(const Report& report, const IncidentReport& entry) {
    const Incident& incident = *entry.incident;
    const std::string cause = describeCause(report, incident);
    return joinedSentences(
        {cause.ends_with('.') ? cause : cause + '.',
         entry.lostKnown ? fmt::format("It cost {}.", formatDuration(entry.lost.time)) : "",
         incident.corrected() ? "" : describeConfidence(incident)});
}

} // namespace

std::string Verdict::text() const {
    std::string all = headline;
    for (const auto& [name, value] : facts) {
        all += fmt::format("\n{}: {}", name, printable(value));
    }
    return all;
}

Verdict verdictOf(const Report& report) {
    const PostMortem& found = *report.postMortem;
    Verdict verdict{printable(whatHappened(report)), {}};
    const auto add = [&](const std::string& name, const std::string& value) {
        if (!value.empty()) {
            verdict.facts.emplace_back(name, value);
        }
    };
    if (found.subject == nullptr) {
        add("Inside the step", report.history->traceOnly ? describeStep(report).finding : "");
        return verdict;
    }
    const Incident& incident = *found.subject;
    // The reader of a run that is down needs the failure that keeps it down, and no other.
    const IncidentReport* earlier = found.ended ? nullptr : earlierFailureOf(report);
    if (earlier != nullptr) {
        add(fmt::format("Attempt {}", earlier->incident->attempt + 1),
            describeEarlier(report, *earlier));
    }
    add(earlier != nullptr ? fmt::format("Attempt {}", incident.attempt + 1) : "Cause",
        describeCause(report, incident));
    add("How sure", incident.corrected() ? "" : describeConfidence(incident));
    add("Host", describeHost(incident));
    add("Checkpoint", whatIsSaved(report));
    add("Hosts to exclude", found.exclude.empty() ? "" : excludeOption(found.exclude));
    add("Restart", whatARestartDoes(report));
    add("What to do", found.ended ? adviceOn(report, incident) : "");
    add("Slowdown", describeLargeSlowdown(report));
    return verdict;
}

std::vector<std::string> describePatterns(const Report& report) {
    const PostMortem& found = *report.postMortem;
    const std::span<const Incident> incidents = report.allIncidents;
    std::vector<std::string> sentences;
    if (const auto failures = std::ranges::count(incidents, false, &Incident::planned);
        failures > std::max<std::int64_t>(1, found.persistence[Persistence::Unknown])) {
        sentences.push_back(describeLasting(found.persistence));
    }
    std::vector<std::string> hosts;
    hosts.reserve(found.repeatHosts.size());
    for (const RepeatHost& repeat : found.repeatHosts) {
        hosts.push_back(fmt::format("{} ({})", repeat.host, repeat.failures));
    }
    if (!hosts.empty()) {
        sentences.push_back(fmt::format("Hosts that failed repeatedly: {}. For Slurm: {}",
                                        fmt::join(hosts, ", "), excludeOption(found.exclude)));
    }
    for (const CrashLoop& loop : found.crashLoops) {
        const auto isDated = [&](const Incident& one) { return isTimeKnown(report, one); };
        const auto inLoop = incidents.subspan(loop.firstIncident) | std::views::take(loop.attempts);
        const std::string when =
            std::ranges::all_of(inLoop, isDated)
                ? fmt::format(", over {} from {}", formatDuration(loop.range.length()),
                              formatTime(loop.range.begin))
                : "";
        sentences.push_back(fmt::format("A crash loop: {} in a row kept no step{}. The first: {}.",
                                        formatCount(loop.attempts, "attempt"), when,
                                        titleOf(incidents[loop.firstIncident])));
    }
    if (const auto warned = std::ranges::count_if(
            incidents, [](const Incident& i) { return i.warnings.count > 0; });
        warned > 0) {
        sentences.push_back(
            fmt::format("Hardware warnings came before {}.", formatCount(warned, "failure")));
    }
    for (const Incident& incident : incidents) {
        if (incident.lossAlarm) {
            sentences.push_back(fmt::format(
                "The loss spiked or was not finite at step {}, before attempt {} ended.",
                formatCount(incident.lossAlarm->step->last), incident.attempt + 1));
        }
    }
    for (const PaceChange& change : found.paceChanges) {
        const std::vector<std::string> changes = describeChanges(change.changes);
        sentences.push_back(fmt::format(
            "With attempt {}, a step went from {} to {}. {}", change.attempt + 1,
            formatDuration(change.before), formatDuration(change.after),
            changes.empty() ? "Badput found no change of hosts, versions or arguments, but the "
                              "logs may not show them all."
                            : fmt::format("What changed: {}.", fmt::join(changes, "; "))));
    }
    return sentences;
}

DataTable incidentTable(const Report& report) {
    return tableOf(
        {"Attempt", "Time", "Category", "Confidence", "After a restart", "Lost", "Recovery",
         "Cause"},
        report.incidents, [&report](const IncidentReport& entry) {
            const Incident& incident = *entry.incident;
            return std::array{
                DataCell{std::to_string(incident.attempt + 1), incident.attempt},
                DataCell{describeTime(report, incident),
                         toSeconds(incident.time.time_since_epoch())},
                DataCell{std::string(titleOf(incident.category))},
                DataCell{std::string(incident.corrected() ? "corrected by the user"
                                                          : nameOf(incident.confidence))},
                DataCell{std::string(incident.planned ? "planned" : titleOf(incident.lasts))},
                cellOf(entry.lostTime(), formatDuration),
                DataCell{describeRecovery(report, incident),
                         toSeconds(incident.ownRecovery().value_or(Duration()))},
                DataCell{titleOf(incident)}};
        });
}

bool hasFailureMix(const Report& report) {
    return std::ranges::count(report.allIncidents, false, &Incident::planned) >=
           fewestFailuresCompared;
}

DataTable failureMixTable(const Report& report) {
    return tableOf({"Kind of failure", "Count", "In this run", "In Meta's Llama 3 run"},
                   report.postMortem->mix, [](const FailureShare& kind) {
                       return std::array{DataCell{std::string(titleOf(kind.kind))},
                                         DataCell{formatCount(kind.count), kind.count},
                                         DataCell{formatPercent(kind.share), kind.share},
                                         DataCell{formatPercent(kind.inLlama3), kind.inLlama3}};
                   });
}

void addVerdictSection(const Report& report, Document& document) {
    const Verdict verdict = verdictOf(report);
    Bullets facts;
    for (const auto& [name, value] : verdict.facts) {
        facts.items.push_back(fmt::format("{}: {}", name, value));
    }
    document.insert(document.end(), {Heading{"Verdict"}, Paragraph{verdict.headline}, facts});
}

void addPatternSection(const Report& report, Document& document) {
    if (const auto patterns = describePatterns(report); !patterns.empty()) {
        document.insert(document.end(), {Heading{"Across the run"}, Bullets{patterns}});
    }
    if (hasFailureMix(report)) {
        document.emplace_back(
            Paragraph{"For comparison, the last column shows the 419 failures that Meta reported "
                      "from training Llama 3 on 16,384 GPUs."});
        document.emplace_back(failureMixTable(report).head(report.postMortem->mix.size()));
    }
}

void addPostMortemJson(const Report& report, JsonValue& json) {
    const PostMortem& found = *report.postMortem;
    json["verdict"] = {
        {"text", verdictOf(report).text()},
        {"category",
         found.subject != nullptr ? JsonValue(nameOf(found.subject->category)) : JsonValue()},
        {"host", found.subject != nullptr ? orNull(found.subject->host) : JsonValue()},
        {"confidence",
         found.subject != nullptr ? JsonValue(nameOf(found.subject->confidence)) : JsonValue()},
        {"last_checkpoint", orNull(found.checkpointStep)},
        {"exclude", found.exclude},
        {"restart_fails_again", orNull(found.failsAgain)}};
    json["failure_mix"] = arrayOf(found.mix, [](const FailureShare& kind) {
        return JsonValue{{"kind", nameOf(kind.kind)},
                         {"count", kind.count},
                         {"share", kind.share},
                         {"llama3_share", kind.inLlama3}};
    });
    json["repeat_hosts"] = arrayOf(found.repeatHosts, [](const RepeatHost& repeat) {
        return JsonValue{{"host", repeat.host}, {"failures", repeat.failures}};
    });
    json["crash_loops"] = arrayOf(found.crashLoops, [](const CrashLoop& loop) {
        return JsonValue{{"start", formatIso(loop.range.begin)},
                         {"end", formatIso(loop.range.end)},
                         {"attempts", loop.attempts}};
    });
    json["pace_changes"] = arrayOf(found.paceChanges, [](const PaceChange& change) {
        return JsonValue{{"attempt", change.attempt + 1},
                         {"before_seconds", toSeconds(change.before)},
                         {"after_seconds", toSeconds(change.after)},
                         {"changes", describeChanges(change.changes)}};
    });
    const Assembly& assembly = *report.history->assembly;
    json["experiments"] = arrayOf(assembly.experiments, [&](const Experiment& experiment) {
        return JsonValue{{"name", experiment.name},
                         {"start", formatIso(experiment.range.begin)},
                         {"end", formatIso(experiment.range.end)},
                         {"attempts", experiment.attempts},
                         {"last_step", orNull(experiment.lastStep)},
                         {"chosen", &experiment == &assembly.experiments[assembly.chosen]}};
    });
}

} // namespace badput
