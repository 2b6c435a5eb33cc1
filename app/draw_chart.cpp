#include "app/open_input.h"
#include "ui/charts/picture.h"

#include <QApplication>
#include <QLoggingCategory>

namespace badput::app {

void drawChart(const ExportCommand& command) {
    const ui::PictureFormat format = ui::pictureFormatOf(command.output);
    OpenedInput opened = openInput(command.input);
    ui::Slide slide{fromName<ui::ChartKind>(command.chart).value_or(ui::ChartKind::Waterfall),
                    {command.width, command.height},
                    {opened.run, std::make_shared<const Report>(std::move(opened.report))}};
    Progress progress;
    slide.prepare(command.heatmap, progress);

    // The desktop's settings must not change the picture, and there may be no desktop.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    QLoggingCategory::setFilterRules("default.warning=false");
    int argc = 1;
    std::string name = "badput";
    std::array<char*, 2> argv{name.data(), nullptr};
    const QApplication application(argc, argv.data());
    const ui::Theme& theme = command.dark ? ui::Theme::dark() : ui::Theme::light();
    opened.run->writeOutput(command.output, ui::renderPicture(slide, format, theme).toStdString());
}

} // namespace badput::app
