#include "core/analysis/incidents/review.h"

#include "core/analysis/history/evidence.h"
#include "core/analysis/statistics.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {
namespace {

std::optional<StepNumber> lastStepOf(const Attempt& attempt) {
    return attempt.steps.empty() ? std::nullopt : std::optional(attempt.steps.back().last);
}

/// What the next attempts showed outweighs what a signature expects.
Persistence persistenceOf(const History& history, const Incident& incident) {
    const Attempt& attempt = history.attempts[incident.attempt];
    const Signature* signature = attempt.cause != nullptr ? attempt.cause->signature : nullptr;
    const Persistence expected = signature != nullptr ? signature->lasts : Persistence::Unknown;
    if (incident.planned) {
        return Persistence::Transient;
    }
    const auto later = std::span(history.attempts).subspan(incident.attempt + 1);
    if (!later.empty() && signature != nullptr && later.front().cause != nullptr &&
        later.front().cause->signature == signature &&
        lastStepOf(later.front()) <= lastStepOf(attempt)) {
        return isHardware(incident.category) ? Persistence::OnHost : Persistence::Persistent;
    }
    const bool gotPast =
        !later.empty() && lastStepOf(attempt) && lastStepOf(later.front()) > lastStepOf(attempt);
    return expected == Persistence::Unknown && gotPast ? Persistence::Transient : expected;
}

/// Hardware faults that the job survived, on the culprit or, in the last ten minutes, anywhere.
void citeWarnings(const History& history, Incident& incident) {
    const Attempt& attempt = history.attempts[incident.attempt];
    std::vector<const Fault*> warnings;
    for (const Fault& fault : attempt.faults) {
        const bool onCulprit = !incident.host.empty() && fault.record.host == incident.host;
        const bool recent =
            incident.host.empty() && incident.time - fault.record.time < std::chrono::minutes(10);
        if (fault.record.time < incident.time && isHardware(fault.category) &&
            (onCulprit || recent)) {
            warnings.push_back(&fault);
        }
    }
    if (warnings.empty() || incident.planned) {
        return;
    }
    const Fault& first = *warnings.front();
    incident.warnings = std::ssize(warnings);
    incident.cause.explanation += fmt::format(
        " {} came first, the earliest {} before: {}{}.", formatCount(incident.warnings, "warning"),
        formatDuration(incident.time - first.record.time), first.title(),
        first.record.host.empty() ? "" : " on " + first.record.host);
    incident.cause.evidence.push_back(cite(first, "An earlier warning"));
}

/// A loss far above those before it, among the last steps or the discarded ones.
void citeLossAlarm(const Attempt& attempt, Incident& incident) {
    constexpr std::size_t baseline = 30;
    constexpr std::size_t lastSteps = 20;
    const auto discarded = static_cast<std::size_t>(
        std::ranges::find(attempt.steps, false, &Step::kept) - attempt.steps.begin());
    std::size_t from =
        std::min(discarded, attempt.steps.size() - std::min(lastSteps, attempt.steps.size()));
    for (std::size_t losses = 0; from > 0 && losses < baseline;) {
        losses += attempt.steps[--from].logged->loss ? 1U : 0U;
    }
    std::vector<double> before;
    for (std::size_t i = from; i < attempt.steps.size(); ++i) {
        const Step& step = attempt.steps[i];
        if (!step.logged->loss) {
            continue;
        }
        const bool finite = *step.logged->loss != lossNotFinite;
        const double loss = static_cast<double>(*step.logged->loss) / lossScale;
        if (!step.kept || i + lastSteps >= attempt.steps.size()) {
            const auto recent = std::span(before).last(std::min(before.size(), baseline));
            const double highest = recent.size() < 10 ? loss : std::ranges::max(recent);
            if (!finite || (highest > 0 && loss > 1.5 * highest)) {
                incident.lossAlarm = step.last;
                incident.cause.explanation +=
                    finite ? fmt::format(
                                 " Before that, at step {}, the loss jumped from at most {} to {}.",
                                 formatCount(step.last), formatAmount(highest), formatAmount(loss))
                           : fmt::format(" Before that, at step {}, the loss was not finite.",
                                         formatCount(step.last));
                incident.cause.evidence.push_back(cite(*step.logged, "That step"));
                return;
            }
        }
        if (finite) {
            before.push_back(loss);
        }
    }
}

} // namespace

void reviewIncidents(History& history) {
    for (Incident& incident : history.incidents) {
        incident.lasts = persistenceOf(history, incident);
        citeWarnings(history, incident);
        citeLossAlarm(history.attempts[incident.attempt], incident);
    }
}

} // namespace badput
