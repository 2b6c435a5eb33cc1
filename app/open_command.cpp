#include "app/options.h"
#include "ui/window/main_window.h"

#include <QApplication>

namespace badput::app {

void execute(const OpenCommand& command) {
    const InputOptions& input = command.input;
    const ui::OpenRequest request{input.paths, command.demo, parseAssignments(input.assignments),
                                  input.from,  input.to,     {input.threads, command.follow}};
    if (command.follow && (input.paths.empty() || std::ranges::count(input.paths, "-") > 0 ||
                           !input.from.empty() || !input.to.empty())) {
        throw UsageError(
            "--follow needs files or a folder, and shows the whole run: leave out --from and --to");
    }
#ifdef __linux__
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                            qEnvironmentVariableIsEmpty)) {
        throw Error(
            "there is no display for the window. `badput report` and `badput export` need none");
    }
#endif
    int argc = 1;
    std::string name = "badput";
    std::array<char*, 2> argv{name.data(), nullptr};
    const QApplication application(argc, argv.data());
    ui::prepareApplication();
    ui::MainWindow window(request.demo || !request.paths.empty() ? std::optional(request)
                                                                 : std::nullopt);
    window.show();
    QApplication::exec();
}

} // namespace badput::app
