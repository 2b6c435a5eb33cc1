#include "core/report/post_mortem_document.h"
#include "core/run/user_defaults.h"
#include "core/simulate/trace_writer.h"
#include "core/words/headline.h"
#include "core/words/phrases.h"
#include "tests/support/megatron_log.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/picture.h"
#include "ui/common/qt_text.h"
#include "ui/common/table.h"
#include "ui/common/widgets.h"
#include "ui/decide/answer_page.h"
#include "ui/documents/document_file.h"
#include "ui/documents/document_view.h"
#include "ui/evidence/loss_tree.h"
#include "ui/incidents/log_page.h"
#include "ui/trace/trace_view.h"
#include "ui/window/header.h"

namespace badput::test {

class FirstScreenTest : public QObject, WindowDriver {
    Q_OBJECT

    /// Two Slurm jobs with most of a day between them. The first step of all takes 132 s.
    bool openTwoJobs() const {
        folder->write("job/501.out", MegatronLog()
                                         .launch(0)
                                         .steps(20, 1, 1, 132)
                                         .steps(152, 2, 60)
                                         .save(742, 60)
                                         .steps(747, 61, 70)
                                         .traceback(1, "ValueError: bad batch")
                                         .text());
        folder->write("job/502.out", MegatronLog()
                                         .launch(40'000, 60, "save /runs/a/checkpoints")
                                         .steps(40'020, 61, 90)
                                         .text());
        return open(folder->path() / "job");
    }

    std::string slideText(RunChart chart) const {
        ui::Slide slide{.figure = {{}, {}, {}, chart}, .results = session().whole()};
        Progress progress;
        slide.prepare({}, progress);
        return ui::renderPicture(slide, ui::PictureFormat::Svg, ui::Theme::light()).toStdString();
    }

private slots:
    void init() { start(); }

    void cleanup() {
        window.reset();
        std::filesystem::remove(userDefaultsFile());
        QSettings().remove("criteria");
    }

    void withoutMfuTheHeaderLeadsWithUsefulTimeAndOneClickChoosesTheGpu() {
        const std::string run = R"("gpus":4,"flops_per_step":8e15)";
        QVERIFY(
            open(folder
                     ->write("a/events.jsonl",
                             Log().run(run).start(0).steps(25, 1, 10).end(125, "completed").text())
                     .parent_path()));
        QCOMPARE(textOf("Useful time"), "80.0%");
        QCOMPARE(textOf("TFLOP/s per GPU"), "200");
        for (const QLabel* label : find<ui::Header>()->findChildren<QLabel*>()) {
            QVERIFY(label->text() != "?" && label->text() != "unknown");
        }
        auto* choice = find<QComboBox>("Choose the GPU");
        QVERIFY(choice->isVisible());
        emit choice->textActivated("A100");
        QTRY_COMPARE(textOf("Model (MFU)"), "64.1%");
        QVERIFY(!choice->isVisible());
        COMPARE_JSON(Log().run(run).steps(0, 1, 3).report(),
                     R"({"run":{"gpu":"A100"},"run_origins":{"gpu":"default"}})");
        COMPARE_JSON(Log().run(R"("gpu":"L4")").steps(0, 1, 3).report(), R"({"run":{"gpu":"L4"}})");
    }

    void aPanelWithNothingToShowShrinksToOneLine() {
        QVERIFY(open(
            folder->write("a/events.jsonl", Log().start(0).steps(25, 1, 10).text()).parent_path()));
        QTRY_COMPARE(find<ui::HeatmapView>()->parentWidget()->height(), ui::oneLineHeight);
        QTRY_VERIFY(find<ui::TimelineView>()->height() + find<ui::WaterfallView>()->height() > 440);
    }

    void idleTimeIsFoldedAndASpikeIsMarkedWithItsValue() {
        QVERIFY(openTwoJobs());
        const auto shareOfFirstJob = [&] {
            const ui::TimeScale scale = find<ui::TimelineView>()->scale();
            return (scale.xOf(session().report().attempts[0].range.end) - scale.left) /
                   scale.width();
        };
        QVERIFY(shareOfFirstJob() > 0.5);
        const ui::TimeScale scale = find<ui::TimelineView>()->scale();
        for (const double x : {200.0, 700.0, 760.0, 900.0}) {
            COMPARE_NEAR(scale.xOf(scale.timeAt(x)), x, 0.01);
        }
        VERIFY_CONTAINS(slideText(RunChart::Timeline), "up to 2 min 12 s");
        VERIFY_CONTAINS(slideText(RunChart::Waterfall), "without GPUs");
        VERIFY_CONTAINS(slideText(RunChart::Waterfall), "(main cause of ");
        press(Qt::Key_I);
        QVERIFY(shareOfFirstJob() < 0.03);
    }

    void theSlideStatesTheTimeThatNoLogCovers() {
        folder->write("job/502.out", MegatronLog().launch(1000, 60).steps(1020, 61, 90).text());
        folder->write("job/sacct",
                      "JobID|Start|End|State\n501|2026-03-01T10:00:00|2026-03-01T10:15:00|"
                      "TIMEOUT\n502|2026-03-01T10:16:40|2026-03-01T10:22:00|COMPLETED\n");
        QVERIFY(open(folder->path() / "job"));
        QCOMPARE(textOf("No record"), "15 min");
        VERIFY_CONTAINS(slideText(RunChart::Waterfall),
                        "No log covers 15 min (68.2% of the run), so the useful time could be "
                        "anywhere from 24 to 99%");
    }

    void theAttemptsAreListedAndTheLogOpensOnTheChosenBar() {
        QVERIFY(openTwoJobs());
        const QAbstractItemModel* attempts = find<ui::Table>("Attempts")->model();
        QCOMPARE(attempts->rowCount(), 2);
        QCOMPARE(attempts->index(0, 1).data().toString(), "501");
        QCOMPARE(attempts->index(1, 5).data().toString(), "61–90");
        clickBar(LossId::Rollback);
        showPage("Log");
        const auto* view = find<ui::LogView>();
        QTRY_VERIFY(view->settled() && view->page().focus);
        VERIFY_CONTAINS(view->page().rows.at(*view->page().focus).text, "iteration       61/");
    }

    void theListOfLossesGivesWayToEvidence() {
        QVERIFY(openTwoJobs());
        clickBar(LossId::Rollback);
        QVERIFY(find<ui::LossTree>()->isHidden());
        QTest::mouseClick(find<QPushButton>("lossesHeading"), Qt::LeftButton);
        QTRY_VERIFY(find<ui::LossTree>()->height() > 80);
    }

    void aLoneTraceOpensOnOneStep() {
        Scenario scenario;
        scenario.steps = 30;
        simulateTraces(scenario, {Log::at(0), 11, 4, 2}, folder->path() / "trace");
        QVERIFY(open(folder->path() / "trace"));
        QVERIFY(find<ui::TraceView>()->isVisible());
        COMPARE_NEAR(ratio(session().zoom().length(), *session().report().steps.median), 1, 0.05);
    }

    void acceptanceStartsFromCriteriaThatCanBeEdited() {
        QVERIFY(open(folder->write("a/events.jsonl", failedRun().text()).parent_path()));
        showPage("Decide");
        showPage("Acceptance");
        const auto answer = [&] {
            return QString::fromStdString(toText(find<ui::AnswerPage>("Acceptance")->document()));
        };
        QTRY_VERIFY(answer().contains("not accepted"));
        find<QPlainTextEdit>("Criteria")->setPlainText("min_goodput = 10%");
        QTRY_VERIFY(answer().contains(": accepted"));
    }

    void thePostMortemIsEditedBesideItsPreviewAndTheEditsAreKept() {
        QVERIFY(openTwoJobs());
        press(Qt::Key_P, Qt::ControlModifier);
        find<QLineEdit>("Report title")->setText("The Monday outage");
        find<QPlainTextEdit>("Summary")->setPlainText("A bad shard.");
        find<QLineEdit>("Attempt 1")->setText("Shard 7 was empty");
        find<QPlainTextEdit>("Action")->setPlainText("Check every shard.");
        find<QLineEdit>("Owner")->setText("data team");
        const auto* preview = find<QDialog>()->findChild<ui::DocumentView*>();
        QTRY_VERIFY(toText(preview->document()).find("Attempt 1: Shard 7 was empty") !=
                    std::string::npos);
        QTest::mouseClick(find<QPushButton>("savePostMortem"), Qt::LeftButton);
        QVERIFY(window->close());
        const auto run = openRun(folder->path() / "job");
        const std::string text = toText(writePostMortem(run->report(), {}));
        for (const char* part : {"The Monday outage", "A bad shard.", "Shard 7 was empty",
                                 "Check every shard. (Owner: data team)"}) {
            VERIFY_CONTAINS(text, part);
        }
    }

    void markdownCanKeepItsChartsAsFiles() {
        QVERIFY(openTwoJobs());
        const Document document = writePostMortem(session().report(), {});
        Progress progress;
        const std::string text = ui::renderDocument(
            document, DocumentFormat::Markdown,
            ui::prepareFigures(document, session().whole(), progress), session().report(), false,
            ui::chartFilesBeside(folder->path() / "my report.md", session().run()));
        VERIFY_CONTAINS(text, "[chart1]: my%20report-1-timeline.svg");
        VERIFY_CONTAINS(readFile(folder->path() / "my report-1-timeline.svg"), "<svg");
    }

    void everyTermExplainsItselfOnHover() {
        Scenario scenario;
        scenario.steps = 30;
        scenario.profiledStep = 11;
        const Simulated run = simulated(scenario);
        simulateTraces(scenario, {run.truth.profiledAt, 11, 2, 2}, folder->path() / "a");
        QStringList unexplained;
        const auto check = [&](const QString& term, const QString& tip) {
            if (tip.isEmpty() && !term.isEmpty()) {
                unexplained << term;
            }
        };
        const auto checkWindow = [&] {
            for (const QTabBar* tabs : window->findChildren<QTabBar*>()) {
                for (int i = 0; i < tabs->count(); ++i) {
                    check(tabs->tabText(i), tabs->tabToolTip(i));
                }
            }
            for (const ui::Table* table : window->findChildren<ui::Table*>()) {
                for (int i = 0; i < table->model()->columnCount(); ++i) {
                    check(
                        table->model()->headerData(i, Qt::Horizontal).toString(),
                        table->model()->headerData(i, Qt::Horizontal, Qt::ToolTipRole).toString());
                }
            }
            for (const auto& [name, value] : keyFigures(session().report())) {
                check(ui::qs(name), ui::tipOfTerm(ui::qs(name)));
            }
            for (const HeadlineFigure& figure : headlineFigures(session().report())) {
                check(ui::qs(figure.name), ui::tipOfTerm(ui::qs(figure.name)));
            }
        };
        QVERIFY(open(folder->write("a/events", run.events).parent_path()));
        checkWindow();
        QVERIFY(openTwoJobs());
        checkWindow();
        for (const SettingSpec& spec : settingSpecs()) {
            check(ui::qs(spec.kind == SettingKind::Flag ? "" : spec.label),
                  ui::tipOfTerm(ui::qs(spec.label)));
        }
        QCOMPARE(unexplained.join(", "), "");
    }
};

BADPUT_SUITE(FirstScreenTest)

} // namespace badput::test

#include "first_screen_test.moc"
