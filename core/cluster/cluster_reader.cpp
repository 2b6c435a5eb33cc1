#include "core/cluster/cluster_reader.h"

#include "core/analysis/assembly/host_names.h"
#include "core/analysis/steps/derive.h"
#include "core/cluster/run_inputs.h"
#include "core/cluster/scheduler_jobs.h"
#include "core/cluster/summary_cache.h"
#include "core/import/input_files.h"
#include "core/model/secrets.h"
#include "core/run/user_defaults.h"
#include "core/run/window_bounds.h"
#include "core/store/case_texts.h"
#include "core/store/schema.h"
#include "core/words/causes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {
namespace {

/// Raise it whenever a summary would come out differently for the same report.
constexpr int summaryVersion = 3;
/// A kernel's line and an incident that lie this close are one fault.
constexpr Duration sameFault = std::chrono::minutes(10);

/// Changes with whatever the user may have saved for any run.
std::string stampOfSettings(const UserSettings& settings) {
    std::string stamp = fmt::format("{} {} {} {} {}", summaryVersion, analysisVersion,
                                    secretRulesStamp(), settings, loadUserDefaults());
    std::error_code missing;
    for (const auto& entry :
         std::filesystem::directory_iterator(userDataFolder() / "runs", missing)) {
        stamp += fingerprintOf(entry.path());
    }
    return stableHash(stamp);
}

/// Jobs that only the scheduler tells of are read from its file.
bool hasLogs(const Run& run) {
    const Assembly& assembly = *run.history().assembly;
    return assembly.attempts.empty() ||
           std::ranges::any_of(assembly.attempts, [&](const LoggedAttempt& attempt) {
               return std::ranges::any_of(attempt.lines, [&](const auto& lines) {
                   return !run.sources()[indexOf(lines.first.source)].format.starts_with("sacct");
               });
           });
}

void addExperiments(const std::shared_ptr<const Run>& first, const std::vector<Path>& paths,
                    GroupSummary& group, Progress& progress) {
    const Assembly& assembly = *first->history().assembly;
    const bool several = assembly.experiments.size() > 1;
    for (std::size_t i = 0; i < (several ? assembly.experiments.size() : 1); ++i) {
        UserSettings settings = first->userSettings();
        settings["experiment"] = several ? assembly.experiments[i].name : "";
        const auto run =
            !several || i == assembly.chosen ? first : first->withSettings(settings, progress);
        if (hasLogs(*run)) {
            RunSummary& summary = group.runs.emplace_back(summariseRun(run->report()));
            std::ranges::transform(paths, std::back_inserter(summary.paths),
                                   [](const Path& path) { return withoutLinks(path).string(); });
            summary.experiment = settings["experiment"];
        }
    }
}

GroupSummary summariseGroup(const std::vector<Path>& paths, const ClusterRequest& request,
                            Progress& progress) {
    GroupSummary group;
    RunInputs shared;
    const auto noteIfShared = [&](const std::string& file, const std::string& format) {
        const bool isShared = stateOf(file).regular && shared.addShared(file, format);
        group.sharedFiles.insert(group.sharedFiles.end(), isShared ? 1 : 0, {file, format});
        return isShared;
    };
    try {
        const auto run = Run::open(paths, request.settings, progress, {request.threads});
        for (const Source& source : run->sources()) {
            noteIfShared(source.path, source.format);
            group.files.insert(group.files.end(), source.counts.records > 0 ? 1 : 0,
                               withoutLinks(source.path).string());
        }
        addExperiments(run, paths, group, progress);
    } catch (const Error& error) {
        group.failure = withoutSecrets(error.what());
    }
    if (!group.failure.empty() && group.runs.empty()) {
        const std::vector<Source> files = listInputFiles(paths, progress).sources;
        const auto count = std::ranges::count_if(files, [&](const Source& file) {
            return noteIfShared(file.path, formatOfFile(file.path, progress));
        });
        group.failure = count > 0 ? "" : group.failure;
    }
    return group;
}

class ClusterReader {
public:
    ClusterReader(const ClusterRequest& request, Progress& progress)
        : request_(&request), progress_(&progress),
          inputs_(findRunInputs(request.paths, progress)) {}

