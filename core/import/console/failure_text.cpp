#include "core/import/console/failure_text.h"

#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/model/limits.h"
#include "core/model/secrets.h"
#include "core/model/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {
namespace {

/// A traced shell command, a C++ frame, what a logger failed to log, or a traceback quoted in one
/// line.
bool isQuoted(std::string_view text) {
    static const RE2 code(R"(^(?:\++ |frame #|Message: ['"]|Arguments: |#)|last\):\\n)",
                          RE2::Latin1);
    return contains(text, code);
}

/// Programs print the exceptions that they catch, and indent their settings and quoted code.
bool isCredible(const Signature& signature, const ReportTracker::Placed& placed, bool warning) {
    if (signature.status || signature.layer == FaultLayer::Launcher) {
        return !signature.general || placed.part == ReportPart::Exception;
    }
    const bool indented = placed.text.starts_with("  ") || placed.text.starts_with('\t');
    if (placed.part == ReportPart::Exception) {
        return true;
    }
    if (signature.general) {
        return signature.role == Role::Primary && placed.part == ReportPart::Detail;
    }
    if (indented) {
        return signature.layer == FaultLayer::Outside || signature.role == Role::Timeout ||
               (placed.part == ReportPart::Detail && signature.role == Role::Primary);
    }
    const bool ofProgram =
        signature.category == Category::User || signature.category == Category::Software;
    return !warning || !ofProgram || signature.layer == FaultLayer::Outside;
}

/// A fault is stored with only so much of its line, and is classified again from that. Launchers
/// print a whole command line before its exit code, so the part that matters may lie far in.
std::string tellingPart(std::string_view line, std::size_t kept, const Signature& signature,
                        const SignatureTable& table) {
    constexpr std::size_t headBytes = 40;
    constexpr std::size_t windowBytes = 600;
    constexpr std::size_t strideBytes = 25;
    std::string text = withoutSecrets(std::string(line));
    if (table.find(shortened(text, kept)) == &signature) {
        return text;
    }
    const auto wordBefore = [&](std::size_t at) {
        const std::size_t space = text.rfind(' ', std::max(at, strideBytes) - strideBytes);
        return space == std::string::npos ? headBytes : std::max(space, headBytes);
    };
    const auto partFrom = [&](std::size_t at) {
        return shortened(text, headBytes) +
               shortened(std::string_view(text).substr(at), windowBytes);
    };
    // From the end, so that only a few words come before those that matter.
    for (std::size_t at = wordBefore(text.size()); at > headBytes; at = wordBefore(at)) {
        if (table.find(partFrom(at)) == &signature) {
            const std::size_t earlier = wordBefore(at);
            return partFrom(earlier > headBytes && at - earlier < 2 * strideBytes ? earlier : at);
        }
    }
    return text;
}

} // namespace

void FailureText::readFacts(const ParsedLine& line) {
    const std::string_view text = line.text;
    static const RE2 version(
        R"((NCCL|torch|deepspeed|Driver) (?:[Vv]ersion|info)[ .:]+(\d[\w.+]*\w))", RE2::Latin1);
    static const RE2 job(R"((?:SLURM_JOB_?ID=|StepId=|\*\*\* (?:JOB|STEP) )(\d+))", RE2::Latin1);
    std::string library;
    std::string number;
    if (contains(text, version, &library, &number) && !holds(text, "requires")) {
        writer_->set(std::string(versionPrefix) + lowercase(library), number);
    }
    contains(text, job, &writer_->launch().jobId);
    static const RE2 hosts(R"(SLURM_(?:JOB_)?NODELIST(?:=|: +)([a-zA-Z][\w.,\[\]-]*)\s*$)",
                           RE2::Latin1);
    contains(text, hosts, &writer_->launch().hosts);
    writer_->places().read(line.speaker, text, writer_->where());
}

/// A launcher reports on another process. Slurm's messages also carry the label of whichever task
/// shares their pipe.
void FailureText::findSubject(LoggedFault& fault, const Signature& signature,
                              std::string& host) const {
    static const RE2 process(R"(([\w.-]+):(\d{1,9}):\d+ \[\d+\] )", RE2::Latin1);
    static const RE2 child(R"(\(pid: (\d{1,9})\)|received by PID (\d{1,9}))", RE2::Latin1);
    static const RE2 tasks(R"(srun: error: ([\w.-]+): (?:task (\d{1,6})|tasks))", RE2::Latin1);
    std::string first;
    std::string second;
    if (contains(fault.message, tasks, &host, &first)) {
        fault.speaker = {first.empty() ? Maybe<std::int32_t>() : std::stoi(first), {}, {}, host};
    } else if (holds(fault.message, "srun: ") ||
               (signature.bystander && signature.layer == FaultLayer::Outside)) {
        fault.speaker = {};
    } else if (holds(fault.message, "slurmstepd")) {
        fault.speaker = {fault.speaker.task, {}, {}, fault.speaker.host};
    } else if (signature.layer == FaultLayer::Launcher &&
               contains(fault.message, child, &first, &second)) {
        fault.process = std::stoll(first + second);
        fault.speaker.rank = fault.speaker.local = {};
        fault.part =
            writer_->places().wasToldToStop(*fault.process) ? ReportPart::Cleanup : fault.part;
    } else if (contains(fault.message, process, &host, &first)) {
        fault.speaker.host = host;
        fault.process = std::stoll(first);
    }
}

