#include "core/analysis/assembly/undated_launches.h"

#include "core/analysis/assembly/source_names.h"

#include <map>
#include <ranges>
#include <set>

namespace badput {
namespace {

using namespace std::chrono_literals;

/// What an attempt of unknown length takes up, and the distance to the next. It only orders them.
constexpr Duration tokenLength = 100us;
/// A run has few undated launches unless they are its ranks', and those are found by name.
constexpr std::size_t mostCompared = 2000;

/// Loading data and compiling can take hours, but a later file is more likely another launch's.
constexpr Duration longestStartup = 3h;

bool isDated(const Launch& launch) {
    return launch.record.begin && isWallClock(*launch.record.begin);
}

void moveLaunch(Launch& launch, Duration distance) {
    LaunchRecord& record = launch.record;
    record.begin = record.begin.value_or(Time()) + distance;
    record.end = std::max(record.end.value_or(Time()) + distance, *record.begin + tokenLength);
    if (record.lastProgress) {
        *record.lastProgress += distance;
    }
    record.stepsPlaced = {record.stepsPlaced.begin + distance, record.stepsPlaced.end + distance};
    for (PhaseRecord& phase : launch.facts.phases) {
        phase.range = {phase.range.begin + distance, phase.range.end + distance};
    }
    for (FaultRecord& fault : launch.facts.faults) {
        fault.time = fault.estimated ? undated : fault.time + distance;
    }
    launch.moved = true;
}

StepNumber sharedSteps(const LaunchRecord& a, const LaunchRecord& b) {
    return std::min(a.lastStep, b.lastStep) - std::max(a.firstStep, b.firstStep);
}

/// A log that shows nothing but its timestamps still dates the other half of a pair such as
/// train.out and train.err.
void heedDatedHalves(std::vector<Launch>& launches, std::span<const Source> sources) {
    const auto stemOf = [&](const Launch& launch) {
        const std::size_t index = indexOf(launch.record.where.source);
        return index < sources.size() ? std::string(stemOfSource(sources[index])) : "";
    };
    std::set<std::string> undatedStems;
    for (const Launch& launch : launches) {
        if (launch.record.kind < LaunchKind::Allocation && !isDated(launch)) {
            undatedStems.insert(stemOf(launch));
        }
    }
    for (Launch& launch : launches) {
        if (launch.record.kind == LaunchKind::Silent && isDated(launch) &&
            undatedStems.contains(stemOf(launch))) {
            launch.record.kind = LaunchKind::Errors;
        }
    }
}

class UndatedPlacer {
public:
    UndatedPlacer(std::vector<Launch>& launches, std::span<const Source> sources)
        : sources_(sources) {
        for (Launch& launch : launches) {
            if (launch.record.kind < LaunchKind::Dump &&
                indexOf(launch.record.where.source) < sources.size()) {
                (isDated(launch) ? leaders_ : undated_).push_back(&launch);
                ofSource_[launch.record.where.source].push_back(&launch);
            }
        }
    }

    void place() {
        for (Launch* launch : leaders_) {
            if (const Launch* metrics = findLaterMetrics(*launch)) {
                delaySteps(*launch, *metrics);
            }
        }

        // Those that tell most lead, and the others are laid beside them.
        std::ranges::stable_sort(undated_, std::greater(), [](const Launch* launch) {
            return std::tuple(launch->record.steps > 0, launch->record.console,
                              launch->record.hasTimedSteps());
        });
        std::vector<std::pair<Launch*, const Launch*>> followers;
        bool anyLeads = false;
        for (Launch* launch : undated_) {
            if (const Launch* leader = findLeader(*launch)) {
                followers.emplace_back(launch, leader);
            } else if (isAttempt(*launch)) {
                launch->gapUnknown = anyLeads = true;
                leaders_.push_back(launch);
            }
        }
        if (anyLeads) {
            chain();
        }
        for (const auto& [launch, leader] : followers) {
            layBeside(*launch, *leader);
        }
    }

private:
    const Source& sourceOf(const Launch& launch) const {
        return sources_[indexOf(launch.record.where.source)];
    }

    std::size_t placeFromEnd(const Launch& launch) const {
        const auto& all = ofSource_.at(launch.record.where.source);
        return static_cast<std::size_t>(all.end() - std::ranges::find(all, &launch));
    }

