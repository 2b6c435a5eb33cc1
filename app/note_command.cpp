#include "app/open_input.h"
#include "core/model/units.h"
#include "core/run/user_settings.h"

#include <fmt/format.h>

#include <iostream>

namespace badput::app {

void execute(const NoteCommand& command) {
    const OpenedInput opened = openInput(command.input);
    const History& history = opened.run->history();
    const Path& file = opened.run->location().settingsFile;
    if (file.empty()) {
        throw UsageError("a pipe cannot keep notes; `badput import - -o run.badput` first");
    }
    const auto incident =
        std::ranges::find(history.incidents, command.attempt - 1, &Incident::attempt);
    if (command.attempt > 0 && incident == history.incidents.end()) {
        throw UsageError(
            fmt::format("attempt {} is no incident; `badput report` lists them", command.attempt));
    }
    if (!command.cause.empty() && command.attempt == 0) {
        throw UsageError("--cause needs the --attempt that it corrects");
    }
    if (command.text.empty() && command.cause.empty() && !command.remove) {
        throw UsageError("give --text, --cause or --remove; `badput report` shows the notes");
    }
    const TimeRange range =
        command.attempt > 0 ? TimeRange{incident->anchor, incident->anchor} : opened.report.window;
    UserSettings settings = loadUserSettings(file);
    const UserSettings before = settings;
    if (command.remove || !command.text.empty()) {
        setNote(settings, {range, command.remove ? "" : command.text});
    }
    if (command.attempt > 0 && (command.remove || !command.cause.empty())) {
        setCorrection(settings, {range.begin, command.remove ? "" : command.cause, command.host});
    }
    if (command.remove && settings == before) {
        throw Error("there is no note on that; give the same --attempt, or --from and --to, as it "
                    "was written with");
    }
    changeUserSettings(file, before, settings);
    std::cerr << (command.remove ? "Removed from " : "Saved in ") << file.string() << '\n';
}

} // namespace badput::app
