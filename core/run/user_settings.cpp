#include "core/run/user_settings.h"

#include "core/io/text_output.h"
#include "core/run/case_building.h"
#include "core/store/case_file.h"
#include "core/store/schema.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace badput {

UserSettings loadUserSettings(const Path& settingsFile) {
    if (isCaseFileAt(settingsFile)) {
        return readingCase(settingsFile, [&] { return CaseFile(settingsFile).userSettings(); });
    }
    std::ifstream in(settingsFile);
    try {
        return in ? nlohmann::json::parse(in).get<UserSettings>() : UserSettings();
    } catch (const nlohmann::json::exception&) {
        throw Error(
            fmt::format("{}, which holds this run's settings, is damaged; mend or delete it",
                        settingsFile.string()));
    }
}

void changeUserSettings(const Path& settingsFile, const UserSettings& before,
                        const UserSettings& after) {
    if (settingsFile.empty()) {
        return;
    }
    std::error_code reportedByTheWrite;
    std::filesystem::create_directories(settingsFile.parent_path(), reportedByTheWrite);
    const FolderLock lock(settingsFile);
    UserSettings settings = loadUserSettings(settingsFile);
    std::erase_if(settings, [&](const auto& saved) {
        return before.contains(saved.first) && !after.contains(saved.first);
    });
    for (const auto& [key, value] : after) {
        if (const auto old = before.find(key); old == before.end() || old->second != value) {
            settings[key] = value;
        }
    }
    if (!isCaseFileAt(settingsFile)) {
        writeFile(settingsFile, nlohmann::json(settings).dump(
                                    2, ' ', false, nlohmann::json::error_handler_t::replace));
        return;
    }
    Progress progress;
    TemporaryFile fresh = TemporaryFile::beside(settingsFile);
    copyCaseInto(settingsFile, fresh.path(), {settings, Purpose::Saved}, progress);
    fresh.publishAs(settingsFile);
}

} // namespace badput
