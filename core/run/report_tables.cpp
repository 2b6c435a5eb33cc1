#include "core/run/report_tables.h"

#include "core/analysis/goodput/report.h"
#include "core/analysis/steps/derive.h"
#include "core/run/analysis.h"
#include "core/store/number_list.h"

namespace badput {
namespace {

void writeStates(const Database& database, const History& history) {
    Statement insert = prepareInsert(database, "states", 3);
    for (auto first = history.ledger.begin(); first != history.ledger.end();) {
        const auto end = std::find_if(first, history.ledger.end(),
                                      [&](const Interval& i) { return i.state != first->state; });
        insert.run(first->range.begin, std::prev(end)->range.end, first->state);
        first = end;
    }
}

} // namespace

void writeReportTables(CaseWriter& file, const UserSettings& settings, bool forOthers) {
    const Assembly assembly = assemble(file, settings);
    const Derived derived = file.derived();
    const Analysis analysis = analyseRun(file, file.sources(), assembly, derived, settings);
    const History& history = analysis.history;
    file.write([&](const Database& database) {
        Statement insert = prepareInsert(database, "diagnoses", 2);
        for (const auto& [key, value] : analysis.diagnoses) {
            insert.run(key, value);
        }
    });
    if (!forOthers) {
        return;
    }
    const Report report = buildReport(history, {}, history.window);
    file.write([&](Database& database) {
        database.execute("DELETE FROM job_steps; DELETE FROM attempts; DELETE FROM states; DELETE "
                         "FROM incidents; DELETE FROM losses");
        Statement steps = prepareInsert(database, "job_steps", 5);
        for (const JobStep& step : derived.steps) {
            steps.run(step.number, step.range.begin, step.range.end, step.ranks, step.loss);
        }
        writeStates(database, history);
        Statement attempts = prepareInsert(database, "attempts", 4);
        for (int number = 1; const AttemptReport& attempt : report.attempts) {
            attempts.run(number++, attempt.range.begin, attempt.range.end, attempt.status);
        }
        Statement incidents = prepareInsert(database, "incidents", 8);
        for (const IncidentReport& entry : report.incidents) {
            const Incident& incident = entry.incident;
            incidents.run(incident.time, incident.category, incident.planned,
                          incident.host.empty() ? std::nullopt : std::optional(incident.host),
                          toNumberList(incident.cause.ranks), entry.lost.time, incident.recovery,
                          incident.cause.title);
        }
        Statement losses = prepareInsert(database, "losses", 4);
        for (const Loss& loss : report.waterfall) {
            losses.run(loss.id, toSeconds(loss.amount.time), report.shareOf(loss.amount),
                       loss.basis);
        }
    });
}

} // namespace badput
