#include "core/run/case_location.h"

#include "core/analysis/steps/derive.h"
#include "core/import/import_job.h"
#include "core/import/input_files.h"
#include "core/io/text_output.h"
#include "core/rules/user_rules.h"
#include "core/run/report_tables.h"
#include "core/store/schema.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace badput {
namespace {

namespace fs = std::filesystem;

/// Raise it whenever an importer would read a file differently; cached indexes are then rebuilt.
constexpr int importerVersion = 3;

/// FNV-1a, because `std::hash` may change between releases and file names must not.
std::string stableHash(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : text) {
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    }
    return fmt::format("{:016x}", hash);
}

std::string keyOf(std::span<const Path> paths) {
    std::vector<std::string> names;
    for (const Path& path : paths) {
        names.push_back(fs::weakly_canonical(path).string());
    }
    std::ranges::sort(names);
    return stableHash(fmt::format("{}", fmt::join(names, "\n")));
}

std::string inputsStamp(const std::vector<Source>& sources) {
    std::string all = fmt::format("{} {} {} {}", importerVersion, caseFormatVersion, BADPUT_VERSION,
                                  userRulesStamp());
    for (const Source& source : sources) {
        all += fmt::format("\n{} {}", source.name, source.fingerprint);
    }
    return stableHash(all);
}

std::string titleOfPaths(std::span<const Path> paths) {
    const Path path = paths.front() == "-" ? "stdin" : fs::weakly_canonical(paths.front());
    return (paths.size() > 1 ? path.parent_path() : path).filename().string();
}

std::vector<Source> listSources(std::span<const Path> paths) {
    std::vector<Source> sources = listInputFiles(paths);
    if (sources.empty()) {
        throw Error(fmt::format("{} holds no files; open the folder with the run's logs",
                                paths.front().string()));
    }
    return sources;
}

void finishCase(CaseWriter& writer, const UserSettings& settings) {
    writer.setUserSettings(settings);
    writeReportTables(writer);
    writer.commit();
}

void buildCase(std::span<const Path> paths, const std::vector<Source>& sources, const Path& file,
               const UserSettings& settings, Progress& progress, unsigned threads) {
    CaseWriter writer(file);
    writer.setMeta(meta::title, titleOfPaths(paths));
    writer.setMeta(meta::inputs, inputsStamp(sources));
    importSources(sources, writer, progress, threads);
    deriveAll(writer, settings, progress);
    try {
        finishCase(writer, settings);
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", paths.front().string(), error.what()));
    }
}

bool isCurrent(const Path& file, std::string_view stamp) {
    try {
        return CaseFile(file).meta(meta::inputs) == stamp;
    } catch (const Error&) {
        return false; // Missing or damaged: either way it is made again.
    }
}

bool isDerivedFor(const CaseFile& file, const UserSettings& settings) {
    return file.meta(meta::analysisVersion) == analysisStamp(file, settings);
}

void copyInto(const Path& from, const Path& file, const UserSettings& settings,
              Progress& progress) {
    std::ofstream out(file, std::ios::binary);
    if (!(out << std::ifstream(from, std::ios::binary).rdbuf()).flush()) {
        throw WriteFailure(fmt::format("cannot copy {} to {}; check the free space there",
                                       from.string(), file.parent_path().string()));
    }
    CaseWriter writer(file);
    if (!isDerivedFor(writer, settings)) {
        deriveAll(writer, settings, progress);
    }
    finishCase(writer, settings);
}

CaseLocation inScratch(Path settingsFile) {
    auto scratch = std::make_shared<TemporaryFile>(TemporaryFile::scratch());
    return {scratch->path(), scratch, std::move(settingsFile)};
}

UserSettings overridden(const Path& settingsFile, UserSettings overrides) {
    overrides.merge(loadUserSettings(settingsFile));
    return overrides;
}

