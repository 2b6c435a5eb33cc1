#include "core/import/console/lsf.h"

#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/model/limits.h"
#include "core/model/text.h"
#include "core/rules/signatures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput {
namespace {

class LsfReader : public FrameworkReader {
public:
    explicit LsfReader(const ReaderContext& context) : writer_(context.writer) {}

    /// The report quotes the job's script, whose lines must not be taken for its output.
    bool readAside(const ParsedLine& line) override {
        if (line.text.starts_with("Subject: Job ")) {
            finish();
            begin(line.text);
        } else if (job_ && line.text.starts_with("The output (if any)")) {
            end(holds(line.text, "follows"));
        } else if (job_ && writer_->where().line > job_->where.line + longestReport) {
            finish();
        } else if (job_ && (line.text.starts_with("-----") || inScript_)) {
            inScript_ = inScript_ != line.text.starts_with("-----");
        } else if (job_) {
            readOutcome(line.text);
            readPlaceAndTime(line.text);
        }
        return job_ || line.text.starts_with("Sender: LSF System");
    }

    void finish() override {
        if (job_) {
            end(false);
        }
    }

    void serialize(ReaderState& state) override { state(job_, hosts_, inScript_); }

private:
    /// LSF quotes only the start of a long script. This bounds a report that was cut off.
    static constexpr std::int64_t longestReport = 400;

    void begin(std::string_view subject) {
        static const RE2 form(R"(^Subject: Job (\d+(?:\[\d+\])?): <(.*?)> .*(Done|Exited))",
                              RE2::Latin1);
        LaunchRecord job;
        if (std::string outcome; contains(subject, form, &job.jobId, &job.experiment, &outcome)) {
            job.where = writer_->where();
            job.kind = LaunchKind::Allocation;
            job.console = true;
            job.status = outcome == "Done" ? Status::Completed : Status::Failed;
            job_ = std::move(job);
        }
    }

    void readPlaceAndTime(std::string_view text) {
        static const RE2 host(R"(^(?:Job was executed on host\(s\)| {8,}) <(?:\d+\*)?([\w.-]+)>)",
                              RE2::Latin1);
        if (std::string name;
            contains(text, host, &name) && std::ranges::count(hosts_, name) == 0) {
            hosts_.push_back(name);
        }
        const auto time = [&]() -> std::optional<Time> {
            const auto stamp = findStamp(textAfter(text, " at ").value_or(""), 3);
            return stamp ? std::optional(writer_->clock().read(*stamp, writer_->where().line))
                         : std::nullopt;
        };
        if (text.starts_with("Job <") && holds(text, " was submitted ")) {
            job_->submitted = time();
        } else if (text.starts_with("Started at")) {
            job_->begin = time();
        } else if (!job_->end &&
                   (text.starts_with("Terminated at") || text.starts_with("Results reported"))) {
            job_->end = time();
            job_->endLine = writer_->where().line;
        }
    }

    void readOutcome(std::string_view text) {
        if (!job_->end || !(text.starts_with("TERM_") || text.starts_with("Exited "))) {
            return;
        }
        if (const Signature* signature = SignatureTable::current()->find(text)) {
            job_->status =
                text.starts_with("TERM_") ? signature->status.value_or(job_->status) : job_->status;
            FaultRecord& fault = writer_->sink().facts().faults.emplace_back();
            fault.time = *job_->end;
            fault.message = shortened(trimmed(text), limits::excerptBytes);
            fault.where = writer_->where();
            writer_->sink().add(Excerpt{fault.where, fault.message});
        }
    }

    void end(bool outputFollows) {
        job_->hosts = fmt::to_string(fmt::join(std::exchange(hosts_, {}), ","));
        inScript_ = false;
        writer_->addAllocation(*std::exchange(job_, std::nullopt), outputFollows);
    }

    LaunchWriter* writer_;
    std::optional<LaunchRecord> job_; ///< While its report is being read.
    std::vector<std::string> hosts_;
    bool inScript_ = false;
};

} // namespace

const FrameworkReaderKind lsfReader{"lsf", "^Subject: Job ", makeReader<LsfReader>};

} // namespace badput
