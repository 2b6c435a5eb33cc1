#include "core/analysis/incidents/incidents.h"

#include "core/analysis/assembly/assembly.h"
#include "core/analysis/incidents/review.h"
#include "core/analysis/statistics.h"
#include "core/io/patterns.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <numeric>

namespace badput {
namespace {

constexpr double steadyPaceTolerance = 0.1;

/// More would not fit across the window.
constexpr std::size_t mostLinks = 5;

std::optional<Duration> recoveryOf(const History& history, std::size_t index) {
    for (const Attempt& later : std::span(history.attempts).subspan(index + 1)) {
        if (later.gapUnknown || history.attempts[index].gapUnknown ||
            history.attempts[index].endUnknown) {
            break;
        }
        for (const Step& step : later.steps) {
            if (std::chrono::abs(step.each() - later.medianStep) <=
                scaled(later.medianStep, steadyPaceTolerance)) {
                return step.range.begin - history.attempts[index].progressedUntil();
            }
        }
    }
    return std::nullopt;
}

/// The dumps stand among the faults as a timeout, which no rank reported.
bool standsForDumps(const Fault& fault, const Hang* dumps) {
    return dumps != nullptr && fault.record.where == dumps->evidence.front().where;
}

const Hang* dumpsOf(const History& history, const Attempt& attempt) {
    for (const Hang& hang : history.assembly->hangs) {
        if (std::ranges::any_of(attempt.weighing.reports, [&](const Fault* fault) {
                return standsForDumps(*fault, &hang);
            })) {
            return &hang;
        }
    }
    return nullptr;
}

Category categoryOf(const Attempt& attempt) {
    if (attempt.weighing.isHang()) {
        return Category::Hang;
    }
    if (attempt.cause != nullptr) {
        return attempt.cause->category;
    }
    if (attempt.status == Status::Timeout || attempt.status == Status::Preempted) {
        return Category::Scheduler;
    }
    return attempt.status == Status::Cancelled ? Category::User : Category::Unknown;
}

/// Like reports are one link. They follow the one that decided by layer, and then by time.
std::vector<FaultGroup> chainOf(const History& history, const Weighing& weighing,
                                const Hang* dumps) {
    std::vector<const Fault*> reports = weighing.reports;
    std::erase_if(reports, [&](const Fault* fault) {
        const bool isRival = weighing.runnerUp != nullptr && fault->isLike(*weighing.runnerUp);
        const bool isOwnKind = weighing.chosen != nullptr && fault->isLike(*weighing.chosen);
        return standsForDumps(*fault, dumps) || (!isOwnKind && (isRival || fault->notice));
    });
    std::ranges::stable_sort(reports, {}, [&](const Fault* fault) {
        const bool followed =
            fault->role == Role::Response ||
            (weighing.chosen != nullptr && fault->layer < weighing.chosen->layer &&
             isAfter(*fault, *weighing.chosen));
        return std::pair(fault != weighing.chosen, followed ? FaultLayer::Launcher : fault->layer);
    });
    std::vector<FaultGroup> chain;
    for (const Fault* fault : reports) {
        auto link = std::ranges::find_if(
            chain, [&](const FaultGroup& one) { return one.first->isLike(*fault); });
        if (link == chain.end() && chain.size() == mostLinks) {
            continue;
        }
        link = link != chain.end() ? link : chain.insert(link, {fault});
        ++link->count;
        const auto rank = rankOf(history, *fault);
        link->ranks.insert(link->ranks.end(), rank ? 1 : 0, rank.value_or(0));
        link->hosts.push_back(hostOf(history, *fault));
    }
    for (FaultGroup& link : chain) {
        sortUnique(link.ranks);
        sortUnique(link.hosts);
        std::erase(link.hosts, "");
    }
    return chain;
}

/// Without dumps, the watchdog's messages tell in which collective each rank gave up.
std::vector<WaitGroup> waitsInLog(const History& history, const Weighing& weighing,
                                  const std::vector<Rank>& culprits) {
    static const RE2 work(R"(SeqNum=(\d{1,15}), OpType=(\w+))", RE2::Latin1);
    std::map<Rank, PendingRecord> operations;
    for (const Fault* fault : weighing.reports) {
        const auto rank = fault->role == Role::Timeout ? rankOf(history, *fault) : std::nullopt;
        if (rank && !operations[*rank].sequence) {
            PendingRecord& operation = operations[*rank];
            operation.where = fault->record.where;
            operation.stack = fault->record.raisedIn;
            if (std::int64_t number = 0;
                contains(fault->record.message, work, &number, &operation.operation)) {
                operation.sequence = number;
            }
        }
    }
    std::vector<RankWait> waits;
    waits.reserve(operations.size() + culprits.size());
    for (const auto& [rank, operation] : operations) {
        waits.push_back({rank, WaitState::Waiting, &operation, nullptr, &culprits});
    }
    for (const Rank rank : culprits) {
        waits.push_back({rank, WaitState::Silent, nullptr,
                         operations.empty() ? nullptr : &operations.begin()->second});
    }
    return foldWaits(waits, culprits);
}

std::vector<WaitGroup> waitsInStacks(std::span<const StackRecord* const> stacks,
                                     const std::vector<Rank>& culprits) {
    std::map<Rank, PendingRecord> operations;
    const PendingRecord* awaitedIn = nullptr;
    for (const StackRecord* stack : stacks) {
        PendingRecord& operation = operations[stack->rank];
        operation.where = stack->where;
        operation.operation = stack->operation;
        operation.stack = stack->frames;
        awaitedIn = awaitedIn == nullptr && !stack->operation.empty() ? &operation : awaitedIn;
    }
    std::vector<RankWait> waits;
    for (const auto& [rank, operation] : operations) {
        if (!operation.operation.empty()) {
            waits.push_back({rank, WaitState::Waiting, &operation, nullptr, &culprits});
        } else {
            waits.push_back({rank,
                             awaitedIn != nullptr ? WaitState::NotArrived : WaitState::Stopped,
                             &operation, awaitedIn});
        }
    }
    for (const Rank rank : culprits) {
        if (!operations.contains(rank)) {
            waits.push_back({rank, WaitState::Silent, nullptr, awaitedIn});
        }
    }
    return foldWaits(waits, culprits);
}

void addTimeouts(const History& history, const Attempt& attempt, Incident& incident) {
    const Weighing& weighing = attempt.weighing;
    std::vector<Rank> ranks;
    for (const Fault* fault : weighing.reports) {
        if (fault->role == Role::Timeout && !standsForDumps(*fault, incident.dumps)) {
            incident.timedOut = true;
            const auto rank = rankOf(history, *fault);
            ranks.insert(ranks.end(), rank ? 1 : 0, rank.value_or(0));
        }
    }
    sortUnique(ranks);
    incident.ranksTimedOut = std::ssize(ranks);
    if (incident.dumps != nullptr) {
        incident.waits = incident.dumps->groups;
    } else if (weighing.isHang()) {
        incident.waits = attempt.stacks.empty() ? waitsInLog(history, weighing, incident.ranks)
                                                : waitsInStacks(attempt.stacks, incident.ranks);
    }
}

void decidePlanned(const Attempt& attempt, Incident& incident) {
    // Without timestamps on the steps, the silence after them is not known.
    const bool measured = attempt.timing == StepTiming::Timestamps && !attempt.untimed;
    const Duration silence = measured ? attempt.range.end - attempt.lastProgress : Duration();
    const Duration interval = attempt.steps.empty() ? Duration() : attempt.steps.back().worked;
    const auto usualSilence = std::max<Duration>(
        {3 * attempt.medianStep, interval + interval / 2, std::chrono::minutes(1)});
    const bool cancelled =
        attempt.status == Status::Cancelled && incident.category == Category::User;
    // The scheduler's record alone does not show that a cancelled job had stopped making progress.
    const bool progressHidden = attempt.steps.empty() && !attempt.unlogged.empty();
    incident.planned =
        cancelled ? progressHidden ||
                        ((!attempt.steps.empty() || attempt.untimed) && silence <= usualSilence)
                  : attempt.status == Status::Timeout && incident.category == Category::Scheduler;
    if (incident.rule == CauseRule::Silence ||
        (cancelled && !incident.planned && (!attempt.steps.empty() || attempt.unlogged.empty()))) {
        incident.silence = silence;
    }
}

Confidence confidenceOf(const Incident& incident) {
    if (incident.category == Category::Unknown ||
        (incident.rule == CauseRule::Timeout && incident.ranks.empty())) {
        return Confidence::Unknown;
    }
    const bool stated = incident.rule == CauseRule::NamedCause ||
                        incident.rule == CauseRule::Exception || incident.rule == CauseRule::Stop ||
                        incident.rule == CauseRule::Status;
    return stated && incident.rival == nullptr && !incident.otherwise ? Confidence::Certain
                                                                      : Confidence::Likely;
}

Incident incidentOf(const History& history, std::size_t index, std::span<const Rank> stepRanks) {
    const Attempt& attempt = history.attempts[index];
    const Weighing& weighing = attempt.weighing;
    Incident incident;
    incident.attempt = index;
    incident.status = attempt.status;
    incident.recovery = recoveryOf(history, index);
    incident.rule = weighing.rule;
    incident.category = categoryOf(attempt);
    incident.dumps = dumpsOf(history, attempt);
    incident.rival = weighing.runnerUp;
    incident.time = incident.dumps == nullptr || attempt.lastProgress > attempt.range.begin
                        ? attempt.progressedUntil()
                        : incident.dumps->time;
    if (const Fault* fault = incident.fault = attempt.cause) {
        incident.time = fault->record.time;
        incident.injected = fault->record.injected;
        incident.otherwise = fault->signature != nullptr && fault->record.category.empty()
                                 ? fault->signature->otherwise
                                 : std::nullopt;
    }
    Culprits culprits = findCulprits(history, attempt, stepRanks, incident.dumps);
    incident.placeBasis = culprits.basis;
    incident.host = std::move(culprits.host);
    incident.hosts = std::move(culprits.hosts);
    incident.ranks = std::move(culprits.ranks);
    incident.chain = chainOf(history, weighing, incident.dumps);
    incident.confidence = confidenceOf(incident);
    addTimeouts(history, attempt, incident);
    decidePlanned(attempt, incident);
    return incident;
}

} // namespace

std::vector<Incident> findIncidents(const History& history, std::span<const Rank> stepRanks) {
    std::vector<Incident> incidents;
    for (std::size_t index = 0; index < history.attempts.size(); ++index) {
        if (history.attempts[index].interrupted) {
            incidents.push_back(incidentOf(history, index, stepRanks));
        }
    }
    Time recoveredAt = Time::min();
    std::size_t recovering = 0;
    for (Incident& incident : incidents) {
        const Time stopped = history.attempts[incident.attempt].progressedUntil();
        if (stopped < recoveredAt) {
            incident.duringRecoveryOf = recovering;
        } else if (incident.recovery) {
            recoveredAt = stopped + *incident.recovery;
            recovering = incident.attempt;
        }
    }
    return reviewed(history, std::move(incidents));
}

} // namespace badput
