#include "core/analysis/statistics.h"
#include "core/io/text_output.h"
#include "core/simulate/random.h"
#include "core/simulate/trace_writer.h"
#include "tests/bench/benches.h"
#include "ui/trace/trace_panel.h"
#include "ui/trace/trace_view.h"
#include "ui/window/main_window.h"

#include <QApplication>
#include <unistd.h>

namespace badput::bench {
namespace {

/// A session on the Step trace page of one simulated rank.
struct OpenTrace {
    explicit OpenTrace(const benchmark::State& state) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
        application = std::make_unique<QApplication>(argc, nullptr);
        ui::prepareApplication();
        writeTrace(file.path(), 0, static_cast<int>(state.range(0)));
        Progress progress;
        run = Run::open(std::vector{file.path()}, {}, progress);
        session = std::make_unique<ui::Session>();
    }

    void open() const {
        session->open(ui::Results::of(run, run->history().window));
        session->showTrace(run->history().traces->profiles.front().extent);
    }

    int argc = 0;
    std::unique_ptr<QApplication> application;
    TemporaryFile file = TemporaryFile::scratch();
    std::shared_ptr<const Run> run;
    std::unique_ptr<ui::Session> session;
};

/// Random zooms from the whole trace to a microsecond, each followed by pans.
void panAndZoom(benchmark::State& state) {
    OpenTrace trace(state);
    ui::Session& session = *trace.session;
    ui::TraceView view(session);
    trace.open();
    view.resize(1920, 1080);
    view.show();
    view.showWindow(traceWindows(session.run()->traces()).front());
    while (!view.settled()) {
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    Random random(1);
    std::vector<double> frames;
    while (state.KeepRunning()) {
        const auto start = std::chrono::steady_clock::now();
        if (const TimeRange all = session.bounds(); frames.size() % 5 == 0) {
            const Duration length = scaled(all.length(), std::pow(10, random.uniform(-8, 0)));
            const Time begin = all.begin + scaled(all.length() - length, random.uniform(0, 1));
            session.setZoom({begin, begin + length});
        } else {
            session.panBy(0.12);
        }
        view.repaint();
        frames.push_back(1e3 * toSeconds(std::chrono::steady_clock::now() - start));
    }
    state.counters["spans"] = static_cast<double>(trace.run->sources().front().counts.records);
    state.counters["p50_ms"] = quantileInPlace(frames, 0.5);
    state.counters["p95_ms"] = quantileInPlace(frames, 0.95);
}

/// From selecting a range until its tables are drawn, for random ranges from the whole trace to a
/// ten-thousandth of it.
void selectRanges(benchmark::State& state) {
    OpenTrace trace(state);
    trace.open();
    ui::TracePanel panel(*trace.session, new QWidget);
    panel.resize(1920, 400);
    panel.show();
    Progress progress;
    panel.setData(trace.run->traceData(progress));
    const auto waitForTables = [&] {
        const ui::Session& session = *trace.session;
        while (session.report().window != session.selection().value_or(session.window()) ||
               !panel.settled()) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        panel.repaint();
    };
    waitForTables();
    const TimeRange all = trace.session->bounds();
    Random random(1);
    std::vector<double> times;
    while (state.KeepRunning()) {
        const auto start = std::chrono::steady_clock::now();
        const Duration length = scaled(all.length(), std::pow(10, random.uniform(-4, 0)));
        const Time begin = all.begin + scaled(all.length() - length, random.uniform(0, 1));
        trace.session->select(TimeRange{begin, begin + length});
        waitForTables();
        times.push_back(1e3 * toSeconds(std::chrono::steady_clock::now() - start));
    }
    state.counters["p50_ms"] = quantileInPlace(times, 0.5);
    state.counters["p95_ms"] = quantileInPlace(times, 0.95);
    state.counters["most_ms"] = std::ranges::max(times);
}

} // namespace

void writeTrace(const Path& file, int rank, int steps) {
    TextOutput output(file);
    const Scenario scenario = demoScenario();
    simulateTrace(scenario, {scenario.start, 1, steps}, rank,
                  [&](std::string_view text) { output.write(text); });
    output.finish();
}

void registerTraceBenches() {
    benchmark::RegisterBenchmark("trace_pan_and_zoom", panAndZoom)
        ->Arg(3500)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond)
        ->Iterations(1000);
    benchmark::RegisterBenchmark("trace_select", selectRanges)
        ->Arg(3500)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond)
        ->Iterations(200);
}

} // namespace badput::bench
