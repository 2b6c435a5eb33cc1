#include "core/analysis/incidents/post_mortem.h"

#include "core/analysis/history/rollback.h"
#include "core/analysis/statistics.h"

#include <ranges>

namespace badput {
namespace {

/// The counts are of its 419 unexpected interruptions: arXiv 2407.21783, table 5.
std::vector<FailureShare> mixOf(std::span<const Incident> incidents) {
    using enum Category;
    struct Kind {
        FailureGroup name;
        int inLlama3;
        std::vector<Category> categories;
    };
    static const std::array kinds{Kind{FailureGroup::Gpu, 268, {Gpu, GpuMemory, Nvlink}},
                                  Kind{FailureGroup::Software, 56, {Software, Oom, Numerics, User}},
                                  Kind{FailureGroup::Network, 35, {Network}},
                                  Kind{FailureGroup::Maintenance, 32, {Scheduler}},
                                  Kind{FailureGroup::Host, 21, {Host, Storage}},
                                  Kind{FailureGroup::Unknown, 7, {Unknown, Hang}}};
    const auto failures = std::ranges::count(incidents, false, &Incident::planned);
    std::vector<FailureShare> mix;
    for (const Kind& kind : std::span(kinds).first(failures > 0 ? kinds.size() : 0)) {
        const auto count = std::ranges::count_if(incidents, [&](const Incident& incident) {
            return !incident.planned && std::ranges::count(kind.categories, incident.category) > 0;
        });
        mix.push_back({kind.name, count, static_cast<double>(count) / static_cast<double>(failures),
                       kind.inLlama3 / 419.0});
    }
    return mix;
}

/// A bug or a full disk is not its host's doing, however often that host reports it first.
bool countsAgainstHost(const Incident& incident) {
    return !incident.host.empty() && !incident.injected &&
           incident.placeBasis != PlaceBasis::CommonPeer &&
           incident.placeBasis != PlaceBasis::OneEnd &&
           (incident.recurrence == Recurrence::SameHost ||
            (isHardware(incident.category) && incident.lasts != Persistence::Persistent));
}

std::vector<RepeatHost> repeatHostsOf(std::span<const Incident> incidents) {
    std::map<std::string, std::int64_t> counts;
    for (const Incident& incident : incidents) {
        if (countsAgainstHost(incident)) {
            ++counts[incident.host];
        }
    }
    std::vector<RepeatHost> hosts;
    for (const auto& [host, count] : counts) {
        if (count > 1) {
            hosts.push_back({host, count});
        }
    }
    std::ranges::stable_sort(hosts, std::greater(), &RepeatHost::failures);
    return hosts;
}

std::vector<CrashLoop> crashLoopsOf(const History& history, std::span<const Incident> incidents) {
    constexpr std::int64_t shortestLoop = 3;
    std::vector<CrashLoop> loops;
    std::size_t previous = 0;
    for (std::size_t i = 0; i < incidents.size(); ++i) {
        const Incident& incident = incidents[i];
        const Attempt& attempt = history.attempts[incident.attempt];
        if (incident.planned || !attempt.unlogged.empty() ||
            std::ranges::any_of(attempt.steps, &Step::kept)) {
            continue;
        }
        if (loops.empty() || incident.attempt != previous + 1) {
            loops.push_back({i, 0, attempt.range});
        }
        previous = incident.attempt;
        ++loops.back().attempts;
        loops.back().range.end = attempt.range.end;
    }
    std::erase_if(loops, [](const CrashLoop& loop) { return loop.attempts < shortestLoop; });
    return loops;
}

/// A single loss that is not finite may be that of a step that was skipped.
std::optional<StepNumber> lossNotFiniteSince(const Attempt& attempt) {
    constexpr int fewestLosses = 3;
    std::optional<StepNumber> since;
    int losses = 0;
    for (const JobStep& step : attempt.logged | std::views::reverse) {
        if (step.loss && *step.loss != lossNotFinite) {
            break;
        }
        since = step.loss ? step.number : since;
        losses += step.loss ? 1 : 0;
    }
    return losses >= fewestLosses ? since : std::nullopt;
}

/// Of a run that went on, a failure says more than a planned stop, and most if its cause is known.
int interestOf(const Incident& incident) {
    const int ofFailure = incident.isUnexplained() ? 1 : 2;
    return incident.planned ? 0 : ofFailure;
}

void judgeRestart(const History& history, PostMortem& result) {
    const Incident& incident = *result.subject;
    if (incident.lasts == Persistence::OnHost && countsAgainstHost(incident)) {
        result.exclude = incident.hosts;
    }
    if (!result.ended) {
        return;
    }
    const bool looping = !result.crashLoops.empty() &&
                         result.crashLoops.back().range.end == history.attempts.back().range.end;
    if (looping || incident.lasts != Persistence::Unknown) {
        result.failsAgain = looping || incident.lasts != Persistence::Transient;
    }
}

} // namespace

PostMortem examineRun(const History& history, std::span<const Incident> incidents) {
    PostMortem result;
    result.mix = mixOf(incidents);
    result.repeatHosts = repeatHostsOf(incidents);
    result.crashLoops = crashLoopsOf(history, incidents);
    result.paceChanges = findPaceChanges(history);
    std::tie(result.checkpoint, result.checkpointStep) = lastDurableCheckpoint(history.attempts);
    for (const LoggedAttempt& attempt : history.assembly->attempts) {
        result.totalSteps = attempt.steps.totalSteps ? attempt.steps.totalSteps : result.totalSteps;
    }
    for (const Attempt& attempt : history.attempts) {
        result.lastStep = attempt.lastStep() ? attempt.lastStep() : result.lastStep;
    }
    if (!history.attempts.empty()) {
        result.lossNotFiniteSince = lossNotFiniteSince(history.attempts.back());
    }
    result.ended = !incidents.empty() && history.attempts.back().interrupted;
    for (const Incident& incident : incidents) {
        result.persistence[incident.lasts] += incident.planned ? 0 : 1;
        const bool telling = result.ended || result.subject == nullptr ||
                             interestOf(incident) >= interestOf(*result.subject);
        result.subject = telling ? &incident : result.subject;
    }
    // So little is left that the checkpoint may serve as the result.
    constexpr StepNumber partsOfRun = 100;
    result.nearlyDone =
        result.ended && result.totalSteps && result.checkpointStep &&
        *result.totalSteps - *result.checkpointStep <= *result.totalSteps / partsOfRun &&
        result.checkpointStep <= result.totalSteps;
    if (result.subject != nullptr) {
        judgeRestart(history, result);
    }
    std::ranges::transform(result.repeatHosts, std::back_inserter(result.exclude),
                           &RepeatHost::host);
    sortUnique(result.exclude);
    return result;
}

} // namespace badput
