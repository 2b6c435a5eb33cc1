#include "core/run/analysis.h"

#include "core/analysis/history/ledger.h"
#include "core/analysis/slowdowns/diagnosis.h"
#include "core/analysis/slowdowns/slowdowns.h"
#include "core/analysis/steps/derive.h"

#include <future>

namespace badput {

Analysis analyseRun(const CaseFile& file, std::span<const Source> sources, const Assembly& assembly,
                    const Derived& derived, const UserSettings& user) {
    Analysis analysis{buildHistory(assembly, derived,
                                   stepChunkKind(file, assembly) == ChunkKind::TraceSteps, user),
                      {}};
    History& history = analysis.history;
    // Slowdowns need no ledger, and write only the findings and the steps' shares in them.
    auto slowdowns = std::async(std::launch::async, [&] { findSlowdowns(history, derived); });
    cutLedger(history);
    Diagnoser diagnoser(history, file, sources);
    diagnoser.findUtilisation();
    slowdowns.get();
    diagnoser.diagnoseFindings();
    analysis.diagnoses = diagnoser.takeAdded();
    return analysis;
}

} // namespace badput
