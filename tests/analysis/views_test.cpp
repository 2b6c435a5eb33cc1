#include "core/analysis/views/navigation.h"
#include "core/report/search.h"
#include "core/words/views.h"
#include "tests/support/fixtures.h"

#include <fmt/format.h>

namespace badput::test {

class ViewsTest : public QObject {
    Q_OBJECT

    static Heatmap heatmapOf(const Run& run, const HeatmapOptions& options,
                             std::optional<TimeRange> range = {}) {
        Progress progress;
        return run.heatmap(options, range.value_or(run.history().window), 100, 16, progress);
    }

    static float meanOf(const HeatBand& band) {
        float sum = 0;
        for (const HeatCell& cell : band.cells) {
            sum += cell.value;
        }
        return sum / static_cast<float>(band.cells.size());
    }

    Folder folder_;
    std::shared_ptr<const Run> run_;

private slots:
    void initTestCase() {
        Scenario scenario;
        scenario.pp = 2;
        scenario.dp = 8;
        scenario.steps = 1500;
        scenario.telemetryEvery = 0;
        scenario.saveEvery = scenario.evalEvery = 10'000;
        scenario.slowdowns = {{SlowCause::Straggler, 1, 1500, 0.2, {37}},
                              {SlowCause::StageImbalance, 1, 1500, 0.2}};
        run_ = openRun(folder_.write("a", simulated(scenario).events));
    }

    void oneSlowRankShowsAmongFoldedRowsAndAHeavyStageDoesNot() {
        const Heatmap heatmap = heatmapOf(*run_, {});
        QCOMPARE(heatmap.bands.size(), 16U);
        QVERIFY(heatmap.columns.size() <= 150);
        for (std::size_t band = 0; band < 16; ++band) {
            const float severity = heatmap.severity(meanOf(heatmap.bands[band]));
            QVERIFY(band == 37 / 8 ? severity > 0.7F : severity < 0.1F);
        }
        QCOMPARE(heatmap.bands[4].cells[50].rank, 37);
    }

    void rowsGroupSortAndScroll() {
        QCOMPARE(heatmapOf(*run_,
                           {.measure = {}, .grouping = Grouping::ByHost, .order = RowOrder::Worst})
                     .bands.at(0)
                     .label,
                 "node004");
        QCOMPARE(heatmapOf(*run_, {.measure = Measure::OwnWork,
                                   .grouping = Grouping::ByStage,
                                   .order = RowOrder::Worst})
                     .bands.at(0)
                     .label,
                 "stage 1");
        QCOMPARE(
            heatmapOf(*run_, {.measure = {}, .firstRow = 500, .rowCount = 10}).bands.at(0).label,
            "rank 118");
    }

    void zoomingInGivesSingleSteps() {
        const std::vector<Step>& steps = run_->history().attempts.at(0).steps;
        const Heatmap heatmap =
            heatmapOf(*run_, {}, steps.at(700).range.unitedWith(steps.at(719).range));
        QCOMPARE(heatmap.columns.size(), 20U);
        QCOMPARE(heatmap.columns[0].first, 701);
        QCOMPARE(heatmap.columns[0].last, 701);
    }

    void anEmptyHeatmapSaysWhatToLog() {
        const Folder folder;
        VERIFY_CONTAINS(
            describeCells(heatmapOf(*openRun(folder.write("a", failedRun().text())), {})),
            "badput record");
        const auto bare =
            openRun(folder.write("b", Log().steps(0, 1, 2, 10, R"("rank":0)").text()));
        QCOMPARE(heatmapOf(*bare, {}).measure, Measure::StepTime);
        VERIFY_CONTAINS(whyEmpty(heatmapOf(*bare, {Measure::Data})), R"("data")");
        VERIFY_CONTAINS(whyEmpty(heatmapOf(*bare, {{}, Grouping::ByHost})), R"("host")");
    }

    void aTimelineIsBoundedByItsColumns() {
        const Timeline timeline = run_->timeline(run_->history().window, 50);
        QVERIFY(timeline.states.size() < 20);
        QVERIFY(timeline.tracks[Track::StepTime].points.size() <= 60);
        QCOMPARE(timeline.tracks[Track::Progress].points.back().last, 1500.0);
    }

    void aRollbackIsADropInProgress() {
        const Folder folder;
        const auto run = openRun(folder.write("a", failedRun().text()));
        const Timeline timeline = run->timeline(run->history().window, 1000);
        QCOMPARE(timeline.tracks[Track::Progress].points.at(4).last, 5.0);
        QCOMPARE(timeline.tracks[Track::Progress].points.at(5).first, 3.0);
        QCOMPARE(timeline.marks.size(), 3U);
    }

    void searchFindsHostsAndSteps() {
        const Folder folder;
        const auto run = openRun(folder.write("a", failedRun().text()));
        const Report report = run->report();
        QCOMPARE(search(report, "GPU-7").at(0).focus.incident, 0U);
        QCOMPARE(search(report, "step 4").at(0).title, "Step 4 (discarded)");
        QVERIFY(search(report, "zebra").empty());
    }

    void aLeakShowsInTheMemoryOfALogAndOfTheRecorder() {
        std::string console;
        Log events;
        events.start(0).steps(0, 1, 40);
        for (int step = 1; step <= 40; ++step) {
            console += fmt::format(
                "[titan] 2025-06-01 10:{:02}:00,000 - root - INFO - step: {}  loss: 2.0  memory: "
                "{}.00GiB(50.00%)  tps: 1,000  tflops: 100.0  mfu: 10.00%\n",
                step, step, 30 + step);
            for (const int rank : {0, 1}) {
                events.add("metric", 10 * step - 5,
                           fmt::format(R"("rank":{},"gpu_memory_gb":{})", rank, 30 + rank * step));
            }
        }
        const Folder folder;
        for (const auto& [name, text, highest] :
             {std::tuple("console", console, 70.0), {"events", events.text(), 70 / 1.073741824}}) {
            const auto run = openRun(folder.write(name, text));
            const Series memory = run->timeline(run->window(), 400).tracks[Track::Memory];
            QVERIFY(memory.points.size() >= 39 &&
                    std::ranges::is_sorted(memory.points, {}, &SeriesPoint::last));
            COMPARE_NEAR(memory.high, highest, 1e-6);
        }
    }
};

BADPUT_SUITE(ViewsTest)

} // namespace badput::test

#include "views_test.moc"
