#include "core/analysis/decisions/trace_comparison.h"

#include "core/analysis/traces/work_sums.h"

namespace badput {
namespace {

using WorkChanges = std::map<std::string, WorkChange, std::less<>>;

bool hasGpuWork(const Report& report) {
    return !std::ranges::all_of(report.traces->profiles, &Profile::hostOnly);
}

bool hasSteps(const Report& report) {
    return std::ranges::all_of(report.traces->profiles,
                               [](const Profile& p) { return p.hostOnly || !p.steps.empty(); });
}

struct SideSums {
    double launches = 0;
    TracedCommunication communication;
};

class TraceComparer {
public:
    explicit TraceComparer(bool perStep) : perStep_(perStep) {}

    SideSums add(const Report& report, double WorkChange::* count, Duration WorkChange::* time) {
        const StoredWork work(*report.file, report.traces->profiles);
        double units = 0;
        Profile all;
        Progress progress;
        const WorkSums sums =
            WorkSummer(work).sum({}, progress, [&](std::size_t index, const GpuSums& gpu) {
                units += perStep_ ? static_cast<double>(work.profiles()[index].steps.size()) : 1;
                Profile one;
                gpu.busy.writeTo(one);
                all.commTime += one.commTime;
                all.exposedCommTime += one.exposedCommTime;
            });
        SideSums side{0, {0, all.overlap()}};
        for (std::size_t i = 0; i < sums.bySite.size(); ++i) {
            const CallSite& site = work.sites()[i];
            const WorkTotals& totals = sums.bySite[i];
            const auto addTo = [&](WorkChanges& changes, std::string_view name,
                                   std::int64_t times) {
                if (totals.count > 0 && !name.empty()) {
                    WorkChange& change = changes[std::string(name)];
                    change.*count += static_cast<double>(times) / units;
                    change.*time += scaled(totals.time, 1 / units);
                }
            };
            const double launches = site.kind == SpanKind::Kernel && totals.count > 0
                                        ? static_cast<double>(totals.count) / units
                                        : 0;
            side.launches += launches;
            side.communication.collectives += isComm(site.activity) ? launches : 0;
            addTo(kernels, site.kind == SpanKind::Kernel ? shortKernelName(site.name) : "",
                  totals.count);
            addTo(operators, site.operatorName, totals.calls);
            addTo(modules, classOfModule(innermostOf(site.modules)), totals.count);
        }
        return side;
    }

    WorkChanges kernels;
    WorkChanges operators;
    WorkChanges modules;

private:
    bool perStep_;
};

/// If only one trace recorded such names, all of them would seem to have come or gone.
std::vector<WorkChange> largestFirst(const WorkChanges& byName) {
    std::vector<WorkChange> changes;
    for (const auto& [name, change] : byName) {
        changes.emplace_back(change).name = name;
    }
    const auto anyHas = [&](Duration WorkChange::* time) {
        return std::ranges::any_of(
            changes, [&](const WorkChange& change) { return change.*time > Duration(); });
    };
    const bool onBothSides = anyHas(&WorkChange::before) && anyHas(&WorkChange::after);
    std::erase_if(changes, [&](const WorkChange& change) {
        return !onBothSides || change.before == change.after;
    });
    std::ranges::stable_sort(changes, std::greater(), [](const WorkChange& c) {
        return std::chrono::abs(c.after - c.before);
    });
    return changes;
}

} // namespace

std::optional<TraceComparison> compareTraces(const Report& before, const Report& after) {
    if (before.traces == after.traces || !hasGpuWork(before) || !hasGpuWork(after)) {
        return std::nullopt;
    }
    const bool perStep = hasSteps(before) && hasSteps(after);
    TraceComparer comparer(perStep);
    const SideSums first = comparer.add(before, &WorkChange::countBefore, &WorkChange::before);
    const SideSums second = comparer.add(after, &WorkChange::countAfter, &WorkChange::after);
    return TraceComparison{perStep,
                           largestFirst(comparer.kernels),
                           largestFirst(comparer.operators),
                           largestFirst(comparer.modules),
                           first.launches,
                           second.launches,
                           first.communication,
                           second.communication};
}

} // namespace badput
