#include "app/open_input.h"

namespace badput::app {

void execute(const ReportCommand& command) {
    const OpenedInput opened = openInput(command.input);
    opened.run->writeOutput(command.output, writeReport(opened.report, command.format));
}

} // namespace badput::app