    void readRuns(Cluster& cluster) {
        const std::string settings = stampOfSettings(request_->settings);
        GroupSummaries cached = loadSummaries(request_->paths);
        GroupSummaries current;
        bool changed = false;
        for (const std::vector<Path>& paths : inputs_.groups) {
            std::string key;
            for (const Path& path : paths) {
                key += path.string() + '\n';
            }
            if (current.contains(key)) {
                continue;
            }
            GroupSummary& group = current[key] = std::move(cached[key]);
            try {
                if (const std::string stamp = settings + stampOfInputs(paths, *progress_, {});
                    stamp != group.stamp) {
                    group = summariseGroup(paths, *request_, *progress_);
                    group.stamp = stamp;
                    changed = true;
                }
            } catch (const Error& error) {
                group = {{}, {}, error.what(), {}, {}};
            }
            take(paths.front(), group, cluster);
        }
        if (changed) {
            saveSummaries(request_->paths, std::move(current));
        }
    }

    void addSchedulers(Cluster& cluster) const {
        std::ranges::copy(inputs_.schedulerFiles, std::back_inserter(cluster.files));
        const auto zone = request_->settings.find("zone");
        addSchedulerJobs(inputs_.schedulerFiles,
                         zone != request_->settings.end() ? zone->second : "", cluster, *progress_);
    }

    void addKernelLogs(Cluster& cluster) const {
        if (inputs_.kernelLogs.empty()) {
            return;
        }
        std::ranges::copy(inputs_.kernelLogs, std::back_inserter(cluster.files));
        UserSettings settings = request_->settings;
        const CaseLocation location =
            locateCase(inputs_.kernelLogs, settings, *progress_, {request_->threads});
        const CaseFile file(location.file);
        const std::vector<Source> sources = file.sources();
        const Assembly assembly = assemble(file, settings);
        const auto signatures = SignatureTable::current();
        const std::vector<HostEvent> ofRuns = cluster.hostEvents;
        for (const Fault& fault : classifyFaults(assembly.facts.faults, *signatures)) {
            const Source& source = sources[indexOf(fault.record.where.source)];
            const std::string host = fault.record.host.empty()
                                         ? HostNames(assembly).inPath(source.path)
                                         : fault.record.host;
            const Time time = fault.record.time;
            const bool told = std::ranges::any_of(ofRuns, [&](const HostEvent& event) {
                return event.kind == HostEventKind::Fault &&
                       shortHost(event.host) == shortHost(host) &&
                       std::chrono::abs(event.range.begin - time) < sameFault;
            });
            if (!told && !fault.folded && fault.category >= Category::Gpu &&
                fault.category <= Category::Host) {
                cluster.hostEvents.push_back(
                    {host,
                     HostEventKind::Fault,
                     {time, time},
                     titleOf(fault),
                     formatPlace(source.path, fault.record.where.line),
                     fault.signature != nullptr && fault.signature->lasts == Persistence::OnHost});
            }
        }
    }

private:
    void take(const Path& path, const GroupSummary& group, Cluster& cluster) {
        if (!group.failure.empty()) {
            cluster.unreadable.push_back({path.string(), group.failure});
        }
        std::ranges::copy(group.files, std::back_inserter(cluster.files));
        for (const auto& [file, format] : group.sharedFiles) {
            inputs_.addShared(file, format);
        }
        for (const RunSummary& summary : group.runs) {
            cluster.summaries.push_back(summary);
            std::ranges::copy(summary.days, std::back_inserter(cluster.days));
        }
    }

