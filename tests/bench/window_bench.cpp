#include "core/analysis/statistics.h"
#include "core/simulate/random.h"
#include "tests/bench/benches.h"
#include "ui/overview/heatmap_view.h"
#include "ui/overview/timeline_view.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <QLoggingCategory>
#include <fmt/format.h>

#include <thread>

namespace badput::bench {
namespace {

double millisecondsOf(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return 1e3 * toSeconds(std::chrono::steady_clock::now() - start);
}

TimeRange randomPart(TimeRange all, double leastPower, Random& random) {
    const Duration length = scaled(all.length(), std::pow(10, random.uniform(leastPower, 0)));
    const Time begin = all.begin + scaled(all.length() - length, random.uniform(0, 1));
    return {begin, begin + length};
}

} // namespace

void timeWindow(const Path& run) {
    const auto start = std::chrono::steady_clock::now();
    qputenv("QT_QPA_PLATFORM", "offscreen");
    QLoggingCategory::setFilterRules("default.warning=false");
    int argc = 0;
    const QApplication application(argc, nullptr);
    ui::prepareApplication();
    ui::MainWindow window(ui::OpenRequest{{run}});
    ui::Session& session = window.session();
    window.resize(1920, 1080);
    window.show();
    const auto waitUntil = [](const auto& done) {
        while (!done()) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        QApplication::processEvents();
    };
    const auto settled = [&] {
        return session.isOpen() && window.findChild<ui::TimelineView*>()->settled() &&
               window.findChild<ui::HeatmapView*>()->settled();
    };

    waitUntil(settled);
    const double opening = toSeconds(std::chrono::steady_clock::now() - start);

    // A frame is a gesture with all that the GUI thread does before the next: results, layout and
    // painting.
    Random random(1);
    std::vector<double> frames(300);
    for (std::size_t i = 0; i < frames.size(); ++i) {
        frames[i] = millisecondsOf([&] {
            if (i % 6 == 0) {
                session.setZoom(randomPart(session.window(), -3, random));
            } else if (i % 6 < 4) {
                session.panBy(0.12);
            } else {
                session.setHover(randomPart(session.zoom(), -3, random).begin);
            }
            QApplication::processEvents();
        });
        std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(16 - frames[i]));
    }
    session.setZoom(session.window());
    waitUntil(settled);

    std::vector<double> waterfalls(21);
    std::vector<double> reports;
    for (double& waited : waterfalls) {
        const TimeRange range = randomPart(session.window(), -1, random);
        reports.push_back(millisecondsOf([&] { session.run()->report(range); }));
        waited = millisecondsOf([&] {
            session.select(range);
            waitUntil([&] { return session.report().window == range; });
        });
    }
    fmt::print("{} {} {} {}\n", opening, quantileInPlace(frames, 0.95),
               quantileInPlace(reports, 0.95), quantileInPlace(waterfalls, 0.95));
}

} // namespace badput::bench
