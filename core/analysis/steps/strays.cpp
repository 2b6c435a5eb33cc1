#include "core/analysis/steps/strays.h"

#include "core/analysis/statistics.h"
#include "core/model/units.h"

#include <fmt/format.h>

#include <set>

namespace badput {
namespace {

using std::chrono::days;

/// More than this are no stray records, but how the run was logged.
constexpr std::size_t mostStrays = 1000;

struct Anchor {
    TimeRange range;
    SourceLine where;
    bool isStep = false;
    bool alone = true; ///< It is one record of Badput's own, or of a step.
};

int recordsOf(const JobStep& step) {
    return step.ranks + (step.wholeJob ? 1 : 0);
}

Stray strayAt(SourceLine where, bool isStep, std::string_view why) {
    return {where, fmt::format("{}, so the record is left out; correct it if it belongs", why),
            isStep};
}

/// The jobs and phases, with the steps at each end.
std::vector<Anchor> anchorsOf(std::span<const JobStep> steps, const Facts& facts) {
    std::set<SourceId> logs;
    for (const ClockRecord& clock : facts.clocks) {
        logs.insert(clock.where.source);
    }
    std::vector<Anchor> anchors;
    for (std::size_t i = 0; i < steps.size();
         i = i == 7 ? std::max<std::size_t>(8, steps.size() - 8) : i + 1) {
        anchors.push_back({steps[i].range, steps[i].where, true, recordsOf(steps[i]) == 1});
    }
    for (const JobRecord& job : facts.jobs) {
        anchors.push_back(
            {{job.time, job.time}, job.where, false, !logs.contains(job.where.source)});
    }
    for (const PhaseRecord& phase : facts.phases) {
        anchors.push_back({phase.range, phase.where, false, !logs.contains(phase.where.source)});
    }
    std::ranges::sort(anchors, {}, [](const Anchor& a) { return std::pair(a.range, a.where); });
    return anchors;
}

/// `outward` runs from one end of the run inwards.
void findFarEnd(std::span<const Anchor> outward, std::size_t most, Duration body,
                std::vector<Stray>& strays) {
    bool onlySteps = true;
    for (std::size_t count = 1; count <= most && outward[count - 1].alone; ++count) {
        onlySteps = onlySteps && outward[count - 1].isStep;
        const Duration gap =
            std::chrono::abs(outward[count].range.begin - outward[count - 1].range.begin);
        const days ofJobs(count == 1 ? 30 : 365);
        if (gap > (onlySteps ? days(7) : ofJobs) && gap / 10 > body) {
            for (const Anchor& anchor : outward.first(count)) {
                strays.push_back(
                    strayAt(anchor.where, anchor.isStep,
                            fmt::format("its time, {}, is far from the rest of the run",
                                        formatTime(anchor.range.begin))));
            }
        }
    }
}

void findFarTimes(std::span<const JobStep> steps, const Facts& facts, std::vector<Stray>& strays) {
    const std::vector<Anchor> anchors = anchorsOf(steps, facts);
    if (anchors.size() < 4) {
        return;
    }
    const std::size_t most = std::min<std::size_t>(3, anchors.size() / 4);
    const Duration body =
        anchors[anchors.size() - 1 - most].range.begin - anchors[most].range.begin;
    findFarEnd(anchors, most, body, strays);
    findFarEnd(std::vector(anchors.rbegin(), anchors.rbegin() + 4), most, body, strays);
    for (const Anchor& anchor : anchors) {
        const Duration beyond = anchor.range.end - anchors.back().range.begin;
        if ((anchor.alone || anchor.isStep) && beyond > days(7) && beyond / 10 > body) {
            strays.push_back(strayAt(anchor.where, anchor.isStep,
                                     fmt::format("it lasts {}, far beyond the rest of the run",
                                                 formatDuration(anchor.range.length()))));
        }
    }
    for (const FaultRecord& fault : facts.faults) {
        if (const Duration after = fault.time - anchors[anchors.size() - 1 - most].range.end;
            after > days(365) && after / 10 > body && isWallClock(anchors[most].range.begin)) {
            strays.push_back(strayAt(fault.where, false,
                                     fmt::format("its time, {}, is far from the rest of the run",
                                                 formatTime(fault.time))));
        }
    }
}

/// The job went on with later steps while this one is said to have lasted.
bool outlastsLaterSteps(std::span<const JobStep> rest) {
    return rest.size() > 3 && rest[0].range.end > rest[3].range.end &&
           rest[3].number > rest[0].number &&
           rest[0].range.length() / 50 >
               std::max(rest[3].range.end - rest[1].range.begin, Duration(std::chrono::seconds(1)));
}

bool jumpsAway(std::span<const JobStep> steps, std::size_t i) {
    if (recordsOf(steps[i]) != 1 || i < 1 || steps.size() < 3) {
        return false;
    }
    const bool last = i + 1 == steps.size();
    const StepNumber before = steps[i - 1].number;
    const StepNumber stride = last ? before - steps[i - 2].number : steps[i + 1].number - before;
    const StepNumber jump = steps[i].number - before;
    return stride >= 0 &&
           (last ? jump - before : std::abs(jump)) / 1000 > std::max<StepNumber>(stride, 1);
}

/// One rank of many, out of turn, with a step that the others ran without it at another time.
void findLoneRanks(std::span<const JobStep> steps, std::vector<Stray>& strays) {
    std::multimap<StepNumber, const JobStep*> lone;
    int most = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        most = std::max(most, steps[i].ranks);
        const bool inTurn = i > 0 && steps[i].number > steps[i - 1].number &&
                            (i + 1 == steps.size() || steps[i + 1].number > steps[i].number);
        if (steps[i].ranks == 1 && !steps[i].wholeJob && !inTurn && lone.size() <= mostStrays) {
            lone.emplace(steps[i].number, &steps[i]);
        }
    }
    for (const JobStep& step :
         steps.first(most < 3 || lone.size() > mostStrays ? 0 : steps.size())) {
        if (const auto twin = step.ranks == most - 1 ? lone.find(step.number) : lone.end();
            twin != lone.end()) {
            strays.push_back(strayAt(twin->second->where, true,
                                     fmt::format("the other ranks ran step {} at {}, not at {}",
                                                 step.number, formatTime(step.range.begin),
                                                 formatTime(twin->second->range.begin))));
        }
    }
}

} // namespace

