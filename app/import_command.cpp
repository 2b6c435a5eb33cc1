#include "app/open_input.h"
#include "app/terminal_progress.h"
#include "core/report/phrases.h"

#include <iostream>

namespace badput::app {

void execute(const ImportCommand& command) {
    const InputOptions& input = command.input;
    importCase(input.paths, command.output, parseAssignments(input.assignments),
               TerminalProgress().progress(), input.threads);
    InputOptions written;
    written.paths = {command.output};
    const OpenedInput opened = openInput(written);
    std::cout << command.output.string() << ": " << describeSources(opened.report) << '\n';
}

} // namespace badput::app