void FailureText::readFault(const ParsedLine& line, const ReportTracker::Placed& placed) {
    Named named;
    const Signature* signature = signatures_->find(placed.text, &named);
    if (signature == nullptr && placed.part == ReportPart::Exception) {
        signature = &signatures_->anyException();
    }
    // A step line that shows such a loss is a step, and the job may well go on.
    if (signature == nullptr || isQuoted(placed.text) ||
        (signature->role == Role::Harmless && signature->category == Category::Unknown) ||
        (line.isStep && signature->category == Category::Numerics)) {
        return;
    }
    const bool warning = placed.part != ReportPart::Exception && isLoggedAsWarning(placed.text);
    if (!isCredible(*signature, placed, warning)) {
        return;
    }
    const std::int64_t number = writer_->where().line;
    // A launcher's line has no label of a rank, but is not the rest of the line before it.
    LoggedFault fault{placed.text, line.time,
                      signature->layer == FaultLayer::Launcher ? line.speaker : placed.speaker};
    // Slurm, and loggers with long names, print the time further into the line than others.
    const std::string_view afterLogger =
        line.text.starts_with("ERROR:") ? textAfter(line.text, ":[").value_or("") : "";
    if (const auto stamp =
            findStamp(textAfter(line.text, "CANCELLED AT ").value_or(afterLogger), 0);
        stamp && !fault.time) {
        fault.time = writer_->clock().read(*stamp, number);
    }
    // What a launcher or the scheduler says is never part of the message before it.
    const bool standsAlone = signature->status && placed.part != ReportPart::Exception;
    const bool isMereWarning = warning && !signature->status && signature->role != Role::Timeout;
    fault.part = isMereWarning ? ReportPart::Warning : placed.part;
    fault.part = standsAlone ? ReportPart::Line : fault.part;
    fault.firstLine = standsAlone ? number : placed.firstLine;
    fault.caught = placed.caught && !standsAlone;
    fault.raisedIn = placed.raisedIn;
    fault.endsLaunch = signature->status.has_value();
    fault.startsAnew = placed.afterQuiet && !placed.caught &&
                       placed.part == ReportPart::Exception &&
                       signature->layer <= FaultLayer::Program && signature->role != Role::Response;
    constexpr std::size_t comparedBytes = 24;
    const std::string kind = signature->general && signature->role == Role::Fallback
                                 ? std::string(trimmed(placed.text).substr(0, comparedBytes))
                                 : signature->title + named.code + named.peer +
                                       fmt::to_string(fmt::join(named.ranks, ","));
    fault.kind = kind;
    fault.exception = signature->general ? fault.kind.substr(0, fault.kind.find(':')) : "";
    if (signature->layer == FaultLayer::Launcher && !holds(line.text, "srun: ") &&
        !holds(line.text, "slurmstepd")) {
        writer_->places().markLauncherInTask();
    }
    std::string host;
    findSubject(fault, *signature, host);
    // Lines without labels may say themselves whose they are.
    if (const Named reporter = signatures_->reporterOf(placed.text);
        !fault.speaker.rank && !reporter.ranks.empty()) {
        fault.speaker.rank = reporter.ranks.front();
    }
    std::string part;
    // A message may also be glued to a step's line, whose start would be a poor quotation.
    constexpr std::size_t quotedBytes = 160;
    if (const std::size_t kept = line.isStep ? quotedBytes : limits::excerptBytes;
        fault.message.size() > kept) {
        fault.message = part = tellingPart(fault.message, kept, *signature, *signatures_);
    }
    writer_->add(fault);
    if (!standsAlone) {
        reports_.markFault(line, number, signature->wraps && signature->role == Role::Symptom);
    }
}

void FailureText::read(const ParsedLine& line) {
    const auto placed = reports_.read(line, writer_->where().line);
    const bool isOwnCancel =
        stepEnded_ && holds(line.text, "*** STEP ") && !holds(line.text, "DUE TO");
    if (placed && !isOwnCancel) {
        stepEnded_ = holds(line.text, "Terminating StepId=") ||
                     (stepEnded_ && !holds(line.text, "*** JOB "));
        readFacts(line);
        readFault(line, *placed);
    } else if (const auto stamp =
                   isOwnCancel ? findStamp(textAfter(line.text, "CANCELLED AT ").value_or(""), 0)
                               : std::nullopt) {
        writer_->boundFaults(writer_->clock().read(*stamp, writer_->where().line));
    }
}

} // namespace badput
