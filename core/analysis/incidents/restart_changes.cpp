#include "core/analysis/incidents/restart_changes.h"

#include "core/analysis/assembly/assembly.h"
#include "core/analysis/statistics.h"
#include "core/model/units.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <utility>

namespace badput {
namespace {

constexpr std::size_t mostChangesListed = 12;

Duration paceOf(std::span<const Step> steps) {
    std::vector<Duration> lengths(steps.size());
    std::ranges::transform(steps, lengths.begin(), &Step::each);
    return median(std::move(lengths));
}

std::vector<std::string> hostsOf(const History& history, const Attempt& attempt) {
    const Time time = attempt.range.middle();
    const LoggedAttempt* logged = history.assembly->attemptAt(time);
    std::vector<std::string> hosts = logged != nullptr ? logged->hosts : std::vector<std::string>();
    for (const Rank rank : hosts.empty() ? history.ranks.ranks() : std::vector<Rank>()) {
        hosts.push_back(history.ranks.hostOf(rank, time));
    }
    sortUnique(hosts);
    // With some ranks unplaced, a difference would only be in what the logs happen to say.
    return !hosts.empty() && hosts.front().empty() ? std::vector<std::string>() : hosts;
}

void compareHosts(const std::vector<std::string>& before, const std::vector<std::string>& after,
                  std::vector<std::string>& changes) {
    const auto describe = [&](const char* what, const auto& some, const auto& others) {
        std::vector<std::string> only;
        std::ranges::set_difference(some, others, std::back_inserter(only));
        if (!only.empty() && !others.empty()) {
            const auto listed = std::span(only).first(std::min(only.size(), mostChangesListed));
            changes.push_back(
                fmt::format("hosts {}: {}{}", what, fmt::join(listed, ", "),
                            listed.size() < only.size()
                                ? fmt::format(" and {} more", only.size() - listed.size())
                                : ""));
        }
    };
    describe("added", after, before);
    describe("removed", before, after);
}

std::map<std::string, std::string> optionsOf(const History& history, const Attempt& attempt) {
    const Time time = attempt.range.middle();
    const LoggedAttempt* logged = history.assembly->attemptAt(time);
    auto options = logged != nullptr ? logged->arguments : std::map<std::string, std::string>();
    const bool hasArguments = !options.empty();
    for (const auto& [key, setting] : history.settings.at(time).settings.values) {
        if (setting.where && (!hasArguments || key.starts_with(versionPrefix))) {
            options[key] = settingText(setting.value);
        }
    }
    return options;
}

void compareOptions(const std::map<std::string, std::string>& before,
                    const std::map<std::string, std::string>& after,
                    std::vector<std::string>& changes) {
    static const RE2 alwaysNew(R"((?:^|_)(?:name|dir|port|addr|id|rank|load|save|iteration)$)");
    std::vector<std::string> arguments;
    for (const auto& [key, value] : after) {
        const auto old = before.find(key);
        if (old != before.end() && old->second != value && !RE2::PartialMatch(key, alwaysNew)) {
            const bool version = key.starts_with(versionPrefix);
            (version ? changes : arguments)
                .push_back(fmt::format(
                    "{}: {} to {}", version ? key.substr(versionPrefix.size()) + " version" : key,
                    old->second, value));
        }
    }
    if (arguments.size() > mostChangesListed) {
        const std::size_t more = arguments.size() - mostChangesListed;
        arguments.resize(mostChangesListed);
        arguments.push_back(fmt::format("and {} more arguments", more));
    }
    std::ranges::move(arguments, std::back_inserter(changes));
}

} // namespace

std::vector<PaceChange> findPaceChanges(const History& history) {
    constexpr std::size_t fewestSteps = 3;
    constexpr std::size_t compared = 100;
    std::vector<PaceChange> found;
    const Attempt* earlier = nullptr;
    for (std::size_t index = 0; index < history.attempts.size(); ++index) {
        const Attempt& attempt = history.attempts[index];
        if (attempt.steps.size() < fewestSteps) {
            continue;
        }
        if (const Attempt* old = std::exchange(earlier, &attempt)) {
            PaceChange change{
                index,
                paceOf(std::span(old->steps).last(std::min(compared, old->steps.size()))),
                paceOf(std::span(attempt.steps).first(std::min(compared, attempt.steps.size()))),
                {}};
            if (std::chrono::abs(change.after - change.before) > scaled(change.before, 0.03)) {
                compareHosts(hostsOf(history, *old), hostsOf(history, attempt), change.changes);
                compareOptions(optionsOf(history, *old), optionsOf(history, attempt),
                               change.changes);
                found.push_back(std::move(change));
            }
        }
    }
    return found;
}

} // namespace badput