    /// A console whose only timestamps are from its start-up says only that its steps came later. A
    /// file of metrics that has the same steps soon afterwards says when.
    const Launch* findLaterMetrics(const Launch& launch) const {
        const LaunchRecord& own = launch.record;
        if (!own.console || own.steps == 0 || own.timing == StepTiming::Timestamps) {
            return nullptr;
        }
        const auto& ofFile = ofSource_.at(own.where.source);
        const auto next = std::next(std::ranges::find(ofFile, &launch));
        Time limit = *own.end + longestStartup;
        limit = next != ofFile.end() && isDated(**next) ? std::min(limit, *(*next)->record.begin)
                                                        : limit;
        const Launch* first = nullptr;
        for (const Launch* other : leaders_ | std::views::take(mostCompared)) {
            const LaunchRecord& theirs = other->record;
            const StepNumber from = own.stepsBefore.value_or(own.firstStep);
            const StepNumber shared =
                std::min(own.lastStep, theirs.lastStep) - std::max(from, theirs.firstStep);
            if (!theirs.console && theirs.hasTimedSteps() &&
                theirs.timing == StepTiming::Timestamps && 2 * shared >= own.lastStep - from &&
                theirs.begin > own.begin && theirs.begin < limit &&
                (first == nullptr || theirs.begin < first->record.begin)) {
                first = other;
            }
        }
        return first;
    }

    static void delaySteps(Launch& launch, const Launch& metrics) {
        LaunchRecord& own = launch.record;
        launch.leader = metrics.record.where;
        const Duration delay = endBeside(own, metrics) - *own.end;
        if (!own.hasTimedSteps() || delay <= Duration()) {
            return;
        }
        for (PhaseRecord& phase : launch.facts.phases) {
            if (phase.estimated && phase.range.end > own.stepsPlaced.begin) {
                phase.range = {phase.range.begin + delay, phase.range.end + delay};
            }
        }
        own.stepsPlaced = {own.stepsPlaced.begin + delay, own.stepsPlaced.end + delay};
        own.lastProgress = std::max(own.lastProgress.value_or(Time()), own.stepsPlaced.end);
        own.end = std::max(own.end, own.lastProgress);
    }

    /// 0 if the two cannot be one launch, and more the likelier it is.
    double likeness(const Launch& launch, const Launch& other) const {
        const LaunchRecord& own = launch.record;
        const LaunchRecord& theirs = other.record;
        if (own.where.source == theirs.where.source) {
            return theirs.kind == LaunchKind::Allocation && own.jobId == theirs.jobId ? 5 : 0;
        }
        if (!own.jobId.empty() && !theirs.jobId.empty() && own.jobId != theirs.jobId) {
            return 0;
        }
        const bool named = (!own.jobId.empty() && own.jobId == theirs.jobId) ||
                           stemOfSource(sourceOf(launch)) == stemOfSource(sourceOf(other)) ||
                           nameWithoutRank(sourceOf(launch)) == nameWithoutRank(sourceOf(other));
        const double sameTurn = placeFromEnd(launch) == placeFromEnd(other) ? 1 : 0;
        if (own.steps == 0 || theirs.steps == 0) {
            const bool besideMetrics = own.console && !theirs.console && theirs.steps > 0 &&
                                       sameTurn > 0 && launch.facts.faults.empty();
            if (named) {
                return 1 + sameTurn + (theirs.kind == LaunchKind::Allocation ? 0 : 0.5);
            }
            return besideMetrics ? 0.5 : 0;
        }
        const auto span = [](const LaunchRecord& r) {
            return static_cast<double>(r.lastStep - r.firstStep + 1);
        };
        const auto shared = static_cast<double>(sharedSteps(own, theirs) + 1);
        const double overlap = shared / std::max(span(own), span(theirs));
        // A file of metrics tells of a job that a console log tells of too, and two consoles of
        // two.
        const bool twoViews =
            own.console != theirs.console ||
            nameWithoutNumbers(sourceOf(launch)) != nameWithoutNumbers(sourceOf(other));
        const bool same =
            named ||
            (twoViews && (!own.console || !theirs.console ||
                          (own.lastStep == theirs.lastStep && own.status == theirs.status)));
        return same && 2 * shared >= std::min(span(own), span(theirs)) ? 3 + overlap + sameTurn / 8
                                                                       : 0;
    }

    const Launch* findLeader(const Launch& launch) const {
        std::pair<double, const Launch*> best{0, nullptr};
        for (const Launch* other :
             leaders_ | std::views::reverse | std::views::take(mostCompared)) {
            if (const double score = likeness(launch, *other); score > best.first) {
                best = {score, other};
            }
        }
        return best.second;
    }

