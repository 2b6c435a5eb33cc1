#include "core/run/case_building.h"

#include "core/analysis/steps/derive.h"
#include "core/import/import_job.h"
#include "core/model/secrets.h"
#include "core/rules/user_rules.h"
#include "core/run/report_tables.h"
#include "core/store/case_texts.h"
#include "core/store/schema.h"

#include <fmt/format.h>

namespace badput {
namespace {

/// Raise it whenever an importer would read a file differently; cached indexes are then rebuilt.
constexpr int importerVersion = 14;

/// Whether reading the telemetry at each opening would cost more than one more analysis now.
bool hasMuchTelemetry(const CaseFile& file) {
    const auto jobSteps = static_cast<std::int64_t>(file.count("job_step_chunks") * mostChunkRows);
    return rowsIn(file.chunks(ChunkKind::Metrics)) >
           4 * std::max<std::int64_t>(jobSteps, mostChunkRows);
}

std::string importersStamp() {
    return stableHash(fmt::format("{} {} {} {} {}", importerVersion, caseFormatVersion,
                                  BADPUT_VERSION, userRulesStamp(), secretRulesStamp()));
}

bool canBuildOn(const Path& earlier) {
    try {
        return isCaseFileAt(earlier) && CaseFile(earlier).meta(meta::importers) == importersStamp();
    } catch (const Error&) {
        return false;
    }
}

std::string titleOfPaths(std::span<const Path> paths) {
    const Path path =
        paths.front() == "-" ? "stdin" : std::filesystem::weakly_canonical(paths.front());
    return (paths.size() > 1 ? path.parent_path() : path).filename().string();
}

} // namespace

void finishCase(CaseWriter& writer, const CaseRecipe& recipe, Progress& progress) {
    if (recipe.purpose != Purpose::Part && !isDerivedFor(writer, recipe.settings)) {
        deriveAll(writer, recipe.settings, progress);
    }
    markAsMasked(writer);
    writer.setMeta(meta::part, recipe.purpose == Purpose::Part ? "1" : "");
    writer.setUserSettings(recipe.purpose == Purpose::Index ? UserSettings() : recipe.settings);
    if (recipe.purpose == Purpose::Saved ||
        (recipe.purpose == Purpose::Index && hasMuchTelemetry(writer))) {
        progress.begin("Finding slowdowns", 0);
        writeReportTables(writer, recipe.settings, recipe.purpose == Purpose::Saved);
    }
    writer.setChecksums(recipe.purpose != Purpose::Index);
    writer.commit();
}

std::string inputsStamp(const Listing& listing) {
    std::string all = importersStamp();
    for (const Source& source : listing.sources) {
        all.append("\n").append(source.name).append(" ").append(source.fingerprint);
    }
    for (const PassedOver& kind : listing.passedOver) {
        all += fmt::format("\n{} {}", nameOf(kind.kind), kind.count);
    }
    return stableHash(all);
}

void buildCase(std::span<const Path> paths, const Listing& listing, const Path& earlier,
               const Path& file, const CaseRecipe& recipe, Progress& progress) {
    const std::vector<Source>& sources = listing.sources;
    const auto build = [&](const Path& known) {
        CaseWriter writer(file);
        writer.setMeta(meta::title, withoutSecrets(titleOfPaths(paths)));
        writer.setMeta(meta::importers, importersStamp());
        writer.setMeta(meta::inputs, inputsStamp(listing));
        std::vector<PassedOver> passedOver = listing.passedOver;
        forEachText(passedOver, maskText);
        writer.add(passedOver);
        importSources(planImport(sources, known), writer, progress, recipe.threads);
        finishCase(writer, recipe, progress);
    };
    if (canBuildOn(earlier) &&
        std::ranges::none_of(sources, &std::string::empty, &Source::fingerprint)) {
        try {
            build(earlier);
            return;
        } catch (const Error&) {
            std::filesystem::resize_file(file,
                                         0); // Reading everything again mends a damaged index.
        }
    }
    build({});
}

void copyCaseInto(const Path& from, const Path& file, const CaseRecipe& recipe,
                  Progress& progress) {
    readingCase(from, [&] {
        const CaseFile original(from);
        original.verify();
        const bool masked = isMaskedByCurrentRules(original);
        if (masked) {
            copyContent(from, file);
        }
        CaseWriter writer(file);
        if (!masked) {
            copyWithoutSecrets(original, writer, progress);
        }
        finishCase(writer, recipe, progress);
    });
}

} // namespace badput
