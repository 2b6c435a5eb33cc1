#include "core/analysis/traces/work_sums.h"

#include "core/model/text.h"

#include <unordered_map>

namespace badput {
namespace {

/// Past this, further chunks are read again for each range.
constexpr std::size_t mostBytesKept = std::size_t{128} << 20U;

/// FLOPs and bytes shrink with the part that is cut off.
WorkRecord cutTo(WorkRecord record, TimeRange range) {
    const Time idleFrom = record.start - record.launchIdle;
    record.launchIdle = TimeRange{idleFrom, record.start}.clippedTo(range).length();
    record.hostIdle = TimeRange{idleFrom - record.hostIdle, idleFrom}.clippedTo(range).length();
    const TimeRange inside = record.range().clippedTo(range);
    if (inside != record.range()) {
        const double share = inside.empty() ? 0 : ratio(inside.length(), record.duration);
        for (Maybe<std::int64_t>* amount : {&record.flops, &record.bytes}) {
            *amount = *amount ? scaled(Duration(**amount), share).count() : *amount;
        }
        const Time idleUntil = record.activity == Activity::SyncIdle ? range.end : inside.end;
        record.exposed =
            std::min(record.exposed, inside.empty() ? Duration() : idleUntil - inside.begin);
        record.start = inside.begin;
        record.duration = inside.length();
    }
    return record;
}

Duration timeUnder(const PerEnum<Activity, bool>& activities, const WorkRecord& record,
                   Activity afterLaunch) {
    const auto part = [&](Activity activity, Duration time) {
        return activities[activity] ? time : Duration();
    };
    return part(record.activity, record.exposed) + part(Activity::HostIdle, record.hostIdle) +
           part(afterLaunch, record.launchIdle);
}

} // namespace

class IdleSums {
public:
    void add(const WorkRecord& record, Activity afterLaunch, const CallSite* site) {
        const Time idleFrom = record.start - record.launchIdle;
        count({Activity::HostIdle,
               nullptr,
               record.hostIdle,
               {},
               1,
               {record.profile, {idleFrom - record.hostIdle, idleFrom}}});
        count({afterLaunch,
               nullptr,
               record.launchIdle,
               {},
               1,
               {record.profile, {idleFrom, record.start}}});
        if (site != nullptr && isIdle(record.activity)) {
            count({record.activity,
                   site,
                   record.exposed,
                   record.duration,
                   1,
                   {record.profile, record.range()}});
        }
    }

    IdleSums& operator+=(const IdleSums& later) {
        for (const auto& entry : later.sums_) {
            count(entry.second);
        }
        return *this;
    }

    std::vector<IdleCause> finish() const {
        std::vector<IdleCause> causes;
        causes.reserve(sums_.size());
        for (const auto& entry : sums_) {
            causes.push_back(entry.second);
        }
        std::ranges::stable_sort(causes, std::greater(), &IdleCause::idle);
        return causes;
    }

private:
    void count(const IdleCause& one) {
        if (one.idle + one.blocked == Duration()) {
            return;
        }
        const CallSite& site = one.site != nullptr ? *one.site : none;
        const auto [entry, added] =
            sums_.try_emplace({one.activity, site.operatorName, innermostOf(site.frames)}, one);
        if (IdleCause& sum = entry->second; !added) {
            sum.idle += one.idle;
            sum.blocked += one.blocked;
            sum.count += one.count;
            sum.longest =
                one.longest.range.length() > sum.longest.range.length() ? one.longest : sum.longest;
        }
    }

    static constexpr CallSite none{};
    std::map<std::tuple<Activity, std::string_view, std::string_view>, IdleCause> sums_;
};

struct ChunkSums {
    /// Of all the chunk's records and the idle time before them, or none if they are another GPU's.
    std::optional<TimeRange> extent;
    Time lastWorkStart = Time::min();
    std::unordered_map<std::uint32_t, WorkTotals> bySite;
    IdleSums idle;
    GpuSums gpu;

    bool liesInside(TimeRange range) const {
        return !extent || (range.contains(extent->begin) && range.contains(extent->end));
    }

    std::size_t bytes() const {
        std::size_t size = bySite.size() * 2 * sizeof(WorkTotals);
        for (const auto& [name, launches] : gpu.kernels) {
            size += name.size() + sizeof launches + launches.lengths.capacity() * sizeof(Duration);
        }
        return size;
    }
};

/// Sums chunks for one query and one set of activities.
class WorkSummer::Chunks {
public:
    Chunks(const StoredWork& work, WorkFilter filter) : work_(&work), filter_(std::move(filter)) {
        wanted_.reserve(work.sites().size());
        for (const CallSite& site : work.sites()) {
            wanted_.push_back(filter_.matches({site.name, site.operatorName, site.forward,
                                               site.modules, site.ranges, site.frames}));
        }
    }

    bool serves(const WorkFilter& filter) const {
        const auto flagsOf = [](const WorkFilter& of) {
            return of.activities ? std::optional(of.activities->values) : std::nullopt;
        };
        return filter.query == filter_.query && flagsOf(filter) == flagsOf(filter_);
    }