    const ClusterRequest* request_;
    Progress* progress_;
    RunInputs inputs_;
};

void describeLoggedRun(const RunSummary& summary, Cluster::Run& run) {
    run.name = summary.name;
    run.cause = summary.mainCause;
    run.window = summary.window;
    run.status = summary.status;
    run.gpus = static_cast<int>(summary.gpus.value_or(0));
    run.attempts = static_cast<int>(summary.allocations.size());
    run.heldGpuHours = summary.heldGpuHours;
    run.logged = &summary;
}

void addLoggedRuns(Cluster& cluster) {
    TextPool& texts = cluster.texts;
    for (const RunSummary& summary : cluster.summaries) {
        for (const auto& a : summary.allocations) {
            cluster.allocations.push_back(
                {{a.range, a.status, a.failedByChance, a.gpus, texts.intern(a.jobId),
                  texts.intern(a.hosts), texts.intern(a.blamed)},
                 cluster.runs.size()});
        }
        describeLoggedRun(summary, cluster.runs.emplace_back());
        std::ranges::copy(summary.hostEvents, std::back_inserter(cluster.hostEvents));
    }
}

TimeRange datedWindowOf(const Cluster& cluster) {
    TimeRange all{Time::max(), Time::min()};
    for (const Cluster::Run& run : cluster.runs) {
        all = isWallClock(run.window.begin) ? all.unitedWith(run.window) : all;
    }
    for (const HostEvent& event : cluster.hostEvents) {
        all = isWallClock(event.range.begin) ? all.unitedWith(event.range) : all;
    }
    return all.begin <= all.end ? all : TimeRange();
}

/// A run that crosses an end of the window is reported on anew, for the part inside.
void narrowTo(TimeRange window, const ClusterRequest& request, Cluster& cluster,
              Progress& progress) {
    keepRuns(cluster, [&](const Cluster::Run& run) { return run.window.overlaps(window); });
    for (Cluster::Run& run : cluster.runs) {
        const TimeRange inside = run.window.clippedTo(window);
        if (run.logged != nullptr && inside != run.window) {
            RunSummary& part = cluster.summaries.emplace_back(
                summariseRun(openRunOf(*run.logged, request.settings, progress)->report(inside)));
            std::tie(part.paths, part.experiment) =
                std::tie(run.logged->paths, run.logged->experiment);
            describeLoggedRun(part, run);
        }
        run.window = inside;
    }
    std::erase_if(cluster.allocations, [&](const Cluster::Allocation& allocation) {
        return !allocation.range.overlaps(window);
    });
    for (Cluster::Allocation& allocation : cluster.allocations) {
        if (allocation.range.end > window.end) {
            allocation.failedByChance = false;
            allocation.blamed = {};
        }
        allocation.range = allocation.range.clippedTo(window);
    }
    std::erase_if(cluster.hostEvents,
                  [&](const HostEvent& event) { return !window.touches(event.range.begin); });
    std::erase_if(cluster.days, [&](const DayOfRun& day) { return day.day >= window.end; });
    cluster.window = window;
}

} // namespace

std::shared_ptr<const Cluster> readIfSeveralRuns(const ClusterRequest& request,
                                                 Progress& progress) {
    const auto cluster = readCluster(request, progress);
    const auto& runs = cluster->runs;
    if (runs.empty()) {
        return cluster->hostEvents.empty() ? nullptr : cluster;
    }
    // Traces and dumps have no attempts, and the scheduler's other jobs may be the run's own.
    const auto logged = std::ranges::count_if(
        runs, [](const Cluster::Run& run) { return run.logged != nullptr && run.attempts > 0; });
    const bool anyLogs = !cluster->summaries.empty();
    return (anyLogs ? logged : std::ssize(runs)) > 1 ? cluster : nullptr;
}

void refuseInputOf(const Cluster& cluster, const Path& target) {
    if (std::ranges::count(cluster.files, withoutLinks(target).string()) > 0 ||
        isCaseFileAt(target)) {
        throw Error(
            fmt::format("{} is an input or a case file; choose another name", target.string()));
    }
}

std::shared_ptr<const Run> openRunOf(const RunSummary& summary, UserSettings settings,
                                     Progress& progress) {
    if (!summary.experiment.empty()) {
        settings["experiment"] = summary.experiment;
    }
    return Run::open(std::vector<Path>(summary.paths.begin(), summary.paths.end()), settings,
                     progress);
}

std::shared_ptr<const Cluster> readCluster(const ClusterRequest& request, Progress& progress) {
    for (const Path& path : request.paths) {
        if (!stateOf(path).regular && !stateOf(path).folder) {
            throw Error(fmt::format("{} is no file or folder; check the path", path.string()));
        }
    }
    const auto cluster = std::make_shared<Cluster>();
    ClusterReader reader(request, progress);
    reader.readRuns(*cluster);
    addLoggedRuns(*cluster);
    reader.addSchedulers(*cluster);
    reader.addKernelLogs(*cluster);
    cluster->window = datedWindowOf(*cluster);
    if (!request.from.empty() || !request.to.empty()) {
        const TimeRange window =
            parseBounds(request.from, request.to, cluster->window, currentTime());
        if (window.empty()) {
            throw UsageError("--from and --to leave no time; put the earlier time first, and "
                             "choose one in which the runs have dates");
        }
        narrowTo(window, request, *cluster, progress);
    }
    for (const Cluster::Allocation& allocation : cluster->allocations) {
        if (Cluster::Run& run = cluster->runs[allocation.run];
            run.logged == nullptr && allocation.gpus > 0) {
            run.heldGpuHours = run.heldGpuHours.value_or(0) +
                               allocation.gpus * toSeconds(allocation.range.length()) / 3600;
        }
    }
    return cluster;
}

} // namespace badput
