#include "core/analysis/goodput/analysis.h"

#include "core/analysis/incidents/incidents.h"
#include "core/analysis/slowdowns/diagnosis.h"
#include "core/analysis/slowdowns/slowdowns.h"
#include "core/analysis/steps/step_reader.h"

#include <future>

namespace badput {

namespace {

Analysis::Measured measure(const History& history, const CaseFile& file,
                           std::span<const Source> sources, const Derived& derived) {
    auto slowdowns =
        std::async(std::launch::async, findSlowdowns, std::cref(history), std::cref(derived));
    Ledger ledger = cutLedger(history);
    Diagnoser diagnoser(history, file, sources);
    const Utilisation utilisation = diagnoser.utilisation(ledger);
    return {std::move(ledger), utilisation, StepIndex(history),
            diagnoser.diagnosed(slowdowns.get()), diagnoser.takeAdded()};
}

} // namespace

Analysis::Analysis(const CaseFile& file, std::span<const Source> sources, const Assembly& assembly,
                   const Derived& derived, const UserSettings& user, const UserSettings& defaults)
    : history(buildHistory(assembly, derived, hasOnlyTraces(file, assembly), user, defaults)),
      measured(measure(history, file, sources, derived)),
      incidents(annotate(findIncidents(history, derived.ranks), Anchors(history, sources), user)),
      postMortem(examineRun(history, incidents.all)), ledgerIndex(history, ledger(), slowdowns()) {}

} // namespace badput
