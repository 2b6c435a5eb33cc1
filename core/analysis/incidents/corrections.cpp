#include "core/analysis/incidents/corrections.h"

#include <fmt/format.h>

namespace badput {
namespace {

/// Further logs may move an incident's time, but not out of its attempt.
Incident* incidentAnchoredAt(History& history, Time time) {
    const auto later =
        std::ranges::upper_bound(history.incidents, time, {}, [&](const Incident& incident) {
            return history.attempts[incident.attempt].range.begin;
        });
    const bool inside =
        later != history.incidents.begin() &&
        time <= history.attempts[std::prev(later)->attempt].range.end + std::chrono::minutes(1);
    return inside ? &*std::prev(later) : nullptr;
}

void correct(Incident& incident, Category category, const std::string& host) {
    Cause& cause = incident.cause;
    cause.explanation = fmt::format("The user gave this cause. Badput had found: {}. {}",
                                    cause.title, cause.explanation);
    cause.title = fmt::format("{}{} (corrected by the user)", titleOf(category),
                              host.empty() ? "" : " on " + host);
    cause.advice.clear();
    cause.ranks.clear();
    cause.hosts.assign(host.empty() ? 0 : 1, host);
    incident.label = std::string(titleOf(category)) + " (user's)";
    incident.category = category;
    incident.host = host;
    incident.planned =
        incident.planned && (category == Category::Scheduler || category == Category::User);
    incident.lasts =
        isHardware(category) && !host.empty() ? Persistence::OnHost : Persistence::Unknown;
    incident.corrected = true;
}

} // namespace

void applyAnnotations(History& history, const UserSettings& user) {
    for (Incident& incident : history.incidents) {
        const TimeRange attempt = history.attempts[incident.attempt].range;
        incident.anchor = std::clamp(incident.time, attempt.begin,
                                     std::max(attempt.begin, attempt.end - Duration(1)));
    }
    for (Note& note : notesIn(user)) {
        Incident* incident =
            note.range.empty() ? incidentAnchoredAt(history, note.range.begin) : nullptr;
        if (incident != nullptr && incident->note.empty()) {
            incident->anchor = note.range.begin;
            incident->note = std::move(note.text);
        } else {
            history.notes.push_back(std::move(note));
        }
    }
    for (const Correction& correction : correctionsIn(user)) {
        Incident* incident = incidentAnchoredAt(history, correction.time);
        if (const auto category = fromName<Category>(correction.category);
            category && incident != nullptr) {
            incident->anchor = correction.time;
            correct(*incident, *category, correction.host);
        }
    }
}

} // namespace badput
