#include "core/model/annotations.h"

#include "core/model/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace badput {

bool isAnnotation(std::string_view key) {
    return key.starts_with("note.") || key.starts_with("cause.");
}

std::vector<Note> notesIn(const UserSettings& settings) {
    static const RE2 form(R"(note\.(-?\d+)\.(-?\d+))");
    std::vector<Note> notes;
    for (const auto& [key, text] : settings) {
        if (std::int64_t begin = 0, end = 0; RE2::FullMatch(key, form, &begin, &end)) {
            notes.push_back({{Time(Duration(begin)), Time(Duration(end))}, text});
        }
    }
    std::ranges::sort(notes, {}, &Note::range);
    return notes;
}

std::vector<Correction> correctionsIn(const UserSettings& settings) {
    static const RE2 form(R"(cause\.(-?\d+))");
    std::vector<Correction> corrections;
    for (const auto& [key, text] : settings) {
        if (std::int64_t time = 0; RE2::FullMatch(key, form, &time)) {
            const std::size_t space = std::min(text.find(' '), text.size());
            corrections.push_back({Time(Duration(time)), text.substr(0, space),
                                   std::string(trimmed(std::string_view(text).substr(space)))});
        }
    }
    return corrections;
}

void setNote(UserSettings& settings, const Note& note) {
    const std::string key = fmt::format("note.{}.{}", note.range.begin.time_since_epoch().count(),
                                        note.range.end.time_since_epoch().count());
    settings.erase(key);
    if (!trimmed(note.text).empty()) {
        settings[key] = trimmed(note.text);
    }
}

void setCorrection(UserSettings& settings, const Correction& correction) {
    const std::string key = fmt::format("cause.{}", correction.time.time_since_epoch().count());
    settings.erase(key);
    if (!correction.category.empty()) {
        settings[key] = correction.category + ' ' + correction.host;
    }
}

} // namespace badput
