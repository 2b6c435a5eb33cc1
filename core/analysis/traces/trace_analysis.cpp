#include "core/analysis/traces/trace_analysis.h"

#include "core/analysis/traces/clock_alignment.h"
#include "core/analysis/traces/critical_path.h"
#include "core/analysis/traces/gpu_profile.h"
#include "core/analysis/traces/kernel_table.h"
#include "core/analysis/traces/work_totals.h"
#include "core/model/parallel.h"

#include <numeric>
#include <set>

namespace badput {
namespace {

/// Of the captures that are in memory together.
constexpr std::int64_t mostRowsAtOnce = 4'000'000;

/// All that outlives a GPU's trace.
struct GpuFindings {
    Profile profile;
    std::vector<StepRecord> steps;
    WorkLog log;
    GpuKernels kernels;
    std::int64_t hostProcess = 0;
    std::vector<CommGroup> groups;
    ProfileComms comms;        ///< By an index into `groups`.
    std::vector<Stray> strays; ///< Of its whole capture, for the first GPU.
};

TraceGpuRecord gpuRecordOf(const Facts& facts, const Capture& capture, std::int64_t process,
                           Maybe<std::int32_t> device, bool alone) {
    const auto record = std::ranges::find_if(facts.traceGpus, [&](const TraceGpuRecord& gpu) {
        return gpu.process == process && device == gpu.device && capture.holds(gpu.source);
    });
    const TraceFileRecord& file = capture.files.front();
    return record != facts.traceGpus.end() ? *record
                                           : TraceGpuRecord{file.source,
                                                            process,
                                                            device.valueOr(0),
                                                            {},
                                                            {},
                                                            file.host,
                                                            alone ? file.rank : std::nullopt};
}

/// Its id in the operating system, or 0.
std::int64_t hostProcessOf(const Trace& trace, const ProcessWork& process) {
    const auto launching = std::ranges::find_if(trace.lanes, [&](const auto& entry) {
        return std::ranges::count(process.launchingThreads, &entry.second) > 0;
    });
    return launching == trace.lanes.end() ? 0 : launching->first.process;
}

template <class Row>
void storeRows(CaseWriter& file, ChunkKind kind, std::span<const Row> rows) {
    std::vector<PackedChunk> chunks((rows.size() + mostChunkRows - 1) / mostChunkRows);
    std::atomic<std::size_t> next = 0;
    runOnThreads(static_cast<unsigned>(std::min<std::size_t>(coreCount(), chunks.size())),
                 [&](const std::atomic<bool>& /*failed*/) {
                     for (std::size_t i = next++; i < chunks.size(); i = next++) {
                         auto piece = rows.subspan(i * mostChunkRows);
                         piece = piece.first(std::min(piece.size(), mostChunkRows));
                         chunks[i] = packRows<Row>({&piece, 1});
                     }
                 });
    for (const PackedChunk& chunk : chunks) {
        file.add(kind, chunk);
    }
}

std::vector<GpuFindings> analyseCapture(const CaseFile& file, const Facts& facts,
                                        const Capture& capture, const GroupRoles& roles,
                                        const std::string& stepPattern, Progress& progress) {
    const Duration shortestPython =
        std::chrono::microseconds(rowsIn(capture.chunks) > mostRowsAtOnce ? 1000 : 20);
    const Trace trace = loadTrace(file, capture, {{}, shortestPython, false}, progress);
    std::vector<ProcessWork> processes = findWork(trace, roles);
    std::vector<GpuFindings> all;
    for (ProcessWork& process : processes) {
        for (auto& [device, work] : process.devices) {
            TraceSteps steps = findTraceSteps(trace, process, work, stepPattern);
            markStartupCopies(work, steps);
            GpuFindings& found = all.emplace_back();
            found.profile = profileGpu(trace, process, work, steps, found.log);
            found.hostProcess = hostProcessOf(trace, process);
            found.profile.gpu =
                gpuRecordOf(facts, capture, process.process, device, processes.size() == 1);
            found.steps = std::move(steps.steps);
            found.kernels = kernelsOf(found.log.records, found.log.sites.all());
            found.groups = process.groups;
            found.strays = all.size() == 1 ? trace.strays : found.strays;
            for (const GpuWork& item : work) {
                if (isComm(item.activity)) {
                    found.comms[item.group].push_back(
                        {item.range, item.bytes, trace.labelOf(*item.span).value});
                }
            }
        }
    }
    std::ranges::stable_sort(all, {},
                             [](const GpuFindings& found) { return found.profile.gpu.device; });
    return all;
}

/// One capture may be there twice: packed and unpacked, or exported in two ways.
bool sameCapture(const Profile& a, const Profile& b) {
    const auto key = [](const Profile& p) {
        return std::tuple(p.range.length(), p.gpu.device, p.kernels, p.kernelTime);
    };
    const bool twoRanks = a.gpu.rank && b.gpu.rank && a.gpu.rank != b.gpu.rank;
    const bool twoHosts = !a.gpu.host.empty() && !b.gpu.host.empty() && a.gpu.host != b.gpu.host;
    const bool twoTimes =
        isWallClock(a.range.begin) == isWallClock(b.range.begin) && a.range != b.range;
    return key(a) == key(b) && a.gpu.source != b.gpu.source && !twoRanks && !twoHosts && !twoTimes;
}

void shift(TimeRange& range, Duration offset) {
    range = {range.begin + offset, range.end + offset};
}

class TraceMerger {
public:
    TraceMerger(CaseWriter& file, const Facts& facts) : file_(&file), facts_(&facts) {
        for (const TraceFileRecord& record : facts.traceFiles) {
            takenRanks_.insert(record.rank.value_or(-1));
        }
    }

