#include "core/words/causes.h"

#include "core/model/text.h"
#include "core/model/units.h"
#include "core/words/hangs.h"
#include "core/words/incidents.h"
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {

namespace {

struct StopWords {
    const char* title;
    const char* text;
    const char* advice;
};

/// For an attempt of which only the status is known.
StopWords wordsOf(Status status) {
    switch (status) {
    case Status::Timeout:
        return {"Time limit", "The job reached its time limit.",
                "Save a checkpoint shortly before the limit."};
    case Status::Preempted:
        return {"Preempted", "The scheduler took the GPUs away.",
                "Save a checkpoint when the signal arrives."};
    case Status::Cancelled:
        return {"Cancelled", "Somebody cancelled the job.", "Save a checkpoint before cancelling."};
    default:
        return {"Unknown cause", "The attempt ended, and Badput found no record that says why.",
                "Find out why the attempt ended."};
    }
}

const Signature* signatureOf(const Incident& incident) {
    const Fault* fault = incident.fault != nullptr ? incident.fault : incident.decisive();
    return fault != nullptr && incident.rule != CauseRule::Silence ? fault->signature : nullptr;
}

std::string describeRule(const Incident& incident) {
    const Fault* fault = incident.fault;
    const char* explains =
        incident.chain.size() > 1 ? " It also explains the other errors that came with it." : "";
    switch (incident.rule) {
    case CauseRule::NamedCause:
        return fmt::format("This message names the cause, and the job made no progress after it.{}",
                           explains);
    case CauseRule::RuntimeError:
        return "This is the first error that the job did not survive. It says what failed but not "
               "why, and no record from the hardware or the system explains it.";
    case CauseRule::Exception:
        return "This is the first exception that the job did not survive, and no record from the "
               "hardware or the system explains it.";
    case CauseRule::Notice:
        return fault->record.part == ReportPart::Untimed
                   ? "The kernel log has this report, which would explain the job's end. That "
                     "log has no dates, so the report may be older than the job."
                   : "Jobs often outlive such a report, but this one made no progress after it, "
                     "and nothing else explains its end.";
    case CauseRule::Transport:
        return "The ranks could not talk to each other, and none of them reports a failure of its "
               "own.";
    case CauseRule::Timeout:
        return incident.timedOut
                   ? "The job waited until it timed out, and no error came before that."
                   : "The job had collectives that never finished, and no error explains that.";
    case CauseRule::Silence:
        return fmt::format(
            "The job had made no progress for {} when {}{}, so it had probably hung.",
            orUnknown(incident.silence, formatDuration),
            incident.status == Status::Unknown ? "its records end" : "it was stopped",
            incident.status == Status::Timeout ? " at its time limit" : "");
    case CauseRule::LostPeer:
        return "The logs show only that ranks lost a peer. Nothing says what happened to that "
               "peer.";
    case CauseRule::Exit:
        return "The logs show that a process died, but Badput recognises no message from it that "
               "says why.";
    case CauseRule::Stop:
        return fmt::format(
            "The job was told to stop, and nothing had failed before that.{}",
            incident.timedOut ? " The ranks that were left running timed out afterwards." : "");
    case CauseRule::Unrecognised:
        return R"(The message matches no known signature. Give the record a "category" to classify it.)";
    case CauseRule::Status: break;
    }
    return wordsOf(incident.status).text;
}

std::string describePlace(const Incident& incident, const Attempt& attempt) {
    const std::string ranks = formatRanks(incident.ranks);
    switch (incident.placeBasis) {
    case PlaceBasis::Named:
        return fmt::format("The report itself names {}.",
                           incident.ranks.empty() ? incident.host : ranks);
    case PlaceBasis::NextReport:
        return fmt::format("Its line does not say where it came from. Badput suspects {}, which "
                           "failed straight after it.",
                           incident.ranks.empty() ? incident.host : ranks);
    case PlaceBasis::CommonPeer:
        return fmt::format("Several hosts lost the same peer, {}.", incident.host);
    case PlaceBasis::OneEnd:
        return "The record names one end of the connection, and the other end may be at fault.";
    case PlaceBasis::Widespread:
        return fmt::format("It happened on {} at once, so no single host is to blame.",
                           formatCount(std::ssize(incident.hosts), "host"));
    case PlaceBasis::Bystander:
        return fmt::format(
            "The healthy end of a connection reports this too, so no host is blamed.{}",
            incident.fault->named.peer.empty()
                ? ""
                : " The other end was " + incident.fault->named.peer + ".");
    case PlaceBasis::Stacks:
        return fmt::format("The other ranks were waiting in a collective that {} had not reached.",
                           ranks);
    case PlaceBasis::NoEnd:
        return fmt::format(
            "The other ranks logged their end, but {} did not, which suggests that it was killed.",
            ranks);
    case PlaceBasis::UnfinishedStep:
        return fmt::format("The other ranks finished step {}, but {} never did.",
                           formatCount(attempt.inFlight->number), ranks);
    case PlaceBasis::NoTimeout:
        return fmt::format(fmt::runtime(incident.category == Category::Hang
                                            ? "The others waited for {}, which never timed out."
                                            : "Every other rank lost a peer, and {} said nothing."),
                           ranks);
    case PlaceBasis::Dumps:
    case PlaceBasis::Reporter: return {};
    case PlaceBasis::None: break;
    }
    return incident.category == Category::Hang
               ? "The records do not show which rank the others waited for."
               : "";
}

std::string describeRecurrence(const Incident& incident, const Attempt& attempt) {
    switch (incident.recurrence) {
    case Recurrence::SameStep:
        if (!attempt.lastStep()) {
            return "Another attempt hung in the same collective, so this is unlikely to be chance.";
        }
        return isHardware(incident.category)
                   ? "Another attempt failed in the same way."
                   : "Another attempt failed in the same way after the same step, which points at "
                     "the code, the data or the settings.";
    case Recurrence::SameStepOtherHost:
        return "Another attempt failed in the same way after the same step on another host, so the "
               "hosts are not to blame.";
    case Recurrence::SameHost:
        return fmt::format(
            "Attempts failed on {} after different steps, which points at that host.",
            incident.host);
    case Recurrence::None: break;
    }
    return {};
}

std::string describeOptions(std::span<const ChangedOption> changes) {
    constexpr std::size_t mostNamed = 3;
    constexpr std::size_t longestValue = 30;
    std::vector<std::string> parts;
    for (const auto& [key, before, after] : changes.first(std::min(changes.size(), mostNamed))) {
        parts.push_back(fmt::format("{} from {} to {}", key, shortened(before, longestValue),
                                    shortened(after, longestValue)));
    }
    if (changes.size() > mostNamed) {
        parts.push_back(
            formatCount(static_cast<std::int64_t>(changes.size() - mostNamed), "other setting"));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describeRetries(const Report& report, const Incident& first) {
    constexpr std::size_t mostTold = 3;
    std::string text;
    for (const Retry& retry :
         std::span(first.retries).first(std::min(first.retries.size(), mostTold))) {
        const Incident& later = report.allIncidents[retry.incident];
        const char* unchanged =
            retry.showsOptions ? "restarted with the same logged settings," : "was started";
        text += fmt::format(
            " Attempt {} {} and failed {}.", later.attempt + 1,
            retry.changes.empty() ? unchanged : "changed " + describeOptions(retry.changes) + ',',
            retry.failedAlike ? "in the same way" : fmt::format("with \"{}\"", kindOf(later)));
    }
    if (first.retries.size() > mostTold) {
        text += fmt::format(" {} got no further either.",
                            formatCount(static_cast<std::int64_t>(first.retries.size() - mostTold),
                                        "later attempt"));
    }
    return text;
}

std::string usualAdviceOn(const Incident& incident) {
    if (incident.recurrence == Recurrence::SameHost) {
        return fmt::format("Exclude {}, and have it tested.", incident.host);
    }
    if (incident.category == Category::Hang) {
        return incident.ranks.empty()
                   ? "Find the rank that the others waited for before you blame any host. A longer "
                     "timeout helps only if one rank has long work of its own, such as a save."
                   : "Look at what that rank was doing: work that the others skip, a stuck data "
                     "loader, or a fault of its GPU.";
    }
    if (incident.placeBasis == PlaceBasis::Widespread && incident.lasts == Persistence::OnHost) {
        return "Look for what these hosts share, such as a switch, power or a driver version, "
               "before you exclude any of them.";
    }
    const Signature* signature = signatureOf(incident);
    if (incident.fault != nullptr) {
        return signature != nullptr ? signature->advice : "";
    }
    return wordsOf(incident.status).advice;
}

} // namespace

std::string titleOf(const Fault& fault) {
    if (fault.signature != nullptr) {
        return fault.signature->titleWith(fault.named);
    }
    return std::string(fault.role == Role::Unrecognised ? "Unrecognised error"
                                                        : titleOf(fault.category));
}

std::string_view titleOfStop(Status status) {
    return wordsOf(status).title;
}

std::vector<std::string> reasonsFor(const Report& report, const Incident& incident) {
    const Incident& found = incident.found();
    const Attempt& attempt = report.history->attempts[found.attempt];
    std::vector<std::string> reasons{describeRule(found), describePlace(found, attempt),
                                     found.dumps != nullptr ? describeHang(*found.dumps) : "",
                                     describeRecurrence(found, attempt)};
    std::erase(reasons, "");
    return reasons;
}

std::string describeRunnerUp(const Incident& incident) {
    const Incident& found = incident.found();
    if (found.rival != nullptr) {
        return titleOf(*found.rival);
    }
    if (found.rule == CauseRule::Silence) {
        return "Long work that the log does not show";
    }
    if (found.otherwise == Category::Oom) {
        return found.rule == CauseRule::Exit ? "Host out of memory" : "GPU out of memory";
    }
    return std::string(found.otherwise ? titleOf(*found.otherwise) : "");
}

std::string whatWouldSettle(const Incident& incident) {
    const Incident& found = incident.found();
    const Signature* signature = signatureOf(found);
    if (found.confidence == Confidence::Certain) {
        return {};
    }
    if (found.category == Category::Hang) {
        return found.ranks.empty() && found.dumps == nullptr
                   ? "The flight recorder's dumps (TORCH_NCCL_DUMP_ON_TIMEOUT=1, with "
                     "TORCH_NCCL_TRACE_BUFFER_SIZE above 0) would name the "
                     "rank, and the hosts' dmesg the reason."
                   : fmt::format("{} would settle it.",
                                 found.ranks.empty()
                                     ? "The hosts' dmesg, and the error counters of the network,"
                                     : "That rank's stderr and its host's dmesg");
    }
    if (found.fault != nullptr && found.fault->record.part == ReportPart::Untimed) {
        return "The output of `dmesg --time-format iso` would show when it happened.";
    }
    if (signature != nullptr && !signature->settle.empty() &&
        found.recurrence != Recurrence::SameHost) {
        return signature->settle;
    }
    if (found.rival != nullptr) {
        return "Logs with a timestamp and a rank on every line would show which came first.";
    }
    return found.fault == nullptr
               ? "The job's stderr, `sacct -D` or the hosts' dmesg would settle it."
               : "A restart on other hosts would show whether it follows the host or the step.";
}

std::string describeSavedStep(const PostMortem& found) {
    if (!found.checkpointStep) {
        return {};
    }
    return fmt::format(
        "Step {}{} is saved", formatCount(*found.checkpointStep),
        found.totalSteps >= found.checkpointStep ? " of " + formatCount(*found.totalSteps) : "");
}

std::string adviceOn(const Report& report, const Incident& incident) {
    const Incident& found = incident.found();
    const Incident& first = found.retryOf ? report.allIncidents[*found.retryOf] : found;
    const Incident& last =
        first.retries.empty() ? first : report.allIncidents[first.retries.back().incident];
    const PostMortem& run = *report.postMortem;
    const bool isOpen = run.ended && last.attempt == run.subject->attempt;
    const bool changed = std::ranges::any_of(
        first.retries, [](const Retry& retry) { return !retry.changes.empty(); });
    if (found.planned && !report.history->attempts[found.attempt].lastStep()) {
        return "Nothing here shows how far the job got, or whether work was lost. If it logs its "
               "steps in another file, open that too.";
    }
    if (isOpen && found.status == Status::Timeout && !run.nearlyDone && run.totalSteps &&
        run.lastStep == run.totalSteps) {
        return "The job had done its last step, but did not end. Find out what it was doing after "
               "that, and whether it saved its result.";
    }
    std::string text;
    if (isOpen && run.nearlyDone) {
        text = describeSavedStep(run) +
               ", so that checkpoint may serve as the result without another restart.";
    }
    // The usual advice may be just what the later attempts tried.
    if (text.empty() || !changed) {
        text += ' ' + usualAdviceOn(found);
    }
    if (!found.retryOf) {
        text += describeRetries(report, found);
    } else if (first.category == Category::Unknown) {
        text += fmt::format(" Attempt {} had ended too, for a reason that the logs do not show.",
                            first.attempt + 1);
    } else if (!isOpen) {
        text += fmt::format(
            " This attempt got no further than attempt {}, which had failed with \"{}\".",
            first.attempt + 1, kindOf(first));
    } else if (!std::ranges::all_of(first.retries, &Retry::failedAlike)) {
        text +=
            fmt::format(" Fixing this alone may not be enough. Attempt {} had failed with \"{}\", "
                        "and no attempt since has reached a later step.",
                        first.attempt + 1, kindOf(first));
    } else {
        text +=
            fmt::format(" Restarting has not helped: no attempt since attempt {} got any further.",
                        first.attempt + 1);
    }
    return std::string(trimmed(text));
}

std::string describeConfidence(const Incident& incident) {
    static constexpr std::array words{"The reason is unknown.",
                                      "This cause is likely, but not certain.",
                                      "This cause is certain."};
    const std::string other = describeRunnerUp(incident);
    const std::string settle = whatWouldSettle(incident);
    const char* lead =
        incident.confidence == Confidence::Unknown ? " One possibility: " : " It could also be: ";
    return fmt::format("{}{}{}{}", words.at(indexOf(incident.confidence)),
                       other.empty() ? "" : lead + other + '.', settle.empty() ? "" : " ", settle);
}

std::vector<ChainLink> chainOf(const Incident& incident) {
    const Incident& found = incident.found();
    std::vector<ChainLink> links;
    for (const FaultGroup& group : found.chain) {
        std::string part = group.first->role == Role::Response ? "Then stopped" : "Symptom";
        if (group.first == found.fault) {
            static constexpr std::array parts{"First sign", "Likely cause", "Cause"};
            part = parts.at(indexOf(found.confidence));
        }
        const std::string times =
            group.count > 1 && group.ranks.size() <= 1 ? formatCount(group.count, "time") : "";
        const std::string place = describeCulprits({"", "", "", group.hosts, group.ranks});
        links.push_back(
            {part, titleOf(*group.first),
             fmt::format("{}{}{}", place, place.empty() || times.empty() ? "" : " · ", times),
             cite(*group.first, fmt::format("{}: {}", part, titleOf(*group.first)))});
    }
    return links;
}

} // namespace badput
