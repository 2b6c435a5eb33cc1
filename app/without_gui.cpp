#include "app/options.h"

namespace badput::app {

void execute(const OpenCommand& /*command*/) {
    throw Error("this build has no window. Use `badput report`, or `badput import` and open the "
                "case file on a desktop");
}

void drawChart(const ExportCommand& /*command*/) {
    throw Error("this build cannot draw. Use `badput import`, and export from the case file with a "
                "build that has Qt");
}

} // namespace badput::app
