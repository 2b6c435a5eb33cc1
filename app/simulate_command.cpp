#include "app/options.h"
#include "app/terminal_progress.h"
#include "core/io/text_output.h"
#include "core/simulate/simulator.h"
#include "core/simulate/trace_writer.h"

namespace badput::app {

void execute(const SimulateCommand& command) {
    const Scenario scenario = command.demo ? demoScenario() : randomScenario(command.scenario);
    Progress unseen;
    // A progress bar would garble the events, or the bar of the command that they are piped to.
    const Truth truth = command.output == "-"
                            ? simulateTo(scenario, command.output, unseen)
                            : simulateTo(scenario, command.output, TerminalProgress().progress());
    if (!command.traces.empty()) {
        simulateTraces(scenario, {truth.profiledAt, scenario.profiledStep, command.traceSteps},
                       command.traces);
    }
    if (!command.truth.empty()) {
        writeFile(command.truth, truthAsJson(truth));
    }
}

} // namespace badput::app