    /// `before` holds the GPU's earlier chunks in the range.
    std::shared_ptr<const ChunkSums> sumsOf(std::size_t profile, const ChunkInfo& chunk,
                                            TimeRange range, const BusyTimes& before) {
        const std::pair key(profile, chunk.id);
        if (const auto kept = kept_.find(key);
            kept != kept_.end() && kept->second->liesInside(range)) {
            return kept->second;
        }
        auto sums = std::make_shared<const ChunkSums>(read(profile, chunk, range, before));
        if (sums->liesInside(range) && bytesKept_ < mostBytesKept) {
            bytesKept_ += sums->bytes();
            kept_.emplace(key, sums);
        }
        return sums;
    }

private:
    ChunkSums read(std::size_t profile, const ChunkInfo& chunk, TimeRange range,
                   const BusyTimes& before) {
        records_.clear();
        work_->read(profile, chunk, records_);
        ChunkSums sums;
        std::size_t counted = 0;
        for (const WorkRecord& whole : records_) {
            const TimeRange extent{whole.start - whole.launchIdle - whole.hostIdle, whole.end()};
            sums.extent = extent.unitedWith(sums.extent.value_or(extent));
            sums.lastWorkStart = isIdle(whole.activity) ? sums.lastWorkStart : whole.start;
            if (extent.end >= range.begin && extent.begin < range.end) {
                const WorkRecord record = cutTo(whole, range);
                const bool inside = wanted_[record.site] &&
                                    (whole.range().overlaps(range) || range.contains(whole.start));
                add(record,
                    idleAfterLaunch(static_cast<bool>(whole.queued), whole.activity,
                                    whole.launchIdle),
                    inside, sums);
                records_[counted] = record;
                counted += inside ? 1 : 0;
            }
        }
        records_.resize(counted);
        sums.gpu = {before.following(), kernelsOf(records_, work_->sites())};
        sums.gpu.busy.add(records_, work_->profiles()[profile].hostOnly);
        return sums;
    }

    void add(const WorkRecord& record, Activity afterLaunch, bool inside, ChunkSums& sums) const {
        sums.idle.add(record, afterLaunch, inside ? &work_->sites()[record.site] : nullptr);
        const Duration weight = filter_.activities
                                    ? timeUnder(*filter_.activities, record, afterLaunch)
                                    : record.duration;
        if (filter_.activities ? wanted_[record.site] && weight > Duration()
                               : inside && !isIdle(record.activity)) {
            sums.bySite[record.site].add(record, weight);
        }
    }

    const StoredWork* work_;
    WorkFilter filter_;
    std::vector<bool> wanted_; ///< For each site.
    std::vector<WorkRecord> records_;
    std::map<std::pair<std::size_t, std::int64_t>, std::shared_ptr<const ChunkSums>> kept_;
    std::size_t bytesKept_ = 0;
};

bool WorkFilter::matches(std::initializer_list<std::string_view> names) const {
    const std::string wanted = lowercase(trimmed(query));
    return wanted.empty() || std::ranges::any_of(names, [&](std::string_view name) {
               return lowercase(name).find(wanted) != std::string::npos;
           });
}

WorkSummer::WorkSummer(const StoredWork& work) : work_(&work) {}

WorkSummer::~WorkSummer() = default;

WorkSums WorkSummer::sum(const WorkFilter& filter, Progress& progress, const Visit& visit) const {
    const std::scoped_lock lock(mutex_);
    if (!chunks_ || !chunks_->serves(filter)) {
        chunks_ = std::make_unique<Chunks>(*work_, filter);
    }
    const bool anyGpu = !std::ranges::all_of(work_->profiles(), &Profile::hostOnly);
    WorkSums sums{std::vector<WorkTotals>(work_->sites().size()), {}, {}};
    IdleSums idle;
    for (std::size_t index = 0; index < work_->profiles().size(); ++index) {
        const Profile& profile = work_->profiles()[index];
        const TimeRange range = filter.rangeOf(profile);
        if ((profile.hostOnly && anyGpu) || !range.overlaps(profile.extent)) {
            continue;
        }
        sums.traced += range.clippedTo(profile.range.unitedWith(profile.covered())).length();
        GpuSums gpu;
        for (const ChunkInfo& chunk : work_->chunksOf(index)) {
            if (chunk.range.end + profile.clockOffset < range.begin) {
                continue;
            }
            const auto part = chunks_->sumsOf(index, chunk, range, gpu.busy);
            for (const auto& [site, totals] : part->bySite) {
                sums.bySite[site] += totals;
            }
            idle += part->idle;
            gpu.busy += part->gpu.busy;
            addLaunches(part->gpu.kernels, gpu.kernels);
            progress.advance(0);
            // The first work after the range is still needed, for the idle time before it.
            if (part->lastWorkStart > range.end) {
                break;
            }
        }
        if (visit) {
            visit(index, gpu);
        }
    }
    sums.idle = idle.finish();
    return sums;
}

} // namespace badput
