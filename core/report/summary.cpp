#include "core/report/summary.h"

#include "core/analysis/views/navigation.h"
#include "core/model/text.h"
#include "core/model/units.h"
#include "core/report/attempt_table.h"
#include "core/report/incident_details.h"
#include "core/report/trace_tables.h"
#include "core/report/verdict.h"
#include "core/words/caveats.h"
#include "core/words/headline.h"
#include "core/words/incidents.h"
#include "core/words/losses.h"
#include "core/words/phrases.h"
#include "core/words/run_summary.h"
#include "core/words/slowdowns.h"
#include "core/words/sources.h"

#include <fmt/format.h>

namespace badput {
namespace {

constexpr std::size_t mostListed = 20;

TextTable waterfallTable(const Report& report) {
    TextTable table{{{"Bar", "Layer", "Share", "Time", "GPU-hours", "Cost", "Basis"}}, "llrrrrl"};
    for (const Loss& loss : report.waterfall) {
        const bool paid = report.paid.charges(loss.id);
        const auto ifPaid = [&](const std::string& text) {
            return paid ? text : std::string(noValue);
        };
        table.rows.push_back(
            {titleOf(loss),
             loss.id == LossId::Useful ? "result" : std::string(nameOf(loss.layer())),
             ifPaid(formatPercent(report.paid.shareOf(loss.amount))),
             formatDuration(loss.amount.time),
             ifPaid(orUnknown(report.gpuHoursOf(loss.amount),
                              [](double hours) {
                                  return hours > 0 && hours < 0.01 ? std::string("<0.01")
                                                                   : formatAmount(hours);
                              })),
             ifPaid(orUnknown(report.costOf(loss.amount), formatMoney)),
             paid ? describeBasis(report, loss) : "a delay, in which no GPUs were held"});
    }
    const auto dropColumn = [&](std::ptrdiff_t column) {
        for (auto& row : table.rows) {
            row.erase(row.begin() + column);
        }
        table.alignment.erase(table.alignment.begin() + column);
    };
    if (!report.knowsPrice) {
        dropColumn(5);
    }
    if (!report.knowsGpus) {
        dropColumn(4);
    }
    return table;
}

void addIncidentSection(const Report& report, Document& document) {
    if (report.incidents.empty()) {
        return;
    }
    document.emplace_back(Heading{"Incidents"});
    TextTable table{{{"Attempt", "Time (UTC)", "Category", "Cause", "Lost", "Recovery"}}, "rlllrr"};
    for (const IncidentReport& entry : report.incidents) {
        const Incident& incident = *entry.incident;
        table.rows.push_back(
            {std::to_string(incident.attempt + 1), describeTime(report, incident),
             fmt::format("{}{}", nameOf(incident.category), incident.planned ? " (planned)" : ""),
             shortened(titleOf(incident), 70), orUnknown(entry.lostTime(), formatDuration),
             describeRecovery(report, incident)});
    }
    document.emplace_back(std::move(table));
    for (const IncidentReport* entry : costliestIncidents(report, mostListed)) {
        document.emplace_back(Heading{
            fmt::format("{}: {}", titleOf(*entry->incident), describeLoss(report, *entry)), 3});
        addExplanation(explain(report, *entry->incident), 1, document);
        addWaits(report, *entry->incident, document);
        if (!entry->incident->note.empty()) {
            document.emplace_back(Paragraph{"Note: " + entry->incident->note});
        }
    }
}

void addRankSections(const Report& report, Document& document) {
    if (auto late = describeLateRanks(report); !late.empty()) {
        document.insert(document.end(), {Heading{"Late at collectives"}, Bullets{std::move(late)}});
    }
    TextTable table{{{"Measure", "Mean"}}, "lr"};
    for (const auto& [name, share] : utilisationFigures(report)) {
        table.rows.push_back({name, formatPercent(share)});
    }
    if (table.rows.size() > 1) {
        document.insert(document.end(),
                        {Heading{"Utilisation"}, table, Paragraph{explainUtilisation(report)}});
    }
}

} // namespace

TextTable figuresTable(const Report& report) {
    TextTable table{{{"Figure", "Value"}}, "ll"};
    for (const auto& [name, value] : keyFigures(report)) {
        table.rows.push_back({name, value});
    }
    return table;
}

void addSlowdownSection(const Report& report, Share leastTold, Document& document) {
    std::vector<const SlowdownReport*> told = costliestSlowdowns(report, mostListed);
    std::erase_if(told, [&](const SlowdownReport* slowdown) {
        return report.paid.shareOf(slowdown->lost) < leastTold;
    });
    if (told.empty()) {
        return;
    }
    document.emplace_back(Heading{"Slowdowns"});
    Amount rest;
    for (const SlowdownReport& slowdown : report.slowdowns) {
        rest += slowdown.lost;
    }
    for (const SlowdownReport* slowdown : told) {
        rest = rest - slowdown->lost;
        document.emplace_back(Heading{fmt::format("{}: {}", titleOf(*slowdown->finding),
                                                  describeAmount(report, slowdown->lost)),
                                      3});
        addExplanation(explain(report, *slowdown), 1, document);
    }
    if (const auto others = std::ssize(report.slowdowns) - std::ssize(told); others > 0) {
        document.emplace_back(
            Paragraph{fmt::format("Another {} went to {}.", formatDuration(rest.time),
                                  formatCount(others, "smaller slowdown"))});
    }
}

void addSourceSection(const Report& report, Document& document) {
    document.emplace_back(Heading{"Sources"});
    document.emplace_back(Paragraph{describeSources(report)});
    Bullets problems;
    const auto& inferences = report.inferences;
    for (const InferenceRecord& inference :
         std::span(inferences).first(std::min<std::size_t>(inferences.size(), 3))) {
        problems.items.push_back(report.fileOf(inference.where.source) + ": " +
                                 describeInference(inference));
    }
    std::ranges::transform(report.passedOver, std::back_inserter(problems.items),
                           describePassedOver);
    const std::size_t before = problems.items.size();
    for (const ReportedProblem& problem : report.problems) {
        if (problems.items.size() == before + mostListed) {
            problems.items.push_back(fmt::format("and {} more, listed in the JSON report",
                                                 report.problems.size() - mostListed));
            break;
        }
        problems.items.push_back(describeProblem(problem));
    }
    document.emplace_back(std::move(problems));
}

void addNoteSection(const Report& report, Document& document) {
    Bullets notes;
    for (const PlacedNote& note : report.userNotes) {
        if (report.wholeRun || note.range.overlaps(report.window) || note.unmatched()) {
            notes.items.push_back(formatRange(note.range) + ": " + describeNote(note));
        }
    }
    if (!notes.items.empty()) {
        document.insert(document.end(), {Heading{"Notes"}, notes});
    }
}

Document summarise(const Report& report) {
    Document document{Heading{runTitle(report), 1}, Paragraph{describeRunAndWindow(report)}};
    addVerdictSection(report, document);
    document.insert(document.end(),
                    {Heading{"Goodput"}, Paragraph{describeHeadline(report) + '.'}});
    if (!report.history->traceOnly) {
        document.emplace_back(Paragraph{whatItCost(report)});
    }
    if (report.goodput.model) {
        document.emplace_back(Paragraph{describeMfu(report)});
    }
    if (!report.caveats.empty()) {
        document.emplace_back(Bullets{describeCaveats(report)});
    }
    document.insert(document.end(), {Heading{"Figures"}, figuresTable(report)});
    if (report.paid.covered.time > Duration()) {
        document.insert(document.end(),
                        {Heading{"Where the capacity went"}, waterfallTable(report)});
    }
    if (report.attempts.size() > 1 && !report.history->traceOnly) {
        document.insert(document.end(),
                        {Heading{"Attempts"}, attemptTable(report).head(report.attempts.size())});
    }
    addIncidentSection(report, document);
    addPatternSection(report, document);
    constexpr Share leastSlowdownListed = 0.0005;
    addSlowdownSection(report, leastSlowdownListed, document);
    addRankSections(report, document);
    addNoteSection(report, document);
    addTraceSections(report, document);
    addSourceSection(report, document);
    return document;
}

} // namespace badput
