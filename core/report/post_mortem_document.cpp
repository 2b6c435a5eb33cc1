#include "core/report/post_mortem_document.h"

#include "core/analysis/views/navigation.h"
#include "core/model/text.h"
#include "core/model/units.h"
#include "core/report/attempt_table.h"
#include "core/report/document_parts.h"
#include "core/report/incident_details.h"
#include "core/report/summary.h"
#include "core/report/verdict.h"
#include "core/words/caveats.h"
#include "core/words/incidents.h"
#include "core/words/losses.h"
#include "core/words/phrases.h"
#include "core/words/run_summary.h"
#include "core/words/step.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {
namespace {

constexpr std::size_t mostToldInFull = 20;

/// A slowdown that cost less would not change what anyone does.
constexpr Share leastSlowdownInFull = 0.005;

/// The incidents that the first page explains, in order of time.
std::vector<const Incident*> explainedIncidents(const Report& report) {
    const IncidentReport* earlier = earlierFailureOf(report);
    std::vector incidents{earlier != nullptr ? earlier->incident : nullptr,
                          report.postMortem->subject};
    std::erase(incidents, nullptr);
    return incidents;
}

void addCause(const Report& report, const Incident& incident, Document& document) {
    Explanation words = explain(report, incident);
    const std::string which =
        report.allIncidents.size() > 1 ? fmt::format("Attempt {}: ", incident.attempt + 1) : "";
    words.text =
        joinedSentences({incident.rule == CauseRule::Status && earlierFailureOf(report) == nullptr
                             ? ""
                             : which + titleOf(incident) + '.',
                         fmt::to_string(fmt::join(reasonsFor(report, incident), " "))});
    words.advice.clear();
    addExplanation(words, 1, document);
    if (!incident.note.empty()) {
        document.emplace_back(Paragraph{"Note: " + incident.note});
    }
}

void addWhy(const Report& report, Document& document) {
    Document answer;
    for (const Incident* incident : explainedIncidents(report)) {
        addCause(report, *incident, answer);
    }
    if (const std::string losses =
            joinedSentences({whereTimeWent(report), describeStep(report).finding});
        !losses.empty()) {
        answer.emplace_back(Paragraph{losses});
    }
    if (!answer.empty()) {
        document.emplace_back(Heading{"Why"});
        document.insert(document.end(), answer.begin(), answer.end());
    }
}

/// A job whose log just stops may have hung, and kept its GPUs until the next attempt began.
std::string describeUnseenEnds(const Report& report) {
    const auto count = std::ranges::count_if(report.incidents, [&](const IncidentReport& entry) {
        return entry.incident->isUnexplained() && entry.lost.time > entry.paid.time &&
               report.history->attempts[entry.incident->attempt].end == nullptr;
    });
    return count == 0
               ? ""
               : fmt::format(
                     "The log of {} just stops, and the job is taken to have given up its GPUs "
                     "then. If it hung and kept them, the cost is higher.",
                     count == 1 ? "one attempt" : "each of " + formatCount(count, "attempt"));
}

std::vector<std::string> howSureOfCauses(const Report& report) {
    const std::vector<const Incident*> incidents = explainedIncidents(report);
    std::vector<std::string> sentences;
    sentences.reserve(incidents.size());
    for (const Incident* incident : incidents) {
        sentences.push_back(
            (incidents.size() > 1 ? fmt::format("Attempt {}: ", incident->attempt + 1) : "") +
            (incident->corrected() ? "The cause is the one that the user gave."
                                   : describeConfidence(*incident)));
    }
    return sentences;
}

std::string howSure(const Report& report) {
    const Incident* incident = report.postMortem->subject;
    std::vector<std::string> sentences = howSureOfCauses(report);
    const auto isEstimated = [](const Attempt& attempt) { return attempt.estimated(); };
    if (report.paid.bounds && report.postMortem->lastStep) {
        sentences.push_back(
            fmt::format("The logs cover {} of the time that was paid for.",
                        formatPercent(report.paid.covered.weight / report.paid.all().weight)));
    }
    const std::string unseenEnd = describeUnseenEnds(report);
    sentences.push_back(unseenEnd);
    if (std::ranges::any_of(report.history->attempts, isEstimated)) {
        sentences.emplace_back(
            "The step lines have no timestamps, so the times of the steps are estimates.");
    } else if (report.history->traceOnly) {
        sentences.emplace_back("The times are measured, but only for the traced steps and ranks, "
                               "and the profiler may have slowed them.");
    } else if (incident != nullptr && incident->timeEstimated()) {
        sentences.emplace_back(
            "The error has no timestamp, so the time around the failure is an estimate.");
    } else if (report.paid.goodput.time && !report.paid.bounds && unseenEnd.empty() &&
               !report.silentSince && report.states[State::Unknown].time < shortestKnownLength) {
        sentences.emplace_back("The times are measured, and the records cover the whole run.");
    }
    if (report.paid.goodput.time && !isWallClock(report.window.end) && !report.history->traceOnly) {
        sentences.emplace_back(
            "The log has no clock, so start-up and any time between attempts are missing.");
    }
    if (report.stepInference != nullptr) {
        sentences.emplace_back("The format of the log was inferred; the list of sources shows "
                               "which line was taken for a step.");
    }
    if (report.goodput.model) {
        sentences.push_back(describeMfu(report));
    } else if (report.logged.mfu) {
        sentences.push_back(fmt::format("The log gives an MFU of {}, which Badput could not check.",
                                        formatPercent(report.logged.mfu)));
    } else if (const auto tflops = report.logged.tflopsPerGpu) {
        sentences.push_back(fmt::format(
            "The log gives {} TFLOP/s for each GPU, but MFU is unknown.", formatAmount(*tflops)));
    } else if (report.paid.goodput.time > 0.0) {
        sentences.emplace_back("MFU is unknown, so this report does not say how well the GPUs were "
                               "used inside the steps.");
    }
    return joinedSentences(std::move(sentences));
}

void addWhatToDo(const Report& report, const std::vector<ActionItem>& actions, Document& document) {
    document.emplace_back(Heading{"What to do now"});
    const std::string restart = whatARestartDoes(report);
    if (!restart.empty() || actions.empty()) {
        document.emplace_back(Paragraph{
            restart.empty() ? "The records show nothing that needs to be done." : restart});
    }
    Bullets items;
    for (const ActionItem& action : actions) {
        items.items.push_back(
            action.text + (action.owner.empty() ? "" : fmt::format(" (Owner: {})", action.owner)));
    }
    document.emplace_back(std::move(items));
}

void addFirstPage(const Report& report, Document& document) {
    const ReportEdits own = unedited(report);
    const ReportEdits& edits = report.edits;
    document.emplace_back(Heading{"What happened"});
    for (const std::string_view line :
         split(edits.summary.empty() ? own.summary : edits.summary, '\n')) {
        if (!trimmed(line).empty()) {
            document.emplace_back(Paragraph{std::string(trimmed(line))});
        }
    }
    if (!report.history->traceOnly) {
        document.insert(document.end(), {Heading{"What it cost"}, Paragraph{whatItCost(report)}});
    }
    addWhy(report, document);
    if (const std::string sure = howSure(report); !sure.empty()) {
        document.insert(document.end(), {Heading{"How sure we are"}, Paragraph{sure}});
    }
    addWhatToDo(report, edits.actions ? *edits.actions : *own.actions, document);
}

void addTimeline(const Report& report, Document& document) {
    if (report.history->traceOnly || report.attempts.empty()) {
        return;
    }
    if (report.length()) {
        document.insert(document.end(), {Heading{"Timeline"}, eventTable(report)});
    }
    if (report.steps.median) {
        document.emplace_back(Figure{"timeline", "What the job was doing", "", RunChart::Timeline});
    }
    if (report.attempts.size() > 1) {
        document.insert(document.end(),
                        {Heading{"Attempts"},
                         attemptTable(report).without({"Started"}).head(report.attempts.size())});
    }
}

void addLosses(const Report& report, Document& document) {
    document.emplace_back(Heading{"Figures"});
    if (shownBars(report, BarGrouping::ByLoss).size() > 1 &&
        (report.steps.last || report.profiled)) {
        document.emplace_back(
            Figure{"waterfall", "Where the capacity went", "", RunChart::Waterfall});
    }
    document.emplace_back(figuresTable(report));
    if (showsRanks(report) && !report.history->traceOnly) {
        document.emplace_back(Figure{"heatmap", "Ranks and hosts", "", RunChart::Heatmap});
    }
}

void addIncidentInFull(const Report& report, const IncidentReport& entry, Document& document) {
    constexpr std::size_t mostCited = 2;
    const Incident& incident = *entry.incident;
    const Explanation words = explain(report, incident);
    document.emplace_back(
        Heading{fmt::format("Attempt {}: {}", incident.attempt + 1, words.title), 3});
    document.emplace_back(Paragraph{entry.lostKnown ? "It cost " + describeLoss(report, entry) + '.'
                                                    : "The logs do not show what it cost."});
    if (!incident.note.empty()) {
        document.emplace_back(Paragraph{"Note: " + incident.note});
    }
    if (report.storyOf(entry.index).parts.size() > 1) {
        document.emplace_back(
            Figure{"story", fmt::format("What attempt {} cost", incident.attempt + 1),
                   "Short parts are drawn wider than they were", IncidentStory{entry.index}});
    }
    addExplanation(words, mostCited, document);
    addWaits(report, incident, document);
}

void addIncidentsInFull(const Report& report, Document& document) {
    if (report.incidents.empty()) {
        return;
    }
    document.emplace_back(Heading{"Incidents"});
    if (constexpr std::size_t fewestInTable = 4; report.incidents.size() >= fewestInTable) {
        document.emplace_back(incidentTable(report)
                                  .without({"Category", "After a restart"})
                                  .head(report.incidents.size()));
    }
    auto told = costliestIncidents(report, mostToldInFull);
    for (const IncidentReport& entry : report.incidents) {
        if (entry.incident->noteKey && std::ranges::count(told, &entry) == 0) {
            told.push_back(&entry);
        }
    }
    std::ranges::sort(told);
    if (told.size() < report.incidents.size()) {
        document.emplace_back(Paragraph{"The costliest, and those with notes, follow in full."});
    }
    for (const IncidentReport* entry : told) {
        addIncidentInFull(report, *entry, document);
    }
    addPatternSection(report, document);
}

void addMethod(const Report& report, Document& document) {
    Bullets method{
        {"Every moment of the run is given one state, such as training, saving or stalled. Goodput "
         "is the share of the time in which the job was up (infra), "
         "times the share of that in steps that were kept (framework), times the share of the "
         "GPUs' peak that those steps used (MFU).",
         "An interruption's cause is the error that the job did not survive and that explains the "
         "others. Its cost is its lost steps, its stall, and the time until the next step.",
         "A slowdown is measured against the pace of the same run when it was healthy. Hatched "
         "bars are not measured directly."}};
    TextTable settings{{{"Setting", "Value", "From"}}, "lll"};
    for (const auto& [key, setting] : report.settings.values) {
        const double number = report.settings.number(key).value_or(0);
        const SettingSpec* spec = findSetting(key);
        settings.rows.push_back({spec != nullptr ? std::string(spec->label) : key,
                                 number >= 1e6 ? fmt::format("{:.4g}", number)
                                               : shortened(settingText(setting.value), 60),
                                 describeOrigin(report, setting)});
    }
    if (Bullets gaps{describeCaveatsToReader(report)}; !gaps.items.empty()) {
        document.insert(document.end(), {Heading{"Gaps in the data"}, std::move(gaps)});
    }
    document.insert(document.end(), {Heading{"Method"}, method});
    if (settings.rows.size() > 1) {
        document.emplace_back(std::move(settings));
    }
    addSourceSection(report, document);
    TextTable files{{{"File", "Format", "Records"}}, "llr"};
    for (const Source& source :
         report.sources.first(std::min(report.sources.size(), mostToldInFull))) {
        files.rows.push_back({source.name, source.format, formatCount(source.counts.records)});
    }
    document.emplace_back(std::move(files));
}

std::string defaultTitle(const Report& report) {
    return "Post-mortem: " + report.title;
}

} // namespace

ReportEdits unedited(const Report& report) {
    return {
        defaultTitle(report),
        joinedSentences({whatHappened(report), whatIsSaved(report), describeLargeSlowdown(report)}),
        proposedActions(report)};
}

Document writePostMortem(const Report& report, const std::string& title) {
    const std::string saved =
        report.edits.title.empty() ? defaultTitle(report) : report.edits.title;
    Document document{
        Heading{(title.empty() ? saved : title) + (report.simulated() ? " (simulated)" : ""), 1},
        Paragraph{describeRunAndWindow(report)}};
    addFirstPage(report, document);
    addTimeline(report, document);
    addLosses(report, document);
    addIncidentsInFull(report, document);
    addSlowdownSection(report, leastSlowdownInFull, document);
    if (const StepWords step = describeStep(report);
        !step.finding.empty() && !report.history->traceOnly) {
        document.insert(document.end(),
                        {Heading{"Inside the step"},
                         Paragraph{joinedSentences({step.finding, step.advice, step.comparison})}});
    }
    addNoteSection(report, document);
    addMethod(report, document);
    return document;
}

} // namespace badput
