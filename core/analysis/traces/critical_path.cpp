#include "core/analysis/traces/critical_path.h"

namespace badput {
namespace {

/// Enough to tell what a late rank was doing, and to name every cost that matters.
constexpr std::size_t mostWaitsExplained = 200;
constexpr std::size_t mostGroupsExplained = 32;
constexpr std::size_t mostCosts = 200;

/// An operator says more than its kernel, except that all collectives have the same one.
std::string_view nameOnPath(PathKind kind, const CallSite& site) {
    if (kind == PathKind::Input || kind == PathKind::Garbage) {
        return {};
    }
    // CUTLASS gives all its kernels a few names, and tells them apart by a template argument.
    const bool generic = site.name.find("cutlass::") != std::string_view::npos;
    const std::string_view kernel =
        generic ? shortKernelName(site.name) : bareKernelName(site.name);
    const std::string_view own = site.kind == SpanKind::Kernel ? kernel : site.name;
    return site.operatorName.empty() || isComm(site.activity) ? own : site.operatorName;
}

/// Of the profiles that ran a step at the same time, the one that finished it last.
std::vector<PathStep> lastFinishers(std::span<const Profile> profiles) {
    const bool anyGpu = !std::ranges::all_of(profiles, &Profile::hostOnly);
    std::vector<PathStep> all;
    for (std::size_t i = 0; i < profiles.size(); ++i) {
        if (profiles[i].hostOnly && anyGpu) {
            continue;
        }
        for (const TracedStep& step : profiles[i].steps) {
            all.push_back({step.number, i, step.range, {}});
        }
        if (profiles[i].steps.empty() && !profiles[i].range.empty()) {
            all.push_back({std::nullopt, i, profiles[i].range, {}});
        }
    }
    std::ranges::stable_sort(
        all, {}, [](const PathStep& step) { return std::pair(step.number, step.range.end); });
    std::vector<PathStep> last;
    for (const PathStep& step : all) {
        const bool same = !last.empty() && last.back().number == step.number &&
                          last.back().range.overlaps(step.range);
        (same ? last.back() : last.emplace_back()) = step;
    }
    std::ranges::stable_sort(last, {}, &PathStep::range);
    return last;
}

/// From when the first rank arrived until the late one did, on the late one.
std::vector<SpanPlace> longestWaits(const Collectives& collectives,
                                    std::span<const Profile> profiles, std::size_t group,
                                    Rank late) {
    std::vector<SpanPlace> waits;
    for (const CollectivePart& part : collectives.parts) {
        const Collective& collective = collectives.all[part.collective];
        if (collective.group == group && collective.last == late &&
            profiles[part.profile].rank == late) {
            waits.push_back({part.profile, {collective.range.begin, part.range.begin}});
        }
    }
    std::ranges::stable_sort(waits, std::greater(),
                             [](const SpanPlace& wait) { return wait.range.length(); });
    waits.resize(std::min(waits.size(), mostWaitsExplained));
    return waits;
}

/// The kind that took most, named after its largest part.
PathCost mainCostOf(const PathSums& sums) {
    const auto costs = sums.costs();
    PerEnum<PathKind, PathCost> byKind;
    for (const auto& [cost, longest] : costs) {
        PathCost& sum = byKind[cost.kind];
        sum = {cost.kind, sum.time == Duration() ? cost.name : sum.name, sum.time + cost.time};
    }
    return std::ranges::max(byKind.values, {}, &PathCost::time);
}

} // namespace

void PathSums::add(const PathPart& part) {
    auto& [time, longest] = bySite_[{part.kind, part.site}];
    time += part.place.range.length();
    longest = part.place.range.length() > longest.range.length() ? part.place : longest;
}

PathSums& PathSums::operator+=(const PathSums& later) {
    for (const auto& [key, sum] : later.bySite_) {
        auto& [time, longest] = bySite_[key];
        time += sum.first;
        longest = sum.second.range.length() > longest.range.length() ? sum.second : longest;
    }
    return *this;
}

std::vector<std::pair<PathCost, SpanPlace>> PathSums::costs() const {
    std::map<std::pair<PathKind, std::string_view>, std::pair<Duration, SpanPlace>> byName;
    for (const auto& [key, sum] : bySite_) {
        const auto [kind, site] = key;
        auto& [time, longest] = byName[{kind, site ? nameOnPath(kind, sites_[*site]) : ""}];
        time += sum.first;
        longest = sum.second.range.length() > longest.range.length() ? sum.second : longest;
    }
    std::vector<std::pair<PathCost, SpanPlace>> costs;
    costs.reserve(byName.size());
    for (const auto& [key, sum] : byName) {
        costs.emplace_back(PathCost{key.first, std::string(key.second), sum.first}, sum.second);
    }
    std::ranges::stable_sort(costs, std::greater(),
                             [](const auto& cost) { return cost.first.time; });
    return costs;
}

void addCriticalPaths(const StoredWork& work, const Collectives& collectives, TraceResults& results,
                      Progress& progress) {
    PathFinder finder(work, results.profiles, collectives);
    PathSums sums(work.sites());
    results.paths = lastFinishers(results.profiles);
    for (PathStep& step : results.paths) {
        for (const PathPart& part : finder.toEndOf({step.profile, step.range})) {
            step.time[part.kind] += part.place.range.length();
            sums.add(part);
        }
        progress.advance(0);
    }
    for (auto& [cost, longest] : sums.costs()) {
        results.pathCosts.insert(results.pathCosts.end(),
                                 results.pathCosts.size() < mostCosts ? 1 : 0, cost);
    }
    for (std::size_t index = 0; index < std::min(results.groups.size(), mostGroupsExplained);
         ++index) {
        if (CommGroup& group = results.groups[index]; group.lateRank) {
            PathSums whileLate(work.sites());
            for (const SpanPlace& wait :
                 longestWaits(collectives, results.profiles, index, *group.lateRank)) {
                for (const PathPart& part : finder.toStartAt(wait)) {
                    whileLate.add(part);
                }
            }
            group.lateWork = mainCostOf(whileLate);
        }
    }
}

} // namespace badput
