#pragma once

#include "core/import/logs/dialect.h"
#include "core/rules/signatures.h"

namespace badput {

/// What any job may print: faults, versions, and its Slurm id.
class FailureText : public Dialect {
public:
    static constexpr std::string_view markers =
        R"(NCCL version |torch version |deepspeed info |Driver Version: |SLURM_JOB_?ID=|StepId=|)"
        R"(^ *[\w.]*(?:Error|Exception|Interrupt)\b)";

    FailureText(LaunchWriter& writer, const SignatureTable& signatures)
        : Dialect(writer), signatures_(&signatures) {}

    void readMarked(const HeardLine& line) override;

private:
    void readFacts(std::string_view text);
    void readFault(const HeardLine& line);

    const SignatureTable* signatures_;
};

} // namespace badput
