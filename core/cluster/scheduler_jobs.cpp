#include "core/cluster/scheduler_jobs.h"

#include "core/import/logs/sacct.h"
#include "core/import/logs/sacct_json.h"
#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/io/timestamp.h"
#include "core/model/limits.h"
#include "core/model/secrets.h"
#include "core/model/zone.h"

#include <fmt/format.h>
#include <unordered_map>

namespace badput {
namespace {

Zone zoneOfFile(const Path& file, std::string zone, Progress& progress) {
    static const RE2 noted(R"re("zone"\s*:\s*"([^"]+)")re");
    if (const Path beside = file.parent_path() / "zone.jsonl";
        zone.empty() && stateOf(beside).regular) {
        contains(Input(beside, progress).head(), noted, &zone);
    }
    return Zone::parse(zone).value_or(Zone());
}

std::string_view causeOfState(std::string_view state, Status status) {
    if (state.starts_with("NODE_FAIL") || state.starts_with("BOOT_FAIL")) {
        return "Node failure";
    }
    if (state.starts_with("OUT_OF_ME")) {
        return "Host out of memory";
    }
    switch (status) {
    case Status::Failed: return "Failed, for a reason that sacct does not give";
    case Status::Timeout: return "Time limit";
    case Status::Cancelled: return "Cancelled";
    case Status::Preempted: return "Preempted";
    default: return {};
    }
}

class JobAdder {
public:
    explicit JobAdder(Cluster& cluster)
        : cluster_(&cluster), firstOwn_(cluster.allocations.size()) {
        for (std::size_t i = 0; i < firstOwn_; ++i) {
            logged_.emplace(cluster.allocations[i].jobId, i);
        }
    }

    void add(const SacctRow& row, const Zone& zone) {
        const std::string_view raw = row.cell("jobidraw");
        const std::string_view written = raw.empty() ? row.cell("jobid") : raw;
        const auto jobOf = [](std::string_view text) { return text.substr(0, text.find('.')); };
        const std::string_view id = jobOf(written);
        // Steps follow their job. Where its row is missing, the first step speaks for it; that is
        // also what an id looks like once pandas has saved it as 501.0.
        if (id.empty() || (id != written && id == jobOf(lastId_) && written != lastId_)) {
            return;
        }
        lastId_ = written;
        if (!row.start) {
            return;
        }
        const auto inUtc = [&](Timestamp stamp) {
            return stamp.zoneless ? zone.toUtc(stamp.time) : stamp.time;
        };
        const Time start = inUtc(*row.start);
        const Time end = row.end ? inUtc(*row.end) : limits::latestTime;
        latest_ = std::max({latest_, start, row.end ? end : start});
        if (end >= start) {
            addJob(row.cell, id, {start, end});
        }
    }

    /// A job that is still running has held its GPUs until the last time in the files.
    void finish() {
        const auto own = cluster_->allocations.begin() + static_cast<std::ptrdiff_t>(firstOwn_);
        for (auto allocation = own; allocation != cluster_->allocations.end(); ++allocation) {
            allocation->range.end = std::min(allocation->range.end, latest_);
            Cluster::Run& run = cluster_->runs[allocation->run];
            run.window.end = std::min(run.window.end, latest_);
        }
    }

    bool anyHasGpus() const { return anyGpus_; }

private:
    std::string_view keep(std::string_view text) {
        char* const copy = static_cast<char*>(cluster_->ownTexts.allocate(text.size() + 1, 1));
        return {copy, text.copy(copy, text.size())};
    }

    void addJob(const SacctCell& cell, std::string_view id, TimeRange held) {
        TextPool& texts = cluster_->texts;
        const auto describe = [&](Cluster::Run& run) {
            run.user = texts.intern(cell("user"));
            run.account = texts.intern(cell("account"));
            run.jobName = texts.intern(withoutSecrets(std::string(cell("jobname"))));
        };
        const std::string_view hosts = keep(cell("nodelist"));
        const std::string_view failedNode = texts.intern(cell("failednode"));
        if (auto [entry, end] = logged_.equal_range(id); entry != end) {
            for (; entry != end; ++entry) {
                Cluster::Allocation& allocation = cluster_->allocations[entry->second];
                describe(cluster_->runs[allocation.run]);
                if (allocation.range.overlaps(held)) {
                    allocation.hosts = allocation.hosts.empty() ? hosts : allocation.hosts;
                    allocation.blamed = allocation.blamed.empty() && allocation.failedByChance
                                            ? failedNode
                                            : allocation.blamed;
                }
            }
            return;
        }
        id = keep(id);
        const auto [known, added] = runOfJob_.try_emplace(id, cluster_->runs.size());
        Cluster::Run& run = added ? cluster_->runs.emplace_back() : cluster_->runs[known->second];
        // Two files may list one job.
        if (!added &&
            (run.window.contains(held.begin) || (held.empty() && run.status != Status::Unknown))) {
            return;
        }
        const std::string_view state = cell("state");
        const Status status =
            held.end == limits::latestTime ? Status::Unknown : statusOfState(state);
        const int gpus = asRank(numberAfter(cell("alloctres"), "gres/gpu=")).value_or(0);
        anyGpus_ = anyGpus_ || gpus > 0;
        cluster_->allocations.push_back(
            {{held, status, status == Status::Failed && !state.starts_with("OUT_OF_ME"), gpus, id,
              hosts, failedNode},
             known->second});
        // A single host that fails needs no naming.
        if (state.starts_with("NODE_FAIL") && failedNode.empty() &&
            hosts.find_first_of(",[") == std::string_view::npos) {
            cluster_->allocations.back().blamed = hosts;
        }
        describe(run);
        run.name = id;
        run.status = added || held.end >= run.window.end ? status : run.status;
        run.window = added ? held : run.window.unitedWith(held);
        run.gpus = std::max(run.gpus, gpus);
        run.attempts += state.starts_with("RESIZ") ? 0 : 1;
        run.cause = status == Status::Completed ? run.cause : causeOfState(state, status);
    }

    Cluster* cluster_;
    std::size_t firstOwn_;
    std::unordered_multimap<std::string_view, std::size_t> logged_; ///< Allocations by their job.
    std::pmr::monotonic_buffer_resource indexMemory_;
    std::pmr::unordered_map<std::string_view, std::size_t> runOfJob_{&indexMemory_};
    std::string lastId_;
    Time latest_;
    bool anyGpus_ = false;
};

} // namespace

void addSchedulerJobs(std::span<const Path> files, const std::string& zone, Cluster& cluster,
                      Progress& progress) {
    JobAdder jobs(cluster);
    for (const Path& file : files) {
        try {
            const Zone itsZone = zoneOfFile(file, zone, progress);
            progress.begin("Reading the scheduler's jobs", stateOf(file).size);
            Input input(file, progress);
            (sacctFormat.recognises(input.head()) ? forEachSacctRow : forEachSacctJsonRow)(
                input, [&](const SacctRow& row) { jobs.add(row, itsZone); },
                [&](std::string why, std::int64_t line) {
                    if (cluster.problems.size() < limits::problemsPerSource) {
                        cluster.problems.push_back(
                            {formatPlace(file.string(), line), std::move(why)});
                    }
                });
        } catch (const Error& error) {
            cluster.unreadable.push_back({file.string(), error.what()});
        }
    }
    jobs.finish();
    if (jobs.anyHasGpus()) {
        keepRuns(cluster,
                 [](const Cluster::Run& run) { return run.logged != nullptr || run.gpus > 0; });
    }
}

} // namespace badput