    void add(GpuFindings found) {
        std::ranges::move(found.strays, std::back_inserter(strays_));
        Profile& profile = found.profile;
        if (std::ranges::any_of(results_.profiles,
                                [&](const Profile& p) { return sameCapture(p, profile); })) {
            return;
        }
        profile.rankGuessed = !profile.gpu.rank;
        profile.rank = profile.gpu.rank ? *profile.gpu.rank : guessRank(profile, found.hostProcess);
        hostProcesses_.push_back(found.hostProcess);
        storeWork(found.log, profile.gpu.source);
        kernels_.add(results_.profiles.size(), found.kernels);
        ProfileComms& comms = comms_.emplace_back();
        for (auto& [local, spans] : found.comms) {
            const CommGroup& group = found.groups[local];
            const auto [known, added] = groupIds_.try_emplace(
                {group.name, group.members, group.operation, group.role}, results_.groups.size());
            if (added) {
                results_.groups.push_back(group);
            }
            std::vector<CommSpan>& joined = comms[known->second];
            joined.insert(joined.end(), spans.begin(), spans.end());
            std::ranges::stable_sort(joined, {},
                                     [](const CommSpan& span) { return span.range.end; });
        }
        steps_.push_back(std::move(found.steps));
        results_.profiles.push_back(std::move(profile));
    }

    TraceAnalysis finish(Progress& progress) {
        TraceAnalysis analysis;
        analysis.strays = std::move(strays_);
        findClockOffsets(results_.profiles, comms_, results_.groups);
        for (std::size_t i = 0; i < results_.profiles.size(); ++i) {
            applyOffset(i, analysis.steps);
        }
        results_.kernels = kernels_.finish(facts_->kernels);
        for (KernelSummary& kernel : results_.kernels) {
            kernel.longestAt +=
                kernel.profile ? results_.profiles[*kernel.profile].clockOffset : Duration();
        }
        Collectives collectives = matchCollectives(
            results_.profiles, comms_, mapRanks(*facts_, results_.profiles), results_.groups);
        sumGroups(collectives,
                  std::vector(results_.profiles.size(), TimeRange{Time::min(), Time::max()}),
                  results_.groups);
        sortGroups(collectives);
        results_.operators = sumByOperator(sites_.all(), siteTotals_);
        storeRows(*file_, ChunkKind::CallSites, sites_.all());
        // Writing them takes about as long as finding the critical paths.
        auto written = std::async(std::launch::async, [&] { file_->add(collectives); });
        if (!results_.profiles.empty()) {
            addCriticalPaths(StoredWork(*file_, results_.profiles), collectives, results_,
                             progress);
        }
        written.get();
        analysis.results = std::move(results_);
        return analysis;
    }

private:
    void storeWork(WorkLog& log, SourceId source) {
        std::vector<std::uint32_t> ids;
        for (const CallSite& site : log.sites.all()) {
            ids.push_back(sites_.add(site));
        }
        siteTotals_.resize(sites_.all().size());
        for (WorkRecord& record : log.records) {
            record.site = ids[record.site];
            record.source = source;
            record.profile = static_cast<std::uint32_t>(results_.profiles.size());
            siteTotals_[record.site].add(record, record.duration);
        }
        storeRows<WorkRecord>(*file_, ChunkKind::Work, log.records);
    }

