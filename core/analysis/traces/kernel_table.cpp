#include "core/analysis/traces/kernel_table.h"

#include "core/analysis/statistics.h"
#include "core/analysis/traces/span_classes.h"

#include <numeric>

namespace badput {
namespace {

constexpr std::size_t mostSampled = std::size_t{1} << 15U;

/// Nsight Compute spells signatures its own way, so the bare name serves where the whole one fails.
void addMeasurements(std::span<const KernelRecord> reports, KernelSummary& kernel) {
    const bool exact = std::ranges::any_of(
        reports, [&](const KernelRecord& r) { return !r.total && r.name == kernel.name; });
    const std::string_view bare = bareKernelName(kernel.name);
    const auto meanOf = [&](std::optional<Share> KernelRecord::* member) {
        double sum = 0;
        int count = 0;
        for (const KernelRecord& report : reports) {
            if (report.*member &&
                (exact ? report.name == kernel.name : bareKernelName(report.name) == bare)) {
                sum += *(report.*member);
                ++count;
            }
        }
        return count > 0 ? std::optional(sum / count) : std::nullopt;
    };
    kernel.occupancy = meanOf(&KernelRecord::occupancy);
    kernel.computeThroughput = meanOf(&KernelRecord::computeThroughput);
    kernel.memoryThroughput = meanOf(&KernelRecord::memoryThroughput);
}

} // namespace

GpuKernels kernelsOf(std::span<const WorkRecord> records, std::span<const CallSite> sites) {
    GpuKernels kernels;
    std::vector<KernelLaunches*> bySite(sites.size());
    for (const WorkRecord& record : records) {
        if (record.kind != SpanKind::Kernel) {
            continue;
        }
        KernelLaunches*& launches = bySite[record.site];
        launches = launches != nullptr ? launches : &kernels[std::string(sites[record.site].name)];
        if (launches->lengths.empty() || record.duration > launches->longest.length()) {
            launches->longest = record.range();
            launches->activity = isComm(record.activity) ? Activity::OtherComm : record.activity;
        }
        launches->lengths.push_back(record.duration);
        if (record.flops) {
            launches->flops += static_cast<double>(*record.flops);
            launches->timeWithFlops += record.duration;
        }
    }
    return kernels;
}

void addLaunches(const GpuKernels& later, GpuKernels& kernels) {
    for (const auto& [name, added] : later) {
        KernelLaunches& launches = kernels[name];
        if (launches.lengths.empty() || added.longest.length() > launches.longest.length()) {
            launches.longest = added.longest;
            launches.activity = added.activity;
        }
        launches.lengths.insert(launches.lengths.end(), added.lengths.begin(), added.lengths.end());
        launches.flops += added.flops;
        launches.timeWithFlops += added.timeWithFlops;
    }
}

void KernelTable::add(std::size_t profile, const GpuKernels& kernels) {
    for (const auto& [name, launches] : kernels) {
        Entry& entry = entries_[name];
        KernelSummary& summary = entry.summary;
        if (launches.longest.length() > summary.longest) {
            summary.activity = launches.activity;
            summary.longest = launches.longest.length();
            summary.longestAt = launches.longest.begin;
            summary.profile = profile;
        }
        const std::int64_t first = summary.count;
        summary.count += std::ssize(launches.lengths);
        const auto sampledFrom = [&](std::int64_t launch) {
            return (launch + entry.stride - 1) / entry.stride * entry.stride;
        };
        for (auto launch = sampledFrom(first); launch < summary.count;
             launch = sampledFrom(launch + 1)) {
            entry.sample.push_back(launches.lengths[static_cast<std::size_t>(launch - first)]);
            if (entry.sample.size() == mostSampled) {
                std::erase_if(entry.sample,
                              [index = 0](Duration) mutable { return index++ % 2 == 1; });
                entry.stride = 2 * entry.stride + 1; // Odd, so that it does not lock onto a layer.
            }
        }
        const Duration total = std::reduce(launches.lengths.begin(), launches.lengths.end());
        summary.total += total;
        entry.rankMeans.push_back(total / std::ssize(launches.lengths));
        entry.flops += launches.flops;
        entry.timeWithFlops += launches.timeWithFlops;
    }
}

std::vector<KernelSummary> KernelTable::finish(std::span<const KernelRecord> reports) {
    std::vector<KernelSummary> kernels;
    for (auto& [name, entry] : entries_) {
        KernelSummary& kernel = kernels.emplace_back(std::move(entry.summary));
        kernel.name = name;
        kernel.sampled = entry.stride > 1;
        kernel.p95 = quantileInPlace(entry.sample, 0.95);
        kernel.median = median(std::move(entry.sample));
        if (const auto [low, high] = std::ranges::minmax(entry.rankMeans);
            entry.rankMeans.size() > 1 && low > Duration()) {
            kernel.rankSpread = ratio(high, low) - 1;
        }
        if (entry.timeWithFlops > Duration()) {
            kernel.flopsPerSecond = entry.flops / toSeconds(entry.timeWithFlops);
        }
    }
    for (const KernelRecord& report : reports) {
        if (report.total && entries_.try_emplace(report.name).second) {
            KernelSummary& kernel = kernels.emplace_back();
            kernel.name = report.name;
            kernel.activity = classOfKernel(report.name, {});
            kernel.count = report.count.value_or(0);
            kernel.total = *report.total;
            kernel.median = report.median;
            kernel.longest = report.longest;
        }
    }
    for (KernelSummary& kernel : kernels) {
        addMeasurements(reports, kernel);
    }
    std::ranges::stable_sort(kernels, std::greater(), &KernelSummary::total);
    return kernels;
}

} // namespace badput
