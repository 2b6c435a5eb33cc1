#include "core/import/file_kinds.h"

#include "core/import/metrics/metric_names.h"
#include "core/io/archive.h"
#include "core/io/patterns.h"

#include <algorithm>

namespace badput {

std::optional<FileKind> kindOfFile(std::string_view name) {
    static const RE2 code(
        R"((?i)\.(?:py[cixod]?|ipynb|c|cc|cpp|cuh?|h|hpp|so(?:\.\d+)*|sh|bash|sbatch|slurm|pbs|md|rst|tex|js|ts|css|)"
        R"(html?|java|go|rs|lua|toml|cfg|ini|ya?ml|gin|patch|diff|lock|cmake|jinja|whl)$|)"
        R"(^(?:Makefile|Dockerfile|LICENSE|CMakeLists\.txt|requirements[\w-]*\.txt|(?:\w+_)?config\.json)$)",
        RE2::Latin1);
    static const RE2 data(
        R"((?i)\.(?:parquet|arrow|idx|tfrecords?|mds|lmdb|png|jpe?g|gif|svg|webp|bmp|mp[34]|wav|flac|pdf|xlsx?|docx?|)"
        R"(pptx?|tiktoken|model|spm)$|^(?:vocab\.\w+|merges\.txt|tokenizer\.json|(?:added|special)_tokens\w*\.json)$)",
        RE2::Latin1);
    if (hasWeightsName(name)) {
        return FileKind::Weights;
    }
    if (contains(name, code)) {
        return FileKind::SourceCode;
    }
    return contains(name, data) ? std::optional(FileKind::Data) : std::nullopt;
}

bool isEnvironment(std::string_view name, std::span<const std::string> names) {
    constexpr std::array<std::string_view, 4> ofPackages{"site-packages", "dist-packages",
                                                         "node_modules", "__pycache__"};
    return std::ranges::count(ofPackages, name) > 0 ||
           std::ranges::count(names, "pyvenv.cfg") > 0 ||
           std::ranges::count(names, "conda-meta") > 0;
}

std::optional<StepNumber> stepOfCheckpoint(std::string_view name) {
    static const RE2 folder(
        R"((?:checkpoint-|(?:global_)?step[_-]?|iter_)(\d{1,15})(?:-unsharded)?)", RE2::Latin1);
    static const RE2 file(R"((?:^|[^a-z])(?:steps?|iter)[=_-]?(\d{1,15})(?:\D|$))", RE2::Latin1);
    StepNumber step = 0;
    const bool named =
        matches(name, folder, &step) || (hasWeightsName(name) && contains(name, file, &step));
    return named ? std::optional(step) : std::nullopt;
}

bool isWandbHousekeeping(std::string_view path) {
    static const RE2 own(
        R"((?:/wandb|run-\d{8}_\d{6}-[^/]+/logs|/latest-run/logs)/debug[\w.-]*\.log$|)"
        R"(/debug-(?:internal|core)\.log$|/wandb-(?:metadata|summary)\.json$|\.wandb\.synced$|/files/(?:media|code)/)",
        RE2::Latin1);
    static const RE2 output(R"((.*run-\d{8}_\d{6}-([^/]+))/files/output\.log)", RE2::Latin1);
    std::string folder;
    std::string id;
    // The run's own file has the same lines, and the time of each.
    return contains(path, own) || (matches(path, output, &folder, &id) &&
                                   stateOf(folder + "/run-" + id + ".wandb").size > 0);
}

bool isJsonCopyOfXplane(std::string_view name, std::span<const std::string> names) {
    static const RE2 copy(R"((.*)\.trace\.json(?:\.gz)?)", RE2::Latin1);
    static const RE2 forPerfetto(R"((.*/)?perfetto_trace\.json(?:\.gz)?)", RE2::Latin1);
    std::string stem;
    if (matches(name, copy, &stem)) {
        return std::ranges::binary_search(names, stem + ".xplane.pb");
    }
    return matches(name, forPerfetto, &stem) &&
           std::ranges::any_of(names, [&](const std::string& other) {
               return other.ends_with(".xplane.pb") && Path(other).remove_filename() == stem;
           });
}

std::optional<Path> mlflowStepsFile(const Path& folder, std::span<const std::string> names) {
    if (std::ranges::count(names, "meta.yaml") == 0 || std::ranges::count(names, "metrics") == 0) {
        return std::nullopt;
    }
    MetricNames metrics;
    std::error_code ignored;
    for (std::filesystem::recursive_directory_iterator entry(folder / "metrics", ignored), end;
         entry != end; entry.increment(ignored)) {
        if (const FileState state = stateOf(entry->path()); state.regular) {
            metrics.add(entry->path().lexically_relative(folder / "metrics").string(), state.size);
        }
    }
    const std::string marker = metrics.choose().marker;
    return marker.empty() ? Path() : Path("metrics") / marker;
}

} // namespace badput
