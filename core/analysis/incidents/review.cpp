#include "core/analysis/incidents/review.h"

#include "core/analysis/statistics.h"

#include <cmath>
#include <fmt/format.h>
#include <set>
#include <utility>

namespace badput {
namespace {

/// A hardware warning on any host is mentioned if no host is blamed and it came this shortly
/// before.
constexpr Duration recentWarning = std::chrono::minutes(10);
/// A loss is compared with the highest of so many before it, if there are at least the fewest.
constexpr std::size_t baseline = 30;
constexpr std::size_t fewestInBaseline = 10;
/// Besides the discarded steps, so many of the last are looked at.
constexpr std::size_t lastSteps = 20;
/// A healthy loss is noisy, but does not rise by half over its recent highest.
constexpr double lossJump = 1.5;

/// Failures that keep to one place point at it only if chance would do that this seldom.
constexpr double mostByChance = 0.125;

bool failedAlike(const Incident& a, const Incident& b) {
    return a.fault != nullptr && b.fault != nullptr
               ? a.fault->isLike(*b.fault)
               : a.category == Category::Hang && b.category == Category::Hang;
}

/// Whether a bad GPU or host could be behind it, although its report does not say so.
bool mayBeHardware(const Incident& incident) {
    // Rank 0 has work of its own, which makes it late or short of memory on any host.
    const bool onFirstRank = incident.ranks == std::vector{0};
    return incident.otherwise
               ? isHardware(*incident.otherwise) && incident.rule != CauseRule::LostPeer
               : incident.category <= Category::Hang && !onFirstRank;
}

/// How many equal places there were for these failures, which all came to one of them.
double placesFor(const History& history, const std::vector<Incident*>& failures) {
    const Incident& first = *failures.front();
    const std::vector<Rank> ranks = history.ranks.ranks();
    const auto gpuOf = [&](const Incident* incident) {
        const RankRecord* place = incident->ranks.size() == 1
                                      ? history.ranks.at(incident->ranks.front(), incident->time)
                                      : nullptr;
        return place != nullptr ? std::optional(place->gpuIndex.value_or(place->rank))
                                : std::nullopt;
    };
    const double gpus = std::max(history.settings.at(first.time).gpus.value_or(0),
                                 ranks.empty() ? 0.0 : ranks.back() + 1.0);
    if (gpuOf(&first) && std::ranges::all_of(failures, [&](const Incident* other) {
            return gpuOf(other) == gpuOf(&first);
        })) {
        return gpus;
    }
    std::set<std::string> hosts;
    for (const Rank rank : ranks) {
        hosts.insert(history.ranks.hostOf(rank, first.time));
    }
    hosts.erase("");
    const LoggedAttempt* logged = history.assembly->attemptAt(first.time);
    return static_cast<double>(
        std::max(hosts.size(), logged != nullptr ? logged->hosts.size() : 0));
}

/// What recurs with the host, at different steps, points at the host.
void findSameHost(const History& history, std::vector<Incident>& incidents) {
    std::map<std::string, std::vector<Incident*>> byHost;
    for (Incident& incident : incidents) {
        if (!incident.host.empty() && !incident.injected &&
            incident.recurrence == Recurrence::None && mayBeHardware(incident) &&
            history.attempts[incident.attempt].lastStep()) {
            byHost[incident.host].push_back(&incident);
        }
    }
    for (const auto& [host, failures] : byHost) {
        if (failures.size() < 2 ||
            std::pow(placesFor(history, failures), static_cast<double>(failures.size() - 1)) *
                    mostByChance <
                1) {
            continue;
        }
        for (Incident* incident : failures) {
            incident->recurrence = Recurrence::SameHost;
            incident->confidence = Confidence::Likely;
            if (incident->otherwise) {
                incident->otherwise = std::exchange(incident->category, *incident->otherwise);
                incident->otherwise = incident->otherwise == Category::Unknown
                                          ? Category::Software
                                          : incident->otherwise;
            }
        }
    }
}

/// What came back on another host was not the hardware's doing.
void clearHardware(Incident& incident) {
    if (incident.recurrence == Recurrence::SameStepOtherHost && incident.otherwise &&
        (incident.otherwise == Category::Software || isHardware(*incident.otherwise))) {
        incident.category =
            incident.category == Category::Numerics ? Category::Numerics : Category::Software;
        incident.otherwise.reset();
        incident.confidence = Confidence::Likely;
    }
}

/// What recurs with the step points at the code, the data or the settings.
void findSameStep(const History& history, std::vector<Incident>& incidents) {
    std::map<StepNumber, std::vector<Incident*>> byStep;
    for (Incident& incident : incidents) {
        const auto step = history.attempts[incident.attempt].lastStep();
        const bool fromOutside = incident.fault != nullptr &&
                                 incident.fault->layer == FaultLayer::Outside &&
                                 !incident.otherwise;
        if (step && !incident.planned && !fromOutside && incident.rule != CauseRule::Stop) {
            byStep[*step].push_back(&incident);
        }
    }
    for (const auto& [step, failures] : byStep) {
        for (Incident* incident : failures) {
            for (const Incident* other : failures) {
                if (other != incident && failedAlike(*incident, *other)) {
                    const bool moved = !incident->host.empty() && !other->host.empty() &&
                                       incident->host != other->host;
                    incident->recurrence =
                        std::max(incident->recurrence,
                                 moved ? Recurrence::SameStepOtherHost : Recurrence::SameStep);
                }
            }
            clearHardware(*incident);
        }
    }
}

/// Where no step can be read, the number of the collective shows how far a job that hung had got.
void findSameCollective(const History& history, std::vector<Incident>& incidents) {
    std::map<std::pair<std::string, std::int64_t>, std::vector<Incident*>> byCollective;
    for (Incident& incident : incidents) {
        const auto waiting =
            std::ranges::find(incident.waits, WaitState::Waiting, &WaitGroup::state);
        if (incident.category != Category::Hang || waiting == incident.waits.end() ||
            history.attempts[incident.attempt].lastStep()) {
            continue;
        }
        if (const auto& pending = waiting->operation; pending && pending->sequence) {
            byCollective[{pending->operation, *pending->sequence}].push_back(&incident);
        }
    }
    for (const auto& [collective, hangs] : byCollective) {
        for (Incident* hang : hangs) {
            hang->recurrence = hangs.size() > 1 ? Recurrence::SameStep : hang->recurrence;
        }
    }
}

/// Whether anything that the attempt was started with is known.
bool listsOptions(const History& history, const Attempt& attempt) {
    const LoggedAttempt* logged = history.assembly->attemptAt(attempt.range.middle());
    return logged == nullptr || (logged->showsProgress && !logged->arguments.empty());
}

void findRetries(const History& history, std::vector<Incident>& incidents) {
    for (std::size_t first = 0, next = 1; next < incidents.size(); ++next) {
        const Attempt& attempt = history.attempts[incidents[next].attempt];
        const Attempt& before = history.attempts[incidents[next - 1].attempt];
        const bool seen = attempt.unlogged.empty() || attempt.untimed;
        if (&attempt != &before + 1 || !seen || incidents[first].planned ||
            incidents[next].planned ||
            attempt.lastStep() > history.attempts[incidents[first].attempt].lastStep()) {
            first = next;
            continue;
        }
        incidents[first].retries.push_back(
            {next, changedOptions(history, before, attempt),
             failedAlike(incidents[first], incidents[next]),
             listsOptions(history, before) && listsOptions(history, attempt)});
        incidents[next].retryOf = first;
    }
}

/// What the other attempts showed outweighs what a signature expects.
Persistence persistenceOf(const History& history, const Incident& incident, const Incident* next) {
    const Signature* signature = incident.fault != nullptr ? incident.fault->signature : nullptr;
    Persistence expected = signature != nullptr ? signature->lasts : Persistence::Unknown;
    if (incident.planned || incident.recurrence == Recurrence::SameHost) {
        return incident.planned ? Persistence::Transient : Persistence::OnHost;
    }
    const auto later = std::span(history.attempts).subspan(incident.attempt + 1);
    const auto step = history.attempts[incident.attempt].lastStep();
    const bool again = next != nullptr && next->attempt == incident.attempt + 1 &&
                       signature != nullptr && failedAlike(incident, *next) &&
                       later.front().lastStep() <= step;
    if (incident.recurrence == Recurrence::SameStepOtherHost) {
        return Persistence::Persistent;
    }
    if (again || incident.recurrence == Recurrence::SameStep) {
        const bool onHost = isHardware(incident.category) && !incident.host.empty() &&
                            expected != Persistence::Persistent;
        if (!onHost) {
            return Persistence::Persistent;
        }
        expected = !again || next->host == incident.host ? Persistence::OnHost : expected;
    }
    // An attempt that ended for no known reason may have been stopped in order to change something.
    const bool gotPast = incident.category != Category::Unknown && !later.empty() && step &&
                         later.front().lastStep() > step;
    return expected == Persistence::Unknown && gotPast ? Persistence::Transient : expected;
}

/// Hardware faults that the job survived, on the culprit or, in the last ten minutes, anywhere.
FaultGroup warningsBefore(const History& history, const Incident& incident) {
    const Attempt& attempt = history.attempts[incident.attempt];
    std::vector<const Fault*> warnings;
    for (const Fault& fault : attempt.faults) {
        const bool onCulprit = !incident.host.empty() && fault.record.host == incident.host;
        const bool recent =
            incident.host.empty() && incident.time - fault.record.time < recentWarning;
        if (fault.record.time < incident.time && (fault.role == Role::Harmless || fault.notice) &&
            fault.layer != FaultLayer::Peer && isHardware(fault.category) &&
            (onCulprit || recent)) {
            warnings.push_back(&fault);
        }
    }
    return warnings.empty() || incident.planned
               ? FaultGroup()
               : FaultGroup{warnings.front(), std::ssize(warnings)};
}

/// A loss far above those before it, among the last steps or the discarded ones.
std::optional<LossAlarm> findLossAlarm(const Attempt& attempt) {
    const auto discarded = static_cast<std::size_t>(
        std::ranges::find(attempt.steps, false, &Step::kept) - attempt.steps.begin());
    std::size_t from =
        std::min(discarded, attempt.steps.size() - std::min(lastSteps, attempt.steps.size()));
    for (std::size_t losses = 0; from > 0 && losses < baseline;) {
        losses += attempt.steps[--from].logged->loss ? 1U : 0U;
    }
    std::vector<double> before;
    for (std::size_t i = from; i < attempt.steps.size(); ++i) {
        const Step& step = attempt.steps[i];
        if (!step.logged->loss) {
            continue;
        }
        const bool finite = *step.logged->loss != lossNotFinite;
        const double loss = static_cast<double>(*step.logged->loss) / lossScale;
        if (!step.kept || i + lastSteps >= attempt.steps.size()) {
            const auto recent = std::span(before).last(std::min(before.size(), baseline));
            const double highest =
                recent.size() < fewestInBaseline ? loss : std::ranges::max(recent);
            if (!finite || (highest > 0 && loss > lossJump * highest)) {
                return LossAlarm{&step, finite ? std::optional(loss) : std::nullopt, highest};
            }
        }
        if (finite) {
            before.push_back(loss);
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<Incident> reviewed(const History& history, std::vector<Incident> incidents) {
    findSameStep(history, incidents);
    findSameCollective(history, incidents);
    findSameHost(history, incidents);
    findRetries(history, incidents);
    for (Incident& incident : incidents) {
        incident.lasts = persistenceOf(history, incident,
                                       &incident == &incidents.back() ? nullptr : &incident + 1);
        incident.warnings = warningsBefore(history, incident);
        incident.lossAlarm = findLossAlarm(history.attempts[incident.attempt]);
    }
    return incidents;
}

} // namespace badput
