#include "core/analysis/assembly/experiments.h"

#include "core/io/patterns.h"
#include "core/model/text.h"
#include "core/model/units.h"

#include <fmt/format.h>

#include <ranges>

namespace badput {
namespace {

constexpr std::size_t noExperiment = std::numeric_limits<std::size_t>::max();
/// Attempts that name no experiment belong together if they are this close.
constexpr Duration longestPause = std::chrono::days(14);

/// The last folder of a path that says more than "checkpoints".
std::string nameOfKey(std::string_view key) {
    static const RE2 plain(R"((?i)(?:checkpoints?|ckpts?|outputs?|saves?|\.*))");
    const auto parts = split(key, '/');
    const auto inwards = std::views::reverse(parts);
    const auto telling =
        std::ranges::find_if(inwards, [](std::string_view part) { return !matches(part, plain); });
    return std::string(telling == inwards.end() ? key : *telling);
}

class ExperimentFinder {
public:
    explicit ExperimentFinder(std::span<const LaunchGroup> groups) : groups_(groups) {
        for (const LaunchGroup& group : groups) {
            if (!group.jobName.empty() && group.launches.size() > 1) {
                keyOfJobName_.try_emplace(group.jobName, group.experiment);
            }
        }
    }

    std::size_t place(const LaunchGroup& group) {
        const std::string key = keyOf(group);
        std::size_t found = noExperiment;
        for (std::size_t i = 0; i < open_.size(); ++i) {
            const bool later =
                found == noExperiment || open_[i].last->range.end > open_[found].last->range.end;
            found = continues(open_[i], group, key) && later ? i : found;
        }
        if (found != noExperiment && runsBeside(*open_[found].last, group)) {
            if (!group.lastStep) {
                return noExperiment; // A second launch that died while the first carried on.
            }
            found = noExperiment;
        }
        if (found == noExperiment) {
            found = open_.size();
            open_.push_back({key, &group, {nameFor(group, key), group.range, 0, {}}});
        }
        Open& open = open_[found];
        open.key = key.empty() ? open.key : key;
        open.last = &group;
        open.experiment.range = open.experiment.range.unitedWith(group.range);
        open.experiment.lastStep = std::max(open.experiment.lastStep, group.lastStep);
        ++open.experiment.attempts;
        return found;
    }

    std::vector<Experiment> experiments() const {
        std::vector<Experiment> all;
        std::ranges::transform(open_, std::back_inserter(all), &Open::experiment);
        return all;
    }

private:
    struct Open {
        std::string key;
        const LaunchGroup* last = nullptr;
        Experiment experiment;
    };

    std::string keyOf(const LaunchGroup& group) const {
        if (!group.experiment.empty()) {
            return group.experiment;
        }
        if (!group.jobName.empty()) {
            const auto known = keyOfJobName_.find(group.jobName);
            const bool unrelated = known == keyOfJobName_.end();
            if (unrelated || !known->second.empty()) {
                return unrelated ? "job/" + group.jobName : known->second;
            }
        }
        // An attempt that died before it said what it was goes with the next that did say.
        for (const LaunchGroup& later : std::span(&group, std::to_address(groups_.end()))) {
            if (!later.experiment.empty() && !group.lastStep &&
                later.range.begin - group.range.end < longestPause) {
                return later.experiment;
            }
        }
        return {};
    }

    static bool continues(const Open& open, const LaunchGroup& group, const std::string& key) {
        const LaunchGroup& last = *open.last;
        const bool resumes =
            !group.resumes.empty() && group.resumes.starts_with(open.key) && !open.key.empty();
        const bool anew = group.firstStep && last.lastStep && group.resumes.empty() &&
                          group.firstStep <= last.firstStep &&
                          last.logStatus == Status::Completed &&
                          std::ranges::all_of(last.facts.faults, &FaultRecord::survived);
        const bool goesOn =
            group.firstStep > last.firstStep && last.firstStep && group.lastStep > last.lastStep &&
            std::ranges::count(group.facts.phases, "checkpoint_load", &PhaseRecord::name) > 0;
        const bool otherJob =
            !group.jobName.empty() && !last.jobName.empty() && group.jobName != last.jobName;
        const bool near =
            goesOn || (!otherJob && group.range.begin - last.range.end < longestPause);
        const bool unnamed = (key.empty() && !open.key.starts_with("job/")) ||
                             (open.key.empty() && !key.starts_with("job/"));
        return resumes || (!anew && (unnamed ? near : key == open.key));
    }

    static bool runsBeside(const LaunchGroup& first, const LaunchGroup& second) {
        // A job that has failed lingers while the scheduler kills it, and may overlap its
        // successor.
        const bool succeeds = !first.lastProgress && second.range.end > first.range.end &&
                              !first.facts.faults.empty();
        return first.dated && second.dated && !succeeds &&
               second.range.begin + std::chrono::minutes(1) <
                   first.lastProgress.value_or(first.range.end);
    }

    std::string nameFor(const LaunchGroup& group, const std::string& key) const {
        const std::string unnamed = isWallClock(group.range.begin)
                                        ? "run of " + formatTime(group.range.begin)
                                        : "undated run";
        const std::string name = key.empty() ? unnamed : nameOfKey(key);
        const auto same = std::ranges::count_if(open_, [&](const Open& other) {
            return other.experiment.name == name || other.experiment.name.starts_with(name + " (");
        });
        return same == 0 ? name : fmt::format("{} ({})", name, same + 1);
    }

    std::span<const LaunchGroup> groups_;
    std::map<std::string, std::string> keyOfJobName_;
    std::vector<Open> open_;
};

/// By its whole name, its number from 1, or a part of its name.
std::optional<std::size_t> lookUpExperiment(const std::vector<Experiment>& all,
                                            const std::string& wanted) {
    for (const int way : {0, 1, 2}) {
        for (std::size_t i = 0; i < all.size(); ++i) {
            const std::array fits{all[i].name == wanted, std::to_string(i + 1) == wanted,
                                  all[i].name.find(wanted) != std::string::npos};
            if (fits.at(static_cast<std::size_t>(way))) {
                return i;
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<std::size_t> findExperiments(std::span<const LaunchGroup> groups,
                                         const UserSettings& user, Assembly& assembly) {
    ExperimentFinder finder(groups);
    std::vector<std::size_t> belongsTo;
    for (const LaunchGroup& group : groups) {
        belongsTo.push_back(finder.place(group));
    }
    const std::vector<Experiment>& all = assembly.experiments = finder.experiments();
    if (all.empty()) {
        return belongsTo;
    }
    const auto latest = std::ranges::max_element(all, {}, [](const Experiment& experiment) {
        return std::pair(experiment.lastStep.has_value(), experiment.range.end);
    });
    assembly.chosen = static_cast<std::size_t>(latest - all.begin());
    if (const auto wanted = user.find("experiment"); wanted != user.end()) {
        const auto found = lookUpExperiment(all, wanted->second);
        assembly.chosen = found.value_or(assembly.chosen);
        assembly.unknownExperiment = found ? "" : wanted->second;
    }
    assembly.jobsBeside = std::ranges::count(belongsTo, noExperiment);
    return belongsTo;
}

} // namespace badput
