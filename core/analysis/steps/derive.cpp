#include "core/analysis/steps/derive.h"

#include "core/analysis/history/run_settings.h"
#include "core/analysis/steps/job_steps.h"
#include "core/analysis/steps/rank_measures.h"
#include "core/analysis/steps/slow_ranks.h"
#include "core/analysis/steps/strays.h"
#include "core/analysis/traces/trace_analysis.h"
#include "core/store/derived_tables.h"
#include "core/store/row_pool.h"
#include "core/store/schema.h"

namespace badput {
namespace {

/// Enough for a whole run across a wide screen; closer views read the chunks.
constexpr std::int64_t summaryColumns = 512;
constexpr std::int64_t mostSummaryCells = std::int64_t{8} << 20U;

void writePlacedSteps(CaseWriter& file, const Assembly& assembly, Progress& progress) {
    const std::vector<ChunkInfo> chunks = file.chunks(ChunkKind::Steps);
    progress.begin("Placing steps", rowsIn(chunks));
    RowPool<StepRecord> pool(
        [&](const PackedChunk& chunk) { file.add(ChunkKind::PlacedSteps, chunk); });
    for (const ChunkInfo& chunk : chunks) {
        for (RowBatch batch = file.rows<StepRecord>(chunk); StepRecord & step : batch.rows) {
            if (assembly.place(step)) {
                pool.add(step);
            }
        }
        if (pool.size() >= mostChunkRows) {
            pool.flush();
        }
        progress.advance(chunk.rows);
    }
    for (const StepRecord& step : assembly.madeSteps) {
        pool.add(step);
    }
    pool.flush();
}

TraceResults deriveTraces(CaseWriter& file, const Facts& facts, const UserSettings& user,
                          Progress& progress) {
    const RunSettings settings(facts.settings, user, Time::max());
    TraceAnalysis analysis =
        analyseTraces(file, facts, settings.at(Time::max()).settings, progress);
    RowPool<StepRecord> pool(
        [&](const PackedChunk& chunk) { file.add(ChunkKind::TraceSteps, chunk); });
    for (const StepRecord& step : analysis.steps) {
        pool.add(step);
    }
    pool.flush();
    file.add(analysis.collectives);
    file.add(analysis.strays);
    return std::move(analysis.results);
}

} // namespace

ChunkKind stepChunkKind(const CaseFile& file, const Assembly& assembly) {
    const Facts& facts = assembly.facts;
    const bool logged =
        !facts.jobs.empty() || !facts.phases.empty() || file.hasChunks(ChunkKind::Steps);
    if (!logged) {
        return ChunkKind::TraceSteps;
    }
    return assembly.movesSteps() ? ChunkKind::PlacedSteps : ChunkKind::Steps;
}

std::string analysisStamp(const CaseFile& file, const UserSettings& user) {
    std::string stamp(analysisVersion);
    for (const char* key : {"step_pattern", "groups", "tp", "pp", "dp", "cp", "ep", "gpus"}) {
        if (const auto setting = user.find(key);
            setting != user.end() && file.hasChunks(ChunkKind::Spans)) {
            stamp += fmt::format("\n{}={}", key, setting->second);
        }
    }
    for (const auto& [key, value] : user) {
        if (key == "experiment" || key.starts_with("zone") || key.starts_with(offsetPrefix)) {
            stamp += fmt::format("\n{}={}", key, value);
        }
    }
    return stamp;
}

bool isDerivedFor(const CaseFile& file, const UserSettings& user) {
    return file.meta(meta::analysisVersion) == analysisStamp(file, user);
}

namespace {

/// Returns the strays that it came upon. If `final`, it looks for none.
std::vector<Stray> deriveWithout(const std::vector<Stray>& known, bool final, CaseWriter& file,
                                 const UserSettings& user, Progress& progress) {
    file.resetDerived();
    file.add(known);
    const Assembly assembly = assemble(file, user);
    const Facts& facts = assembly.facts;
    const ChunkKind kind = stepChunkKind(file, assembly);
    if (kind == ChunkKind::PlacedSteps) {
        writePlacedSteps(file, assembly, progress);
    }
    TraceResults traces = deriveTraces(file, facts, user, progress);
    const RankMap ranks = mapRanks(facts, traces.profiles);

    const std::vector<ChunkInfo> chunks = file.chunks(kind);
    const std::int64_t rows = rowsIn(chunks);
    progress.begin("Analysing steps", rows);
    TimeRange whole = chunks.empty() ? TimeRange() : chunks.front().range;
    for (const ChunkInfo& chunk : chunks) {
        whole = whole.unitedWith(chunk.range);
    }
    JobStepBuilder jobSteps(
        static_cast<std::size_t>(std::min<std::int64_t>(rows, 256 * std::ssize(chunks))));
    StrayFinder strays;
    RankMeasurer measurer(ranks);
    RankReducer summaries(whole.length() / summaryColumns,
                          static_cast<int>(1 + rows / mostSummaryCells),
                          [&](const RankSummary& summary) { file.add(summary); });
    std::array finders{SlowRankFinder(SlowCause::Straggler), SlowRankFinder(SlowCause::DataStall)};
    sweepSteps(file, chunks, progress, [&](const Execution& execution) {
        const RankSummary& measured = measurer.measure(execution);
        summaries.add(measured);
        strays.add(execution);
        for (SlowRankFinder& finder : finders) {
            finder.add(jobSteps.size(), measurer);
        }
        jobSteps.add(execution, balanceOf(measurer, measured.means[Measure::OwnWork],
                                          measured.means[Measure::Data]));
    });
    summaries.flush();

    Derived derived = jobSteps.finish();
    if (auto found = final || kind == ChunkKind::TraceSteps ? std::vector<Stray>()
                                                            : strays.find(derived.steps, facts);
        !found.empty()) {
        return found;
    }
    for (SlowRankFinder& finder : finders) {
        std::ranges::move(finder.finish(), std::back_inserter(derived.episodes));
    }
    priceRankEpisodes(file, chunks, ranks, derived, progress);
    derived.traces = std::move(traces);
    file.add(derived);
    return {};
}

} // namespace

void deriveAll(CaseWriter& file, const UserSettings& user, Progress& progress) {
    constexpr int mostRounds = 4;
    std::vector<Stray> strays;
    for (int round = 1;; ++round) {
        const std::vector<Stray> found =
            deriveWithout(strays, round == mostRounds, file, user, progress);
        if (found.empty()) {
            break;
        }
        strays.insert(strays.end(), found.begin(), found.end());
    }
    file.setMeta(meta::analysisVersion, analysisStamp(file, user));
}

} // namespace badput
