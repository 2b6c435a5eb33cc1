#include "core/analysis/steps/derive.h"

#include "core/analysis/steps/job_steps.h"
#include "core/analysis/steps/rank_measures.h"
#include "core/analysis/steps/slow_ranks.h"
#include "core/analysis/traces/gpu_profile.h"
#include "core/store/row_pool.h"
#include "core/store/schema.h"

namespace badput {
namespace {

/// Enough for a whole run across a wide screen; closer views read the chunks.
constexpr std::int64_t summaryColumns = 512;
constexpr std::int64_t mostSummaryCells = std::int64_t{8} << 20U;

/// One capture may be there twice: packed and unpacked, or as a report and its export.
bool sameCapture(const Profile& a, const Profile& b) {
    const auto key = [](const Profile& p) {
        return std::tie(p.range, p.gpu.process, p.gpu.device, p.gpu.host, p.kernels, p.kernelTime);
    };
    return key(a) == key(b);
}

class TraceAnalysis {
public:
    explicit TraceAnalysis(const Facts& facts) : facts_(&facts) {
        for (const TraceGpuRecord& gpu : facts.traceGpus) {
            if (gpu.rank) {
                takenRanks_.insert(*gpu.rank);
            }
        }
    }

    void add(SourceId source, const Trace& trace) {
        const bool anyGpu = std::ranges::any_of(
            trace.processes, [](const auto& entry) { return !entry.second.devices.empty(); });
        std::multimap<int, GpuProfile> byDevice;
        for (const auto& [id, process] : trace.processes) {
            for (const auto& [device, work] : process.devices) {
                GpuProfile found = profileGpu(work, process.marks, trace.names);
                found.profile.gpu = recordOf(source, id, device);
                byDevice.emplace(device, std::move(found));
            }
            if (!anyGpu) {
                addHostSteps(source, process.marks);
            }
        }
        for (auto& entry : byDevice) {
            addGpu(std::move(entry.second));
        }
    }

    std::vector<Profile> profiles;
    std::vector<StepRecord> steps;

private:
    TraceGpuRecord recordOf(SourceId source, std::int64_t process, int device) const {
        const auto record = std::ranges::find_if(facts_->traceGpus, [&](const TraceGpuRecord& gpu) {
            return gpu.source == source && gpu.process == process && gpu.device == device;
        });
        return record != facts_->traceGpus.end()
                   ? *record
                   : TraceGpuRecord{source, process, device, {}, {}, {}, {}};
    }

    Rank guessRank() {
        while (takenRanks_.contains(nextRank_)) {
            ++nextRank_;
        }
        return nextRank_++;
    }

    void addGpu(GpuProfile found) {
        Profile& profile = found.profile;
        if (std::ranges::any_of(profiles,
                                [&](const Profile& p) { return sameCapture(p, profile); })) {
            return;
        }
        profile.rankGuessed = !profile.gpu.rank;
        profile.rank = profile.gpu.rank ? *profile.gpu.rank : guessRank();
        for (StepRecord& step : found.steps) {
            step.rank = profile.rank;
            step.source = profile.gpu.source;
            steps.push_back(step);
        }
        profiles.push_back(std::move(profile));
    }

    void addHostSteps(SourceId source, const std::vector<StepMark>& marks) {
        const Rank rank = guessRank();
        for (const StepMark& mark : marks) {
            StepRecord& step = steps.emplace_back();
            step.start = mark.range.begin;
            step.duration = mark.range.length();
            step.step = mark.number.value_or(0);
            step.rank = rank;
            step.source = source;
            step.line = mark.row;
        }
    }

    const Facts* facts_;
    std::set<Rank> takenRanks_;
    Rank nextRank_ = 0;
};

std::vector<Profile> deriveProfiles(CaseWriter& file, const Facts& facts, Progress& progress) {
    const std::vector<ChunkInfo> chunks = file.chunks(ChunkKind::Spans);
    progress.begin("Analysing traces", rowsIn(chunks));
    std::map<SourceId, std::vector<ChunkInfo>> bySource;
    for (const ChunkInfo& chunk : chunks) {
        bySource[chunk.sources.at(0)].push_back(chunk);
    }
    TraceAnalysis analysis(facts);
    for (const auto& [source, itsChunks] : bySource) {
        analysis.add(source, loadTrace(file, itsChunks, progress));
    }
    RowPool<StepRecord> pool(
        [&](const PackedChunk& chunk) { file.add(ChunkKind::TraceSteps, chunk); });
    for (const StepRecord& step : analysis.steps) {
        pool.add(step);
    }
    pool.flush();
    return std::move(analysis.profiles);
}

} // namespace

ChunkKind stepChunkKind(const CaseFile& file, const Facts& facts) {
    const bool logged =
        !facts.jobs.empty() || !facts.phases.empty() || file.hasChunks(ChunkKind::Steps);
    return logged ? ChunkKind::Steps : ChunkKind::TraceSteps;
}

RankMap mapRanks(const Facts& facts, std::span<const Profile> profiles) {
    std::vector<RankRecord> records = facts.ranks;
    for (const Profile& profile : profiles) {
        if (facts.ranks.empty()) {
            records.push_back(
                {profile.rank, {}, profile.gpu.host, profile.gpu.device, {}, {}, {}, {}});
        }
    }
    return RankMap(std::move(records));
}

void deriveAll(CaseWriter& file, Progress& progress) {
    file.resetDerived();
    const Facts facts = file.facts();
    std::vector<Profile> profiles = deriveProfiles(file, facts, progress);
    const RankMap ranks = mapRanks(facts, profiles);

    const std::vector<ChunkInfo> chunks = file.chunks(stepChunkKind(file, facts));
    const std::int64_t rows = rowsIn(chunks);
    progress.begin("Analysing steps", rows);
    TimeRange whole = chunks.empty() ? TimeRange() : chunks.front().range;
    for (const ChunkInfo& chunk : chunks) {
        whole = whole.unitedWith(chunk.range);
    }
    JobStepBuilder jobSteps;
    RankMeasurer measurer(ranks);
    RankReducer summaries(whole.length() / summaryColumns,
                          static_cast<int>(1 + rows / mostSummaryCells),
                          [&](const RankSummary& summary) { file.add(summary); });
    std::array finders{SlowRankFinder(SlowCause::Straggler), SlowRankFinder(SlowCause::DataStall)};
    sweepSteps(file, chunks, progress, [&](const Execution& execution) {
        const RankSummary& measured = measurer.measure(execution);
        summaries.add(measured);
        for (SlowRankFinder& finder : finders) {
            finder.add(jobSteps.size(), measurer);
        }
        jobSteps.add(execution, balanceOf(measurer, measured.means[Measure::OwnWork],
                                          measured.means[Measure::Data]));
    });
    summaries.flush();

    Derived derived = jobSteps.finish();
    for (SlowRankFinder& finder : finders) {
        std::ranges::move(finder.finish(), std::back_inserter(derived.episodes));
    }
    priceRankEpisodes(file, chunks, ranks, derived, progress);
    derived.profiles = std::move(profiles);
    file.add(derived);
    file.setMeta(meta::analysisVersion, analysisVersion);
}

} // namespace badput
