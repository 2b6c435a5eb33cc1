#include "core/import/logs/kernel_log.h"

#include "core/import/launches/log_clock.h"
#include "core/import/text/cited_lines.h"
#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/model/limits.h"
#include "core/model/text.h"
#include "core/rules/signatures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace badput {
namespace {

bool isKernelLog(std::string_view head) {
    static const RE2 form(
        R"(^(?:[\w.-]+: )?(?:\[ *\d+\.\d{6}\] |\[\w{3} \w{3} +\d+ [\d:]{8} \d{4}\] |\w+ *:\w+ *: |)"
        R"(\d+,\d+,\d+,[-c+][;,]|[\d-]{10}T[\d:]{8},\d{6}[+-][\d:]{4,5} |.{15,33} \S+ kernel: ))",
        RE2::Latin1);
    int lines = 0;
    int alike = 0;
    for (std::string_view rest = head; !rest.empty() && lines < 20; ++lines) {
        alike += contains(takeLine(rest), form) ? 1 : 0;
    }
    return (alike > 0 && alike * 3 >= lines * 2) || holds(head, " kernel: NVRM: ");
}

class KernelLogReader {
public:
    KernelLogReader(SourceId source, RecordSink& sink, RecordCounts& counts)
        : source_(source), sink_(&sink), counts_(&counts) {}

    /// Returns whether the line is cited.
    bool read(std::string_view text, std::int64_t number) {
        ++counts_->records;
        const auto stamp = findStamp(text, 40);
        now_ = stamp ? clock_.read(*stamp, number) : now_;
        Named found;
        const Signature* signature = signatures_->find(text, &found);
        // The programs on a host log errors of their own here, which are not the job's.
        if (signature == nullptr || signature->general || signature->status ||
            (signature->layer != FaultLayer::Outside && !isHardware(signature->category) &&
             signature->category != Category::Oom)) {
            return false;
        }
        if (!stamp) {
            ++counts_->skipped;
            sink_->add(Problem{{source_, number},
                               fmt::format("{}, but its time counts from an unknown boot; save the "
                                           "log with `dmesg --time-format iso`",
                                           signature->titleWith(found))});
        }
        static const RE2 address(R"(PCI:([[:xdigit:]:.]+))", RE2::Latin1);
        static const RE2 named(R"(^([\w.-]+): \[|\s([\w.-]+) kernel: )", RE2::Latin1);
        std::array<std::string, 3> names;
        contains(text, address, names.data());
        contains(text, named, &names[1], &names[2]);
        // One fault prints many lines.
        const Time time = stamp ? *now_ : undated;
        const auto [last, isNew] = lastOfKind_.try_emplace(
            fmt::format("{} {}", signature->titleWith(found), fmt::join(names, " ")), time);
        if (!isNew && time >= last->second && time - last->second < std::chrono::seconds(2)) {
            return !stamp;
        }
        last->second = time;
        FaultRecord& fault = sink_->facts().faults.emplace_back();
        fault.time = stamp ? inOrderOfLines(time) : time;
        fault.estimated = !stamp;
        fault.part = stamp ? ReportPart::Line : ReportPart::Untimed;
        fault.message = shortened(trimmed(text), limits::excerptBytes);
        fault.host = names[1] + names[2];
        fault.where = {source_, number};
        return true;
    }

    void serialize(ReaderState& state) { state(clock_, now_, lastFault_, lastOfKind_); }
    std::optional<Time> now() const { return now_; }
    const LogClock& clock() const { return clock_; }

private:
    /// The lines of one fault share a timestamp, and the first says most. A nanosecond for each
    /// keeps their order.
    Time inOrderOfLines(Time time) {
        const bool shared = lastFault_ >= time && *lastFault_ - time < std::chrono::microseconds(1);
        lastFault_ = shared ? *lastFault_ + Duration(1) : time;
        return *lastFault_;
    }

    SourceId source_;
    RecordSink* sink_;
    RecordCounts* counts_;
    std::shared_ptr<const SignatureTable> signatures_ = SignatureTable::current();
    LogClock clock_;
    std::optional<Time> now_;
    std::optional<Time> lastFault_;
    std::map<std::string, Time> lastOfKind_;
};

void readKernelLog(Reading& file) {
    KernelLogReader reader(file.id(), file, file.counts());
    file.remember(reader);
    readCitedLines(file,
                   {[&](const ScannedLine& line) { return reader.read(line.text, line.number); },
                    [&] { return reader.now(); }});
    reader.clock().finish(file.id(), file.input().path(), file.facts(), file.counts());
}

} // namespace

const Format kernelLogFormat{"kernel-log", isKernelLog,   nullptr,
                             nullptr,      readKernelLog, {.coversOtherJobs = true}};

} // namespace badput
