#include "core/analysis/traces/work_log.h"

namespace badput {
namespace {

/// With shapes that change in every step, each launch would be a site of its own.
constexpr std::size_t mostSitesWithShapes = 200'000;

std::vector<ChunkInfo> chunksAsWritten(const CaseFile& file, ChunkKind kind) {
    std::vector<ChunkInfo> chunks = file.chunks(kind);
    std::ranges::sort(chunks, {}, &ChunkInfo::id);
    return chunks;
}

} // namespace

std::uint32_t CallSites::add(CallSite site) {
    site.shapes = sites_.size() < mostSitesWithShapes ? site.shapes : "";
    for (std::string_view* text : {&site.operatorName, &site.shapes, &site.forward, &site.modules,
                                   &site.ranges, &site.frames, &site.name}) {
        *text = texts_.intern(*text);
    }
    const auto [known, added] = ids_.try_emplace(
        {keyOfContext(site), site.name.data(), site.kind, site.activity}, sites_.size());
    if (added) {
        sites_.push_back(site);
    }
    return known->second;
}

void WorkLog::addWork(const Trace& trace, const ProcessWork& process,
                      std::span<const GpuWork> work) {
    const bool hostOnly = process.devices.contains({});
    PerEnum<Activity, std::unordered_map<std::uint64_t, std::uint32_t>> known;
    records.reserve(work.size() + process.syncs.size());
    for (const GpuWork& item : work) {
        const SpanLabel& label = trace.labelOf(*item.span);
        const auto [site, added] =
            known[item.activity].try_emplace(std::uint64_t{item.context} << 32U | item.span->label);
        if (added) {
            site->second = sites.add({process.contexts.all[item.context], label.kind, item.activity,
                                      label.signature(), label.source});
        }
        records.push_back({.start = item.range.begin,
                           .duration = item.range.length(),
                           .queued = item.launched && !hostOnly ? item.range.begin - *item.launched
                                                                : Maybe<Duration>(),
                           .flops = item.flops,
                           .bytes = item.bytes,
                           .site = site->second,
                           .lane = item.lane,
                           .kind = label.kind,
                           .activity = item.activity,
                           .opensCall = item.opensCall});
    }
}

void WorkLog::addWaits(const Trace& trace, const ProcessWork& process,
                       std::span<const HostWait> waits) {
    const auto workCount = std::ssize(records);
    for (const HostWait& wait : waits) {
        const SpanLabel& label = trace.labelOf(*wait.span);
        records.push_back({.start = wait.range.begin,
                           .duration = wait.range.length(),
                           .exposed = wait.caused,
                           .site = sites.add({process.contexts.all[wait.context], SpanKind::Call,
                                              wait.activity, label.name, label.source}),
                           .kind = SpanKind::Call,
                           .activity = wait.activity});
    }
    const auto firstWait = records.begin() + workCount;
    std::ranges::stable_sort(firstWait, records.end(), {}, &WorkRecord::start);
    std::ranges::inplace_merge(records, firstWait, {}, &WorkRecord::start);
}

StoredWork::StoredWork(const CaseFile& file, std::span<const Profile> profiles)
    : file_(&file), profiles_(profiles) {
    for (const ChunkInfo& chunk : chunksAsWritten(file, ChunkKind::CallSites)) {
        RowBatch<CallSite> batch = file.rows<CallSite>(chunk);
        sites_.insert(sites_.end(), batch.rows.begin(), batch.rows.end());
        texts_.push_back(std::move(batch.texts));
    }
    for (const ChunkInfo& chunk : chunksAsWritten(file, ChunkKind::Work)) {
        chunks_[chunk.sources.at(0)].push_back(chunk);
    }
}

std::span<const ChunkInfo> StoredWork::chunksOf(std::size_t profile) const {
    const auto found = chunks_.find(profiles_[profile].gpu.source);
    return found == chunks_.end() ? std::span<const ChunkInfo>() : found->second;
}

void StoredWork::read(std::size_t profile, const ChunkInfo& chunk,
                      std::vector<WorkRecord>& records) const {
    const Duration offset = profiles_[profile].clockOffset;
    file_->forEachBatch<WorkRecord>(chunk, [&](std::span<const WorkRecord> rows) {
        for (const WorkRecord& row : rows) {
            if (row.site >= sites_.size() ||
                std::chrono::abs(row.queued.valueOr({})) > limits::widestSpan) {
                refuseDamagedChunk();
            }
            if (row.profile == profile) {
                records.emplace_back(row).start += offset;
            }
        }
    });
}

std::vector<WorkRecord> StoredWork::recordsOf(std::size_t profile) const {
    std::vector<WorkRecord> records;
    for (const ChunkInfo& chunk : chunksOf(profile)) {
        read(profile, chunk, records);
    }
    return records;
}

} // namespace badput
