#pragma once

#include "core/io/files.h"
#include "core/model/progress.h"
#include "core/model/settings.h"

#include <memory>
#include <span>

/// Finds or makes the case file for what the user opened.
namespace badput {

struct CaseLocation {
    Path file;                              ///< Whole, with current derived data.
    std::shared_ptr<TemporaryFile> scratch; ///< Owns `file` when it need not outlast the run.
    /// Where the user's settings are kept: a case file that they opened, or a small file in their
    /// data folder, because the cache may be cleared. Empty for a pipe.
    Path settingsFile;
};

/// Indexes `paths` into the cache, unless that is up to date or they are one case file.
/// The saved settings are added to `settings`, which override them.
CaseLocation locateCase(std::span<const Path> paths, UserSettings& settings, Progress& progress,
                        unsigned threads);

/// `location`, or a copy if its derived data is stale: opening never changes a case file.
CaseLocation derivedFor(const CaseLocation& location, const UserSettings& settings,
                        Progress& progress);

/// Indexes `paths` into `target`. A case file that is there already passes its settings on.
void importCase(std::span<const Path> paths, const Path& target, const UserSettings& settings,
                Progress& progress, unsigned threads);

/// Writes a copy of a case file with other settings.
void copyCase(const Path& from, const Path& target, const UserSettings& settings,
              Progress& progress);

UserSettings loadUserSettings(const Path& settingsFile);
void saveUserSettings(const Path& settingsFile, const UserSettings& settings);

} // namespace badput
