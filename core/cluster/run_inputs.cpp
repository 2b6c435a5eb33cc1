#include "core/cluster/run_inputs.h"

#include "core/import/logs/kernel_log.h"
#include "core/import/logs/sacct.h"
#include "core/import/logs/sacct_json.h"
#include "core/import/recognition.h"
#include "core/io/patterns.h"
#include "core/model/logged_jobs.h"
#include "core/store/schema.h"

#include <map>

namespace badput {
namespace {

namespace fs = std::filesystem;

constexpr int deepestRunFolder = 3;

bool isPartOfRun(const Path& folder) {
    static const RE2 part(
        R"((?i)[\d_.T:-]+|(?:logs?|nodes?|hosts?|pods?|ranks?|workers?|attempts?|try|tries|restarts?|parts?|checkpoints?|ckpts?|iter(?:ation)?s?|)"
        R"(steps?|epochs?|(?:global|checkpoint)_step|version|gpus?|nid|outputs?|results?|std(?:out|err)|slurm(?:_logs)?|tb|tensorboard|tb_logs|wandb|mlruns|)"
        R"(lightning_logs|recording|(?:comm_|profile_)?traces?|profil(?:e|es|er|ed|ing)|plugins|nsys|dumps?|telemetry|metrics|dmesg|events|)"
        R"(structured_logs|torchelastic\w*|eval|train|validation|configs?|src|scripts|data|code|venv|__pycache__)[_.-]?\d*|.*\.parts)");
    return matches(folder.filename().string(), part);
}

/// It is written for people, and is no run's log.
bool isDocument(const Path& file) {
    static const RE2 document(
        R"((?i).*\.(?:md|markdown|rst|adoc|org|tex|pdf|html?|docx?|odt)|)"
        R"((?:read_?me|licen[cs]e|copying|notices?|notes|changelog|authors|contributing|todo)(?:[._-]\w+)?(?:\.txt)?)");
    return matches(file.filename().string(), document) && file.extension() != ".log";
}

/// The same for train-1.out and train-2.err.
std::string seriesOf(const Path& file) {
    static const RE2 varying(R"(\..*|\d+)");
    std::string name = file.filename().string();
    RE2::GlobalReplace(&name, varying, "");
    return name;
}

/// The name in the `run` record at the start of a file of events, or nothing.
std::string runNamedIn(const Path& file, Progress& progress) {
    static const RE2 named(R"re("type"\s*:\s*"run"[^\n]*?"name"\s*:\s*"([^"]+)")re", RE2::Latin1);
    std::string name;
    contains(Input(file, progress).head(), named, &name);
    return name;
}

class InputFinder {
public:
    explicit InputFinder(Progress& progress) : progress_(&progress) {}

    // NOLINTNEXTLINE(misc-no-recursion)
    void addFolder(const Path& folder, int depth) {
        Entries entries = list(folder);
        const bool holdsRuns = entries.runs.size() + entries.named.size() > 1 ||
                               (entries.runs.size() == 1 && entries.rest.empty() &&
                                entries.parts.empty() && depth == 0);
        if (!holdsRuns && !entries.anyLarge) {
            found.groups.push_back({folder});
            return;
        }
        for (const Path& run : entries.runs) {
            if (stateOf(run).folder && depth < deepestRunFolder) {
                addFolder(run, depth + 1);
            } else {
                found.groups.push_back({run});
            }
        }
        std::map<std::string, std::vector<Path>> groups = std::move(entries.named);
        // Beside whole runs, loose logs with different names are runs too.
        for (const Path& file : entries.rest) {
            groups['/' + (entries.runs.size() > 1 ? seriesOf(file) : "")].push_back(file);
        }
        std::ranges::copy(entries.parts, std::back_inserter(groups["/"]));
        for (auto& [name, paths] : groups) {
            if (!paths.empty()) {
                std::ranges::copy(name == "/" ? entries.shared : std::vector<Path>(),
                                  std::back_inserter(paths));
                found.groups.push_back(std::move(paths));
            }
        }
    }

    RunInputs found;

private:
    struct Entries {
        std::vector<Path> runs;
        std::vector<Path> parts;
        std::map<std::string, std::vector<Path>> named;
        std::vector<Path> shared;
        std::vector<Path> rest;
        bool anyLarge = false;
    };

    Entries list(const Path& folder) {
        std::vector<Path> files;
        Entries entries;
        std::error_code reportedOnOpening;
        for (const auto& entry : fs::directory_iterator(folder, reportedOnOpening)) {
            if (const Path& path = entry.path(); !path.filename().string().starts_with('.')) {
                auto& ofFolder = isPartOfRun(path) ? entries.parts : entries.runs;
                (stateOf(path).folder ? ofFolder : files).push_back(path);
            }
        }
        // One file cannot be several groups, and the files of a large job are too many to open.
        constexpr std::size_t mostFilesOpened = 2000;
        const bool worthOpening = files.size() + entries.runs.size() + entries.parts.size() > 1 &&
                                  files.size() <= mostFilesOpened;
        std::ranges::sort(files);
        for (const Path& file : files) {
            worthOpening || stateOf(file).size > largestAccountingOfOneRun
                ? addFile(file, entries)
                : entries.rest.push_back(file);
        }
        if (entries.named.size() == 1) {
            std::ranges::move(entries.named.extract(entries.named.begin()).mapped(),
                              std::back_inserter(entries.rest));
        }
        std::ranges::sort(entries.runs);
        return entries;
    }

    void addFile(const Path& file, Entries& entries) {
        const std::string format = formatOfFile(file, *progress_);
        if (isCaseFileAt(file)) {
            entries.runs.push_back(file);
        } else if (found.addShared(file, format)) {
            const bool large =
                format != kernelLogFormat.name && stateOf(file).size > largestAccountingOfOneRun;
            entries.anyLarge = entries.anyLarge || large;
            entries.shared.insert(entries.shared.end(), large ? 0 : 1, file);
        } else if (const std::string name = format.empty() ? "" : runNamedIn(file, *progress_);
                   !name.empty()) {
            entries.named[name].push_back(file);
        } else if (!isDocument(file)) {
            entries.rest.push_back(file);
        }
    }

    Progress* progress_;
};

} // namespace

bool RunInputs::addShared(const Path& file, std::string_view format) {
    const bool ofScheduler = format == sacctFormat.name || format == sacctJsonFormat.name;
    if (!ofScheduler && format != kernelLogFormat.name) {
        return false;
    }
    std::vector<Path>& files = ofScheduler ? schedulerFiles : kernelLogs;
    if (const Path whole = withoutLinks(file); std::ranges::find(files, whole) == files.end()) {
        files.push_back(whole);
    }
    return true;
}

std::string formatOfFile(const Path& file, Progress& progress) {
    try {
        return stateOf(file).regular
                   ? std::string(recogniseFormat(Input(file, progress).head()).name)
                   : "";
    } catch (const Error&) {
        return {}; // Whoever opens it says what is wrong with it.
    }
}

RunInputs findRunInputs(std::span<const Path> paths, Progress& progress) {
    InputFinder finder(progress);
    for (const Path& path : paths) {
        if (stateOf(path).folder) {
            finder.addFolder(path, 0);
        } else if (!finder.found.addShared(path, formatOfFile(path, progress))) {
            finder.found.groups.push_back({path});
        }
    }
    return std::move(finder.found);
}

} // namespace badput
