#pragma once

#include "core/analysis/goodput/ledger_index.h"
#include "core/analysis/goodput/step_index.h"
#include "core/analysis/incidents/annotations.h"
#include "core/analysis/incidents/post_mortem.h"

namespace badput {

/// All that is known of a run, whatever range is later asked about. Each member is the result of
/// one stage, is made from those above it, and never changes. They point into one another, and into
/// the arguments, so it can be neither copied nor moved.
class Analysis {
public:
    /// Throws `NothingToShow` if no record says when the job ran.
    Analysis(const CaseFile& file, std::span<const Source> sources, const Assembly& assembly,
             const Derived& derived, const UserSettings& user, const UserSettings& defaults = {});
    Analysis(const Analysis&) = delete;
    Analysis& operator=(const Analysis&) = delete;
    ~Analysis() = default;

    /// The results of the stages that run side by side.
    struct Measured {
        Ledger ledger;
        Utilisation utilisation;
        StepIndex stepIndex;
        Slowdowns slowdowns;
        std::map<std::string, std::string> newDiagnoses; ///< That the file does not keep yet.
    };

    const History history;
    const Measured measured;
    const Incidents incidents;
    const PostMortem postMortem;
    const LedgerIndex ledgerIndex;

    const Ledger& ledger() const { return measured.ledger; }
    const StepIndex& stepIndex() const { return measured.stepIndex; }
    const Slowdowns& slowdowns() const { return measured.slowdowns; }
};

} // namespace badput
