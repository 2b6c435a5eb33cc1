#pragma once

#include "core/model/settings.h"
#include "core/model/time.h"

#include <vector>

/// What the user wrote about a run. It is kept among their settings, and anchored to times, so that
/// it outlives any import.
namespace badput {

struct Note {
    TimeRange range; ///< Empty for a note on an incident.
    std::string text;
};

/// The user's verdict on the incident at a time.
struct Correction {
    Time time;
    std::string category;
    std::string host;
};

bool isAnnotation(std::string_view key);
/// In order of time.
std::vector<Note> notesIn(const UserSettings& settings);
std::vector<Correction> correctionsIn(const UserSettings& settings);
/// An empty text or category removes it.
void setNote(UserSettings& settings, const Note& note);
void setCorrection(UserSettings& settings, const Correction& correction);

} // namespace badput
