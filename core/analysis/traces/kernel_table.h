#pragma once

#include "core/model/call_sites.h"

#include <map>
#include <span>

namespace badput {

/// The launches of one kernel on one GPU.
struct KernelLaunches {
    Activity activity = Activity::UnknownKernel;
    std::vector<Duration> lengths;
    TimeRange longest;
    double flops = 0;
    Duration timeWithFlops{};
};
using GpuKernels = std::map<std::string, KernelLaunches, std::less<>>;

GpuKernels kernelsOf(std::span<const WorkRecord> records, std::span<const CallSite> sites);
void addLaunches(const GpuKernels& later, GpuKernels& kernels);

/// Sums kernels by name over any number of GPUs, in bounded memory.
class KernelTable {
public:
    void add(std::size_t profile, const GpuKernels& kernels);
    /// `reports` add what Nsight Compute measured, and kernels that no trace holds.
    std::vector<KernelSummary> finish(std::span<const KernelRecord> reports);

private:
    struct Entry {
        KernelSummary summary;
        std::vector<Duration> sample;
        std::int64_t stride = 1;
        std::vector<Duration> rankMeans;
        double flops = 0;
        Duration timeWithFlops{};
    };

    std::map<std::string, Entry, std::less<>> entries_;
};

} // namespace badput