    /// A profiler with a schedule writes a file for each of its cycles, all of one process.
    Rank guessRank(const Profile& profile, std::int64_t hostProcess) {
        for (std::size_t i = 0; i < hostProcesses_.size() && hostProcess != 0; ++i) {
            const Profile& other = results_.profiles[i];
            const auto clashes = [&](const Profile& p) {
                return p.rank == other.rank && p.range.overlaps(profile.range);
            };
            if (hostProcesses_[i] == hostProcess && other.gpu.host == profile.gpu.host &&
                other.gpu.device == profile.gpu.device &&
                std::ranges::none_of(results_.profiles, clashes)) {
                return other.rank;
            }
        }
        while (takenRanks_.contains(nextRank_)) {
            ++nextRank_;
        }
        return nextRank_++;
    }

    void applyOffset(std::size_t index, std::vector<StepRecord>& allSteps) {
        Profile& profile = results_.profiles[index];
        const Duration offset = profile.clockOffset;
        shift(profile.range, offset);
        shift(profile.extent, offset);
        for (ActivitySlice& slice : profile.slices) {
            shift(slice.range, offset);
        }
        for (TracedStep& step : profile.steps) {
            shift(step.range, offset);
        }
        for (ActivityExample& example : profile.examples) {
            shift(example.range, offset);
        }
        for (auto& entry : comms_[index]) {
            for (CommSpan& span : entry.second) {
                shift(span.range, offset);
            }
        }
        for (StepRecord& step : steps_[index]) {
            step.start += offset;
            step.rank = profile.rank;
            allSteps.push_back(step);
        }
    }

    void sortGroups(Collectives& collectives) {
        std::vector<CommGroup>& groups = results_.groups;
        std::vector<std::size_t> order(groups.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(),
                                 [&](std::size_t i) { return groups[i].time; });
        std::vector<std::size_t> places(groups.size());
        for (std::size_t place = 0; place < order.size(); ++place) {
            places[order[place]] = place;
        }
        for (Collective& collective : collectives.all) {
            collective.group = places[collective.group];
        }
        std::ranges::stable_sort(groups, std::greater(), &CommGroup::time);
    }

    CaseWriter* file_;
    const Facts* facts_;
    CallSites sites_;
    std::vector<WorkTotals> siteTotals_;
    std::vector<std::int64_t> hostProcesses_; ///< Of each profile.
    TraceResults results_;
    KernelTable kernels_;
    std::vector<Stray> strays_;
    std::vector<ProfileComms> comms_;
    std::vector<std::vector<StepRecord>> steps_;
    std::map<std::tuple<std::string, std::string, Operation, Activity>, std::size_t> groupIds_;
    std::set<Rank> takenRanks_;
    Rank nextRank_ = 0;
};

} // namespace

TraceAnalysis analyseTraces(CaseWriter& file, const Facts& facts, const Settings& settings,
                            Progress& progress) {
    std::vector<Capture> captures = listCaptures(file, facts);
    // Of two exports of one capture the first is kept, and the lowest rank's clock is the
    // reference.
    std::ranges::stable_sort(captures, {}, [](const Capture& c) {
        return std::pair(!c.hasWallClock(), c.files.front().rank);
    });
    progress.begin("Analysing traces",
                   std::transform_reduce(captures.begin(), captures.end(), std::int64_t{},
                                         std::plus(),
                                         [](const Capture& c) { return rowsIn(c.chunks); }));
    const GroupRoles roles(facts, settings);
    const std::string stepPattern = settings.text("step_pattern");
    TraceMerger merger(file, facts);
    for (std::span<const Capture> rest = captures; !rest.empty();) {
        std::size_t count = 1;
        for (std::int64_t rows = rowsIn(rest[0].chunks);
             count < std::min<std::size_t>(rest.size(), 4 * std::size_t{coreCount()}) &&
             (rows += rowsIn(rest[count].chunks)) < mostRowsAtOnce;) {
            ++count;
        }
        std::vector<std::vector<GpuFindings>> batch(count);
        std::atomic<std::size_t> next = 0;
        runOnThreads(std::min(coreCount(), static_cast<unsigned>(count)),
                     [&](const std::atomic<bool>& failed) {
                         for (std::size_t i = next++; i < count && !failed; i = next++) {
                             batch[i] =
                                 analyseCapture(file, facts, rest[i], roles, stepPattern, progress);
                         }
                     });
        for (auto& capture : batch) {
            for (GpuFindings& found : capture) {
                merger.add(std::move(found));
            }
        }
        rest = rest.subspan(count);
    }
    return merger.finish(progress);
}

} // namespace badput
