#include "core/analysis/assembly/fault_placement.h"

#include "core/analysis/causes/faults.h"
#include "core/io/patterns.h"

namespace badput {
namespace {

using namespace std::chrono_literals;

/// Whether the job is known to have got further after this time.
bool gotPast(const LaunchGroup& group, Time time, std::optional<Time> hangStart) {
    if (group.lastProgress) {
        return time + 1s < *group.lastProgress; // Some stamps are whole seconds.
    }
    return time + 10min < hangStart.value_or(group.range.end - 30min);
}

/// A job that the scheduler has told to stop may do a few more steps, or save.
bool isKillInGrace(const LaunchGroup& group, const FaultRecord& fault) {
    const Signature* signature = *group.lastProgress - fault.time < 3min
                                     ? SignatureTable::current()->find(fault.message)
                                     : nullptr;
    return signature != nullptr && signature->status && signature->bystander;
}

/// A fault that the job did not survive counts from its last step.
Time lastStepAfter(const LaunchGroup& group, Time time) {
    for (const LaunchRecord& launch : group.launches) {
        time = launch.hasTimedSteps() ? std::max(time, launch.stepsPlaced.end) : time;
    }
    return time;
}

std::vector<Fault> unsurvivedIn(const LaunchGroup& group) {
    const auto table = SignatureTable::current();
    std::vector<Fault> faults;
    for (const FaultRecord& record : group.facts.faults) {
        if (!record.survived) {
            faults.push_back(classifyFault(record, *table));
        }
    }
    return faults;
}

} // namespace

std::optional<Time> hangStartOf(const LaunchGroup& group) {
    static const RE2 waited(R"(ran for (\d{1,10}) milliseconds)", RE2::Latin1);
    std::optional<Time> start;
    for (const FaultRecord& fault : group.facts.faults) {
        if (std::int64_t length = 0; !fault.estimated && !(fault.time < group.lastProgress) &&
                                     contains(fault.message, waited, &length)) {
            start = std::min(start.value_or(fault.time),
                             fault.time - std::chrono::milliseconds(length));
        }
    }
    return start;
}

void placeFaults(LaunchGroup& group) {
    const auto hangStart = hangStartOf(group);
    Duration order{};
    const FaultRecord* lastUndated = nullptr;
    for (FaultRecord& fault : group.facts.faults) {
        if (!fault.estimated) {
            const bool passed = group.lastProgress && gotPast(group, fault.time, {});
            fault.survived |= passed && !isKillInGrace(group, fault);
            fault.time = fault.survived ? fault.time
                                        : std::max(fault.time, lastStepAfter(group, fault.time));
            if (lastUndated != nullptr && !fault.survived &&
                lastUndated->where.source == fault.where.source &&
                lastUndated->time >= fault.time && lastUndated->time < fault.time + 1s) {
                order += Duration(1);
                fault.time = lastUndated->time + Duration(1);
                group.range.end = std::max(group.range.end, fault.time);
            }
            continue;
        }
        fault.survived |= fault.latest && gotPast(group, *fault.latest, hangStart);
        const Time earliest = std::max(fault.time, group.range.begin);
        const Time latest = std::clamp(fault.latest.value_or(group.range.end) - 1ms, earliest,
                                       std::max(earliest, group.range.end));
        fault.earliest = earliest;
        Time time = earliest;
        if (hangStart && TimeRange{earliest, latest}.touches(*hangStart)) {
            time = *hangStart;
        } else if (!group.lastProgress && (fault.latest || fault.time == undated)) {
            time = latest; // A crash mostly comes just before the lines of the teardown.
        }
        // A nanosecond for each keeps them in the order of their lines.
        order += Duration(1);
        fault.time =
            (fault.survived ? earliest : std::max(time, group.lastProgress.value_or(time))) + order;
        group.range.end = fault.survived ? group.range.end : std::max(group.range.end, fault.time);
        lastUndated = &fault;
    }
}

bool hasUnsurvivedFault(const LaunchGroup& group) {
    const auto table = SignatureTable::current();
    return std::ranges::any_of(group.facts.faults, [&](const FaultRecord& record) {
        return !record.survived && classifyFault(record, *table).endsJob();
    });
}

Status settledStatus(const LaunchGroup& group) {
    // Scripts exit with 0 after a failed srun; and much goes wrong in the teardown of a good run.
    const bool saveFailed = std::ranges::any_of(group.facts.phases, [&](const PhaseRecord& phase) {
        return !phase.ok && phase.step == group.lastStep;
    });
    const bool lenient = group.logStatus == Status::Completed && !saveFailed && !group.endInferred;
    const std::vector<Fault> faults = unsurvivedIn(group);
    const auto shows = [&](auto test) {
        return std::ranges::any_of(
            faults, [&](const Fault& fault) { return fault.endsJob() && test(fault); });
    };
    const auto statusOf = [](const Fault& fault) {
        return fault.signature != nullptr ? fault.signature->status : std::nullopt;
    };
    const auto isGrave = [&](const Fault& fault) {
        return statusOf(fault) == Status::Timeout ||
               (fault.role == Role::Primary && !statusOf(fault) &&
                (fault.layer <= FaultLayer::Runtime || fault.category == Category::Storage));
    };
    const auto isError = [](const Fault& fault) {
        return fault.role <= Role::Fallback && fault.layer <= FaultLayer::Program;
    };
    // A rank that has finished breaks the connections that the others' watchdogs still look at.
    const auto isOfTeardown = [&](const Fault& fault) {
        return group.logStatus == Status::Completed && !saveFailed &&
               fault.layer == FaultLayer::Peer && fault.role == Role::Fallback &&
               fault.record.part != ReportPart::Exception;
    };
    // An exception that made the launcher fail was no part of a clean exit.
    const bool failed = lenient
                            ? shows(isGrave) || (shows(isError) && shows([&](const Fault& fault) {
                                                     return statusOf(fault) == Status::Failed;
                                                 }))
                            : shows([&](const Fault& fault) {
                                  return statusOf(fault) ||
                                         (fault.layer == FaultLayer::Launcher &&
                                          fault.record.part == ReportPart::Exception) ||
                                         (fault.role <= Role::Timeout && !isOfTeardown(fault));
                              });
    const bool ownStop = group.logStatus != Status::Unknown &&
                         (group.schedulerStatus <= Status::Completed || lenient);
    const Status status = ownStop ? group.logStatus : group.schedulerStatus;
    return status == Status::Completed && failed ? Status::Unknown : status;
}

} // namespace badput
