#include "core/report/json.h"

#include "core/analysis/incidents/story.h"
#include "core/model/units.h"
#include "core/report/attempt_table.h"
#include "core/report/incident_details.h"
#include "core/report/json_values.h"
#include "core/report/trace_json.h"
#include "core/report/trend_answer.h"
#include "core/report/verdict.h"
#include "core/words/caveats.h"
#include "core/words/incidents.h"
#include "core/words/losses.h"
#include "core/words/phrases.h"
#include "core/words/slowdowns.h"

#include <cmath>

namespace badput {
namespace {

constexpr int reportVersion = 1;

JsonValue settingJson(const Setting& setting, SettingKind kind) {
    if (const auto* text = std::get_if<std::string>(&setting.value)) {
        return kind == SettingKind::Flag ? JsonValue(*text == "true") : JsonValue(*text);
    }
    const double number = std::get<double>(setting.value);
    return kind == SettingKind::Count && number <= 1e18 ? JsonValue(std::llround(number))
                                                        : JsonValue(number);
}

JsonValue runJson(const Report& report) {
    JsonValue run;
    for (const SettingSpec& spec : settingSpecs()) {
        const Setting* setting = report.settings.find(spec.key);
        run[std::string(spec.key)] =
            setting != nullptr ? settingJson(*setting, spec.kind) : JsonValue();
    }
    JsonValue& versions = run["versions"];
    for (const auto& [key, setting] : report.settings.values) {
        if (key.starts_with(versionPrefix)) {
            versions[key.substr(versionPrefix.size())] = settingText(setting.value);
        }
    }
    run["flops_formula"] = orNull(report.flopsFormula);
    return run;
}

JsonValue originsJson(const Report& report) {
    JsonValue origins = JsonValue::object();
    for (const auto& [key, setting] : report.settings.values) {
        origins[key] = nameOf(setting.origin);
    }
    return origins;
}

JsonValue evidenceJson(const Explanation& cause) {
    return arrayOf(cause.evidence, [](const Evidence& evidence) {
        return JsonValue{{"file", evidence.file},
                         {"line", lineOrNull(evidence.where.line)},
                         {"text", evidence.text},
                         {"note", evidence.note},
                         {"verbatim", evidence.verbatim}};
    });
}

JsonValue incidentJson(const Report& report, const IncidentReport& entry) {
    const Incident& incident = *entry.incident;
    const Explanation words = explain(report, incident);
    JsonValue byState = JsonValue::object();
    for (const State state : allOf<State>()) {
        if (entry.lostByState[state].time > Duration()) {
            byState[std::string(nameOf(state))] = toSeconds(entry.lostByState[state].time);
        }
    }

    const auto partJson = [](const Story::Part& part) {
        return JsonValue{{"part", titleOf(part)},
                         {"start", formatIso(part.range.begin)},
                         {"end", formatIso(part.range.end)},
                         {"lost_seconds", toSeconds(part.cost.value_or(Amount()).time)}};
    };
    JsonValue json{
        {"time", formatIso(incident.time)},
        {"time_estimated", isTimeEstimated(report, incident) || !isTimeKnown(report, incident)},
        {"time_known", isTimeKnown(report, incident)},
        {"category", nameOf(incident.category)},
        {"planned", incident.planned},
        {"injected", incident.injected},
        {"attempt", incident.attempt + 1},
        {"user_note", orNull(incident.note)},
        {"corrected", incident.corrected()},
        {"lasts", nameOf(incident.lasts)},
        {"warnings_before", incident.warnings.count},
        {"loss_alarm_step",
         incident.lossAlarm ? JsonValue(incident.lossAlarm->step->last) : JsonValue()},
        {"title", words.title},
        {"host", orNull(incident.host)},
        {"ranks", words.ranks},
        {"lost_seconds", orNull(entry.lostTime())},
        {"lost_by_state", byState},
        {"lost_gpu_hours", orNull(entry.lostKnown ? report.gpuHoursOf(entry.lost) : std::nullopt)},
        {"recovery_seconds", orNull(incident.ownRecovery())},
        {"story", arrayOf(report.storyOf(entry.index).parts, partJson)},
        {"explanation", words.text},
        {"advice", orNull(words.advice)},
        {"evidence", evidenceJson(words)}};
    addCauseJson(report, incident, json);
    return json;
}

JsonValue slowdownJson(const Report& report, const SlowdownReport& slowdown) {
    const Explanation words = explain(report, slowdown);
    const auto reason = slowdown.finding->diagnosis.reason;
    return {{"cause", nameOf(slowdown.finding->cause)},
            {"first_step", slowdown.first},
            {"last_step", slowdown.last},
            {"ranks", words.ranks},
            {"hosts", words.hosts},
            {"lost_seconds", toSeconds(slowdown.lost.time)},
            {"lost_gpu_hours", orNull(report.gpuHoursOf(slowdown.lost))},
            {"confidence", nameOf(slowdown.finding->confidence)},
            {"episodes", std::max<std::int64_t>(slowdown.finding->folded, 1)},
            {"period_steps", orNull(slowdown.finding->period)},
            {"reason", reason ? JsonValue(nameOf(*reason)) : JsonValue()},
            {"title", words.title},
            {"explanation", words.text},
            {"advice", words.advice},
            {"telemetry", arrayOf(words.series, describeSeries)},
            {"evidence", evidenceJson(words)}};
}

JsonValue barJson(const Report& report, const Loss& loss) {
    return {{"id", nameOf(loss.id)},
            {"seconds", toSeconds(loss.amount.time)},
            {"share", report.shareOf(loss.amount)},
            {"basis", nameOf(loss.basis())},
            {"basis_note", orNull(describeMethod(report, loss))},
            {"label", titleOf(loss)},
            {"layer", nameOf(loss.layer())},
            {"gpu_hours", orNull(report.gpuHoursOf(loss.amount))},
            {"cost", orNull(report.costOf(loss.amount))}};
}

JsonValue treeJson(const Report& report, const Loss& loss) {
    const auto occurrenceJson = [&](const Occurrence& occurrence) {
        const Explanation cause = explain(report, occurrence);
        const auto& ranges = occurrence.ranges;
        return JsonValue{
            {"title", cause.title},
            {"start", ranges.empty() ? JsonValue() : JsonValue(formatIso(ranges.front().begin))},
            {"end", ranges.empty() ? JsonValue() : JsonValue(formatIso(ranges.back().end))},
            {"seconds", toSeconds(occurrence.amount.time)},
            {"share", report.shareOf(occurrence.amount)},
            {"cause",
             {{"explanation", cause.text},
              {"advice", orNull(cause.advice)},
              {"hosts", cause.hosts},
              {"ranks", cause.ranks},
              {"evidence", evidenceJson(cause)}}}};
    };
    return {{"id", nameOf(loss.id)},
            {"occurrences", arrayOf(report.occurrencesOf(loss), occurrenceJson)}};
}

JsonValue inferenceJson(const InferenceRecord* inference) {
    if (inference == nullptr) {
        return {};
    }
    return {{"line", lineOrNull(inference->where.line)},
            {"text", inference->text},
            {"fields", inference->fields},
            {"counts", nameOf(inference->unit)}};
}

JsonValue goodputJson(const Goodput& goodput) {
    return {{"infra", orNull(goodput.infra)},
            {"framework", orNull(goodput.framework)},
            {"model", orNull(goodput.model)},
            {"time", orNull(goodput.time)},
            {"total", orNull(goodput.total)}};
}

JsonValue timeSharesJson(const std::optional<TimeShares>& shares) {
    return shares ? JsonValue{{"kept", shares->kept},
                              {"failures", shares->failures},
                              {"checkpoints", shares->checkpoints},
                              {"other", shares->other}}
                  : JsonValue();
}

JsonValue paidJson(const Report& report) {
    const Paid& paid = report.paid;
    const bool covered = paid.goodput.time.has_value();
    return {{"billing", nameOf(paid.billing)},
            {"gpu_hours", orNull(report.gpuHoursOf(paid.all()))},
            {"cost", orNull(report.costOf(paid.all()))},
            {"not_training_gpu_hours",
             orNull(covered ? report.gpuHoursOf(paid.notTraining) : std::nullopt)},
            {"not_training", orNull(covered ? report.costOf(paid.notTraining) : std::nullopt)},
            {"delay_seconds", toSeconds(paid.delay)},
            {"uncovered_seconds", toSeconds(paid.uncovered.time)},
            {"goodput", goodputJson(paid.goodput)},
            {"lowest", paid.bounds ? goodputJson(paid.bounds->first) : JsonValue()},
            {"highest", paid.bounds ? goodputJson(paid.bounds->second) : JsonValue()}};
}

void addTotals(const Report& report, JsonValue& json) {
    const Goodput& goodput = report.goodput;
    json["goodput"] = goodputJson(goodput);
    json["other_measures"] = otherMeasuresJson(goodput);
    json["overheads"] = {{"mfu", orNull(report.overheads.mfu)},
                         {"failure_overhead", orNull(report.overheads.failure)},
                         {"checkpoint_overhead", orNull(report.overheads.checkpoint)},
                         {"other_overhead", orNull(report.overheads.other)}};
    for (const State state : allOf<State>()) {
        json["states"][std::string(nameOf(state))] = toSeconds(report.states[state].time);
    }
    const StepCounts& steps = report.steps;
    const auto countIf = [](bool known, std::int64_t count) {
        return known ? JsonValue(count) : JsonValue();
    };
    json["steps"] = {{"first", orNull(steps.first)},
                     {"last", orNull(steps.last)},
                     {"kept", countIf(steps.seen, steps.kept)},
                     {"discarded", countIf(steps.discardedKnown, steps.discarded)},
                     {"averaged", steps.averaged},
                     {"median_seconds", orNull(steps.median)},
                     {"total", orNull(steps.total)},
                     {"unit", nameOf(steps.unit)}};
    const bool showsSaves = report.history->showsSaves;
    json["checkpoints"] = {{"saves", countIf(showsSaves, report.saves)},
                           {"loads", countIf(showsSaves || report.loads > 0, report.loads)}};
    json["logged"] = {{"tflops_per_gpu", orNull(report.logged.tflopsPerGpu)},
                      {"mfu", orNull(report.logged.mfu)},
                      {"peak_memory_gib", orNull(report.logged.peakMemoryGib)},
                      {"implied_mfu", orNull(report.logged.impliedMfu)},
                      {"formula_mfu", orNull(report.formulaMfu)}};
    const Throughput& rate = report.throughput;
    json["throughput"] = {
        {"tokens", orNull(rate.tokens)},
        {"tokens_per_second", orNull(rate.perSecond)},
        {"tokens_per_second_per_gpu", orNull(rate.perGpuSecond)},
        {"training_tokens_per_second", orNull(rate.trainingPerSecond)},
        {"training_tokens_per_second_per_gpu", orNull(rate.trainingPerGpuSecond)}};
    const bool timed = report.knowsHeld();
    json["cost"] = {
        {"gpu_hours", orNull(report.gpuHoursOf(report.accounted))},
        {"total", orNull(report.costOf(report.accounted))},
        {"not_training_gpu_hours", orNull(report.gpuHoursOf(report.notTraining))},
        {"not_training", orNull(report.costOf(report.notTraining))},
        {"held_gpu_hours", orNull(timed ? report.gpuHoursOf(report.held) : std::nullopt)},
        {"held", orNull(timed ? report.costOf(report.held) : std::nullopt)}};
    json["time_shares"] = timeSharesJson(report.timeShares);
    json["paid"] = timed ? paidJson(report) : JsonValue();
    const Reliability& reliability = report.reliability;
    json["reliability"] = {{"interruptions", reliability.interruptions},
                           {"failures", reliability.failures},
                           {"random_failures", reliability.randomFailures},
                           {"mttf_seconds", orNull(reliability.meanTimeToFailure)},
                           {"mttr_seconds", orNull(reliability.meanTimeToRecovery)}};
}

} // namespace

std::string reportAsJson(const Report& report) {
    const auto each = [&](const auto& items, auto toJson) {
        return arrayOf(items, [&](const auto& item) { return toJson(report, item); });
    };
    JsonValue json;
    json["version"] = reportVersion;
    json["run"] = runJson(report);
    json["run_origins"] = originsJson(report);
    json["window"] = {{"start", formatIso(report.window.begin)},
                      {"end", formatIso(report.window.end)},
                      {"seconds", orNull(report.length())}};
    json["silent_since"] =
        report.silentSince ? JsonValue(formatIso(*report.silentSince)) : JsonValue();
    addTotals(report, json);
    json["attempts"] = attemptsJson(report);
    json["waterfall"] = each(report.waterfall, barJson);
    json["incidents"] = each(report.incidents, incidentJson);
    addPostMortemJson(report, json);
    json["slowdowns"] = each(report.slowdowns, slowdownJson);
    json["late_ranks"] = arrayOf(report.arrivals->lateRanks, [&](const LateRank& late) {
        return JsonValue{{"rank", late.rank},
                         {"host", orNull(hostOfLateRank(report, late.rank))},
                         {"collectives", late.collectives},
                         {"arrived_last", late.last},
                         {"mean_late_seconds", toSeconds(late.meanLate)}};
    });
    json["clock_offsets"] = arrayOf(report.clockOffsets, [](const ClockOffset& offset) {
        return JsonValue{{"host", orNull(offset.host)},
                         {"rank", orNull(offset.rank)},
                         {"ahead_seconds", toSeconds(-offset.correction)}};
    });
    for (const Usage usage : allOf<Usage>()) {
        json["utilisation"][std::string(nameOf(usage))] = orNull(report.utilisation[usage]);
    }
    json["utilisation"]["meaning"] = orNull(explainUtilisation(report));
    addTraceJson(report, json);
    json["losses"] = each(report.waterfall, treeJson);
    json["sources"] = arrayOf(report.sources, [&](const Source& source) {
        const SourceClock& clock = report.clocks[indexOf(source.id)];
        return JsonValue{
            {"file", source.name},
            {"format", orNull(source.format)},
            {"records", source.counts.records},
            {"skipped", source.counts.skipped},
            {"zone", clock.local && clock.knowsZone() ? JsonValue(clock.zone.name()) : JsonValue()},
            {"offset_seconds", toSeconds(clock.offset)},
            {"inferred", inferenceJson(report.inferenceOf(source.id))}};
    });
    json["passed_over"] = arrayOf(report.passedOver, [](const PassedOver& passed) {
        return JsonValue{
            {"kind", nameOf(passed.kind)}, {"count", passed.count}, {"example", passed.example}};
    });
    json["problems"] = arrayOf(report.problems, [](const ReportedProblem& problem) {
        return JsonValue{{"file", orNull(problem.file)},
                         {"line", lineOrNull(problem.where.line)},
                         {"message", problem.message}};
    });
    json["user_notes"] = arrayOf(report.userNotes, [](const PlacedNote& placed) {
        return JsonValue{
            {"start", formatIso(placed.range.begin)},
            {"end", formatIso(placed.range.end)},
            {"text", placed.note.text.empty() ? describeNote(placed) : placed.note.text},
            {"unmatched", placed.unmatched()}};
    });
    json["notes"] = describeCaveats(report);
    return json.dump(2, ' ', false, JsonValue::error_handler_t::replace) + '\n';
}

} // namespace badput
