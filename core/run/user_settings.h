#pragma once

#include "core/io/files.h"
#include "core/model/settings.h"

/// A settings file is a case file, or a JSON file in the user's data folder.
namespace badput {

UserSettings loadUserSettings(const Path& settingsFile);

/// Saves only what differs between the two, so that another Badput's changes stay.
void changeUserSettings(const Path& settingsFile, const UserSettings& before,
                        const UserSettings& after);

} // namespace badput