void StrayFinder::add(const Execution& execution) {
    if (const StepRecord& row = execution.rows.back(); row.rank) {
        Sightings& seen = highest_[*row.rank];
        seen = {seen.count + 1, {row.source, row.line}};
    }
}

std::vector<Stray> StrayFinder::find(std::span<const JobStep> steps, const Facts& facts) const {
    std::vector<Stray> strays;
    findLoneRanks(steps, strays);
    findFarTimes(steps, facts, strays);
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (outlastsLaterSteps(steps.subspan(i))) {
            strays.push_back(
                strayAt(steps[i].where, true,
                        fmt::format("it lasts {}, while the job went on with later steps",
                                    formatDuration(steps[i].range.length()))));
        } else if (jumpsAway(steps, i)) {
            strays.push_back(
                strayAt(steps[i].where, true,
                        fmt::format("step {} is far from those around it", steps[i].number)));
        }
    }
    const auto usual = std::ranges::max_element(
        highest_, {}, [](const auto& entry) { return entry.second.count; });
    for (const auto& [rank, seen] : highest_) {
        // A log of every rank has no holes, unlike one of a few chosen ranks.
        if (seen.count == 1 && usual->second.count >= 3 && usual->first > 0 &&
            rank > 2 * usual->first + 64 &&
            std::ranges::any_of(steps, [&](const JobStep& s) { return s.ranks > 1; }) &&
            std::ranges::none_of(steps,
                                 [&](const JobStep& s) { return s.ranks > usual->first + 2; })) {
            strays.push_back(strayAt(
                seen.last, true,
                fmt::format("rank {} is far above all others and reports only this step", rank)));
        }
    }
    std::ranges::stable_sort(strays, {}, &Stray::where);
    strays.erase(std::ranges::unique(strays, {}, &Stray::where).begin(), strays.end());
    return strays.size() > mostStrays ? std::vector<Stray>() : strays;
}

} // namespace badput