    /// A lone file of errors is taken to belong to the other logs, unless its name is one of a
    /// series.
    bool isAttempt(const Launch& launch) const {
        const auto isSibling = [&](const Launch* other) {
            return other != &launch &&
                   nameWithoutNumbers(sourceOf(*other)) == nameWithoutNumbers(sourceOf(launch));
        };
        return launch.record.kind == LaunchKind::WithProgress ||
               (leaders_.empty() && launch.record.status != Status::Unknown) ||
               ((!launch.facts.faults.empty() ||
                 (launch.record.showsStart && !launch.record.jobId.empty())) &&
                (std::ranges::any_of(leaders_ | std::views::take(mostCompared), isSibling) ||
                 std::ranges::any_of(undated_ | std::views::take(mostCompared), isSibling)));
    }

    void chain() {
        std::vector<Launch*> order = leaders_;
        std::erase_if(order, [](const Launch* launch) {
            return !launch->gapUnknown && launch->record.kind != LaunchKind::WithProgress &&
                   !launch->record.console;
        });
        std::set<std::string> series;
        for (const Launch* launch : order) {
            series.insert(nameWithoutNumbers(sourceOf(*launch)));
        }
        std::map<SourceId, std::pair<StepNumber, std::string>> keys;
        for (const Launch* launch : order) {
            const SourceId id = launch->record.where.source;
            const StepNumber first = ofSource_.at(id).front()->record.stepsBefore.value_or(0);
            keys.try_emplace(id, series.size() > 1 ? std::max<StepNumber>(first, 0) : 0,
                             naturalOrderKey(sourceOf(*launch)));
        }
        std::ranges::sort(order, {}, [&](const Launch* launch) {
            return std::tie(keys.at(launch->record.where.source), launch->record.where);
        });
        const auto firstDated = std::ranges::find(order, false, &Launch::gapUnknown);
        for (auto launch = firstDated; firstDated != order.end() && launch != order.begin();
             --launch) {
            Launch& earlier = **std::prev(launch);
            const Time end = std::max(earlier.record.end.value_or(Time()), Time(tokenLength));
            moveLaunch(earlier, *(*launch)->record.begin - tokenLength - end);
        }
        std::optional<Time> reached;
        for (Launch* launch : order) {
            if (launch->gapUnknown && !launch->moved) {
                moveLaunch(*launch,
                           reached ? *reached + tokenLength - launch->record.begin.value_or(Time())
                                   : Duration());
            }
            reached = std::max(reached, launch->record.end);
        }
    }

    static Time endBeside(const LaunchRecord& own, const Launch& leader) {
        const LaunchRecord& theirs = leader.record;
        const Time end = theirs.end.value_or(*theirs.begin);
        if (own.hasTimedSteps() && theirs.hasTimedSteps() && theirs.lastStep > theirs.stepsBefore) {
            const double share =
                static_cast<double>(own.lastStep - theirs.lastStep) /
                static_cast<double>(theirs.lastStep - theirs.stepsBefore.value_or(0));
            return theirs.stepsPlaced.end + scaled(theirs.stepsPlaced.length(), share) +
                   (*own.end - own.stepsPlaced.end);
        }
        if (theirs.hasTimedSteps()) {
            return theirs.stepsPlaced.end;
        }
        // The other's timestamps may all be from the start-up, or be only that of the end.
        const Duration length = own.end.value_or(Time()) - own.begin.value_or(Time());
        const auto last = std::ranges::find(leader.facts.faults | std::views::reverse, false,
                                            &FaultRecord::estimated);
        const bool endKnown =
            last != leader.facts.faults.rend() && !last->survived && last->time + 1min >= end;
        return endKnown || end - *theirs.begin >= length || !isDated(leader) ? end : end + length;
    }

    static void layBeside(Launch& launch, const Launch& leader) {
        LaunchRecord& record = launch.record;
        launch.leader = leader.record.where;
        if (record.perRank && !isDated(leader)) {
            moveLaunch(launch, leader.record.stepsPlaced.begin - leader.record.stepsStored.begin);
        } else if (record.begin || record.kind == LaunchKind::WithProgress) {
            moveLaunch(launch, endBeside(record, leader) -
                                   std::max(record.end.value_or(Time()), Time(tokenLength)));
        }
    }

    std::span<const Source> sources_;
    std::vector<Launch*> leaders_;
    std::vector<Launch*> undated_;
    std::map<SourceId, std::vector<const Launch*>> ofSource_;
};

} // namespace

void placeUndatedLaunches(std::vector<Launch>& launches, std::span<const Source> sources) {
    heedDatedHalves(launches, sources);
    UndatedPlacer(launches, sources).place();
}

} // namespace badput