/// Nothing where there is no cache to write to, as in a read-only home.
std::optional<TemporaryFile> newCacheFile(const Path& target) {
    try {
        fs::create_directories(target.parent_path());
        fs::permissions(target.parent_path(), fs::perms::owner_all);
        return TemporaryFile::beside(target);
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

void refuseToOverwrite(const Path& target) {
    std::error_code ignored;
    if (fs::exists(target, ignored) && !isCaseFileAt(target) &&
        !(fs::is_regular_file(target, ignored) && fs::is_empty(target, ignored))) {
        throw Error(fmt::format("{} exists and is not a case file; choose another name, such as "
                                "run.badput",
                                target.string()));
    }
}

bool isOneCaseFile(std::span<const Path> paths) {
    const auto saved = std::ranges::find_if(paths, isCaseFileAt);
    if (saved != paths.end() && paths.size() > 1) {
        throw Error(fmt::format("{} is a case file; open it on its own", saved->string()));
    }
    return saved != paths.end();
}

} // namespace

CaseLocation derivedFor(const CaseLocation& location, const UserSettings& settings,
                        Progress& progress) {
    return readingCase(location.file, [&] {
        if (isDerivedFor(CaseFile(location.file), settings)) {
            return location;
        }
        CaseLocation copy = inScratch(location.settingsFile);
        copyInto(location.file, copy.file, settings, progress);
        return copy;
    });
}

CaseLocation locateCase(std::span<const Path> paths, UserSettings& settings, Progress& progress,
                        unsigned threads) {
    checkUserRules();
    if (isOneCaseFile(paths)) {
        settings = overridden(paths.front(), settings);
        return derivedFor({paths.front(), nullptr, paths.front()}, settings, progress);
    }
    const std::vector<Source> sources = listSources(paths);
    CaseLocation location;
    std::optional<TemporaryFile> fresh;
    bool indexed = false;
    if (std::ranges::none_of(sources, isPipe)) {
        const std::string key = keyOf(paths);
        location = {cacheFolder() / (key + ".badput"), nullptr,
                    userDataFolder() / "settings" / (key + ".json")};
        settings = overridden(location.settingsFile, settings);
        indexed = isCurrent(location.file, inputsStamp(sources));
        if (indexed && isDerivedFor(CaseFile(location.file), settings)) {
            return location;
        }
        fresh = newCacheFile(location.file);
    }
    const Path cached = location.file;
    if (!fresh) {
        location = inScratch(location.settingsFile);
    }
    const Path& target = fresh ? fresh->path() : location.file;
    if (indexed) {
        readingCase(cached, [&] { copyInto(cached, target, settings, progress); });
    } else {
        buildCase(paths, sources, target, settings, progress, threads);
    }
    if (fresh) {
        fresh->publishAs(location.file, false);
    }
    return location;
}

void importCase(std::span<const Path> paths, const Path& target, const UserSettings& settings,
                Progress& progress, unsigned threads) {
    refuseToOverwrite(target);
    checkUserRules();
    UserSettings all = settings;
    if (isOneCaseFile(paths)) {
        all.merge(loadUserSettings(paths.front()));
        copyCase(paths.front(), target, all, progress);
        return;
    }
    const std::vector<Source> sources = listSources(paths);
    if (isCaseFileAt(target)) {
        all.merge(loadUserSettings(target));
    }
    TemporaryFile fresh = TemporaryFile::beside(target);
    buildCase(paths, sources, fresh.path(), all, progress, threads);
    fresh.publishAs(target);
}

void copyCase(const Path& from, const Path& target, const UserSettings& settings,
              Progress& progress) {
    refuseToOverwrite(target);
    TemporaryFile fresh = TemporaryFile::beside(target);
    readingCase(from, [&] { copyInto(from, fresh.path(), settings, progress); });
    fresh.publishAs(target);
}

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

void saveUserSettings(const Path& settingsFile, const UserSettings& settings) {
    if (isCaseFileAt(settingsFile)) {
        Progress progress;
        copyCase(settingsFile, settingsFile, settings, progress);
    } else if (!settingsFile.empty()) {
        std::error_code ignored;
        fs::create_directories(settingsFile.parent_path(), ignored);
        writeFile(settingsFile, nlohmann::json(settings).dump(2));
    }
}

} // namespace badput
