#pragma once

#include "core/import/console/report_tracker.h"
#include "core/rules/signatures.h"

namespace badput {

/// What any job may print: faults, versions, and its Slurm id.
class FailureText {
public:
    static constexpr std::string_view markers =
        R"(NCCL version |torch version |deepspeed info |Driver Version: |SLURM_JOB_?ID=|StepId=|)"
        R"(SLURM_(?:JOB_)?NODELIST|Sending process \d+ closing signal)";

    FailureText(LaunchWriter& writer, const SignatureTable& signatures)
        : writer_(&writer), signatures_(&signatures) {}

    /// While a report is under way, the lines that match no pattern are needed too.
    bool isFollowing() const { return reports_.isFollowing(writer_->where().line); }
    void read(const ParsedLine& line);
    void serialize(ReaderState& state) { state(reports_, stepEnded_); }

private:
    void readFacts(const ParsedLine& line);
    void readFault(const ParsedLine& line, const ReportTracker::Placed& placed);
    void findSubject(LoggedFault& fault, const Signature& signature, std::string& host) const;

    LaunchWriter* writer_;
    const SignatureTable* signatures_;
    ReportTracker reports_;
    bool stepEnded_ = false; ///< srun cancels a step itself when one of its tasks has failed.
};

} // namespace badput
