#include "core/model/annotations.h"
#include "core/rules/user_rules.h"
#include "core/simulate/trace_writer.h"
#include "core/words/incidents.h"
#include "tests/support/fixtures.h"
#include "tests/support/log_text.h"
#include "tests/support/megatron_log.h"
#include "tests/support/nsight_file.h"
#include "ui/common/qt_text.h"
#include "ui/common/table.h"
#include "ui/decide/answer_page.h"
#include "ui/decide/sql_page.h"
#include "ui/evidence/detail_page.h"
#include "ui/evidence/evidence_card.h"
#include "ui/evidence/loss_tree.h"
#include "ui/evidence/peer_chart.h"
#include "ui/evidence/source_lines.h"
#include "ui/incidents/log_page.h"
#include "ui/incidents/story_view.h"
#include "ui/overview/heatmap_view.h"
#include "ui/overview/timeline_view.h"
#include "ui/overview/waterfall_view.h"
#include "ui/trace/trace_view.h"
#include "ui/window/export_dialog.h"
#include "ui/window/main_window.h"

#include <QAbstractItemModelTester>
#include <QPlainTextEdit>
#include <QSettings>
#include <QSplitter>
#include <QTabBar>
#include <QtWidgets>

#include <QComboBox>
#include <QTreeWidget>
#include <fmt/format.h>
#include <fstream>

namespace badput::test {

class WindowTest : public QObject, WindowDriver {
    Q_OBJECT

private slots:
    void init() {
        start();
        QVERIFY(open(folder->write("run/events.jsonl", failedRun().text()).parent_path()));
    }
    void cleanup() { window.reset(); }

    void openClickALossReadItsEvidenceAndExport() {
        QCOMPARE(textOf("Goodput"), "13.3%");
        clickBar(LossId::Stalled);
        QCOMPARE(session().lit(), (std::vector<TimeRange>{{Log::at(106), Log::at(146)}}));

        auto* tree = find<ui::LossTree>();
        if (tree->isHidden()) {
            QTest::mouseClick(find<QPushButton>("lossesHeading"), Qt::LeftButton);
            QCoreApplication::processEvents();
        }
        QTest::mouseClick(tree->viewport(), Qt::LeftButton, {},
                          tree->visualItemRect(tree->currentItem()->child(0)).center());
        QCOMPARE(textOf("detailTitle"), "Xid 79, GPU fell off the bus on gpu-7");
        QTRY_COMPARE(find<ui::SourceLines>()->lines().size(), 5U);
        QVERIFY(find<ui::SourceLines>()->citedText().contains("fallen off the bus"));

        QTest::mouseClick(find<QPushButton>("exportButton"), Qt::LeftButton);
        QTRY_VERIFY(find<ui::ExportDialog>()->ready());
        QTest::keyClick(find<QComboBox>("Format"), Qt::Key_Down);
        QTest::mouseClick(find<QPushButton>("save"), Qt::LeftButton);
        const Path file = folder->path() / "slide.svg";
        find<QLineEdit>("fileNameEdit")->setText(file.c_str());
        QTest::keyClick(find<QLineEdit>("fileNameEdit"), Qt::Key_Return);
        VERIFY_CONTAINS(readFile(file), "tiny: where the capacity went");
    }

    void aCaseFileCanBeSavedWithNamesReplaced() {
        QVERIFY(open(folder->write("a.jsonl", failedRun().text())));
        for (QAction* action : window->findChildren<QAction*>()) {
            if (action->text().contains("names replaced")) {
                action->trigger();
            }
        }
        const Path file = folder->path() / "shared.badput";
        find<QLineEdit>("fileNameEdit")->setText(file.c_str());
        QTest::keyClick(find<QLineEdit>("fileNameEdit"), Qt::Key_Return);
        QTRY_VERIFY(window->statusBar()->currentMessage().startsWith("Saved"));
        QVERIFY(readFile(file).find("gpu-7") == std::string::npos);
        VERIFY_CONTAINS(reportOfPath(file).dump(), "fell off the bus on host");
    }

    void aFailedJobsLogLeadsFromTheVerdictToItsLine() {
        MegatronLog log;
        log.launch(0).steps(20, 1, 3).traceback(1, "ValueError: <b>bad</b> batch").watchdog(651, 0);
        QVERIFY(open(folder->write("job/501.out", log.text()).parent_path()));
        QTest::mouseClick(find<QPushButton>("copyVerdict"), Qt::LeftButton);
        VERIFY_CONTAINS(QGuiApplication::clipboard()->text().toStdString(),
                        "Cause: ValueError: <b>bad</b> batch (501.out:15)");
        showPage("Incidents");
        const auto* incidents = find<ui::Table>("Incidents");
        QTest::mouseClick(incidents->viewport(), Qt::LeftButton, {},
                          incidents->visualRect(incidents->model()->index(0, 0)).center());
        QCOMPARE(textOf("detailTitle"), "ValueError on rank 1");
        QCOMPARE(find<ui::StoryView>()->story()->parts.at(1).kind, Story::PartKind::Undetected);
        QTest::mouseClick(find<ui::EvidenceCard>()->findChild<QPushButton*>(), Qt::LeftButton);
        const auto* view = find<ui::LogView>();
        QTRY_VERIFY(view->isVisible() && view->settled());
        QCOMPARE(view->page().rows.at(view->page().focus.value()).where.line, 15);
        QTest::keyClicks(find<QLineEdit>("logSearch"), "watchdog");
        QTRY_COMPARE(view->page().rows.size(), 1U);
    }

    void eachLinkOfTheChainOpensItsLine() {
        MegatronLog log;
        log.launch(0).steps(20, 1, 3).traceback(1, "ValueError: bad batch").watchdog(651, 0);
        QVERIFY(open(folder->write("job/501.out", log.text()).parent_path()));
        showPage("Incidents");
        const auto links = window->findChildren<QPushButton*>("chainLink");
        QCOMPARE(links.size(), 2);
        QCOMPARE(links.back()->accessibleName(), "Symptom: Collective timeout");
        QTest::mouseClick(links.back(), Qt::LeftButton);
        const auto* view = find<ui::LogView>();
        QTRY_VERIFY(view->isVisible() && view->settled());
        VERIFY_CONTAINS(view->page().rows.at(view->page().focus.value()).text, "Watchdog");
    }

    void aFolderOfDumpsOpensOnWhoWaitsForWhom() {
        for (int rank = 0; rank < 64; ++rank) {
            folder->write(fmt::format("dumps/rank_{}", rank), flightDump(rank, 64, 41));
        }
        window->open({{folder->path() / "dumps"}});
        auto* groups = find<ui::Table>("Ranks in the hang");
        QTRY_VERIFY(groups->isVisible());
        QCOMPARE(groups->model()->rowCount(), 2);
        QCOMPARE(groups->model()->index(0, 0).data().toString(), "rank 41");
        QVERIFY(find<QPlainTextEdit>("hangStack")->toPlainText().contains("model.py:8"));
        groups->setCurrentIndex(groups->model()->index(1, 0));
        QVERIFY(find<QPlainTextEdit>("hangStack")->toPlainText().contains("model.py:9"));
    }

    void aLogIsMappedAndItsClockAdjustedFromTheSourcesPage() {
        const auto restore = qScopeGuard([] { std::filesystem::remove_all(userMappingsFolder()); });
        folder->write("job/own.log", "2026-03-01 10:00:01 update 1 loss 3 took 1.0\n2026-03-01 "
                                     "10:00:02 update 2 loss 2 took 1.0\n");
        QVERIFY(
            open(folder->write("job/run.jsonl", Log().run(R"("gpus":8)").start(72'359'190).text())
                     .parent_path()));
        const auto chooseLog = [this] {
            auto* sources = find<ui::Table>("Sources");
            sources->setCurrentIndex(sources->model()->index(0, 0));
        };
        chooseLog();
        QTest::mouseClick(find<QPushButton>("describeLog"), Qt::LeftButton);
        QTRY_VERIFY(find<QPushButton>("saveDialect")->isEnabled());
        QTest::mouseClick(find<QPushButton>("saveDialect"), Qt::LeftButton);
        QTRY_VERIFY(session().isOpen() && session().report().steps.kept == 2);
        chooseLog();
        QTest::keyClicks(find<QLineEdit>("offset."), "30");
        QTest::mouseClick(find<QPushButton>("applyClock"), Qt::LeftButton);
        QTRY_COMPARE(session().window().end, Log::at(72'359'232));
    }

    void aNoteCorrectsACauseAndCanBeUndone() {
        press(Qt::Key_Period);
        press(Qt::Key_Period);
        press(Qt::Key_N);
        QTest::keyClicks(find<QPlainTextEdit>("noteText"), "A cable");
        find<QComboBox>("noteCause")->setCurrentText(ui::qs(titleOf(Category::Network)));
        QTest::mouseClick(find<QPushButton>("saveNote"), Qt::LeftButton);
        QTRY_COMPARE(session().report().incidents.at(0).incident->note, "A cable");
        COMPARE_JSON(reportOfPath(folder->path() / "run"),
                     R"({"incidents":[{"category":"network","user_note":"A cable"}]})");
        press(Qt::Key_Z, Qt::ControlModifier);
        QTRY_COMPARE(session().report().incidents.at(0).incident->category, Category::Gpu);
    }

    void quickEditsAreAllSavedEvenIfTheWindowIsClosedAtOnce() {
        for (int i = 1; i <= 3; ++i) {
            Note note = session().run()->noteOn({Log::at(10 * i), Log::at(10 * i + 5)},
                                                session().settings());
            note.text = fmt::format("edit {}", i);
            session().changeSettings(session().run()->withNote(session().settings(), note));
        }
        session().markDead(true);
        QVERIFY(window->close());
        COMPARE_JSON(
            reportOfPath(folder->path() / "run"),
            R"({"run":{"dead":true},"user_notes":[{"text":"edit 1"},{"text":"edit 2"},{"text":"edit 3"}]})");
    }

    void aChangeIsReplayedAsItIsTyped() {
        showPage("Decide");
        QTest::keyClicks(find<QLineEdit>("ask_detection"), "10s");
        QTRY_VERIFY(
            toText(find<ui::AnswerPage>("What if")->document()).find("from 13.3% to 14.8%") !=
            std::string::npos);
    }

    void aQueryIsCancelledAndARowJumpsToItsTime() {
        showPage("SQL");
        const auto ask = [this](const QString& sql) {
            find<QPlainTextEdit>("query")->setPlainText(sql);
            QTest::mouseClick(find<QPushButton>("runQuery"), Qt::LeftButton);
        };
        ask("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n");
        QTest::mouseClick(find<QPushButton>("cancelQuery"), Qt::LeftButton);
        QCOMPARE(textOf("queryStatus"), "Cancelled.");
        ask("SELECT * FROM states WHERE state = 'down'");
        QTRY_VERIFY(textOf("queryStatus").startsWith("1 row"));
        auto* rows = find<ui::Table>("Query result");
        rows->setCurrentIndex(rows->model()->index(0, 0));
        QTest::keyClick(rows, Qt::Key_Return);
        QCOMPARE(session().selection(), (TimeRange{Log::at(146), Log::at(200)}));
    }

    void followingKeepsTheUsersPlaceAndFlagsWhatIsNew() {
        const Path file = folder->write("live/events.jsonl", Log().start(0).steps(0, 1, 20).text());
        QVERIFY(open(file.parent_path()));
        press(Qt::Key_L, Qt::ControlModifier);
        VERIFY_CONTAINS(textOf("followAlarm").toStdString(), "Stalled?");
        const TimeRange part{Log::at(30), Log::at(70)};
        session().setZoom(part);
        session().select(part);
        UserSettings settings;
        setNote(settings, {part, "mine"});
        session().changeSettings(settings);
        std::ofstream(file, std::ios::app)
            << Log().steps(200, 21, 30).fault(301, "Xid 79").end(302, "failed").text()
            << R"({"type":"jo)" << std::flush;
        QTRY_COMPARE(session().window().end, Log::at(302));
        QVERIFY(textOf("followAlarm").startsWith("New: Xid 79"));
        QCOMPARE(session().zoom(), part);
        QCOMPARE(session().selection(), part);
        QCOMPARE(session().whole().report->userNotes[0].note.text, "mine");
        QVERIFY(session().whole().report->problems.empty());
    }

    void everyControlHasANameAndTheKeyboardReachesPagesAndRanges() {
        QStringList nameless;
        const auto check = [&] {
            for (QWidget* widget : window->findChildren<QWidget*>()) {
                const bool ownControl =
                    widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
                    !widget->objectName().startsWith("qt_") && widget->focusProxy() == nullptr;
                if (ownControl && widget->accessibleName().isEmpty() &&
                    widget->property("text").toString().isEmpty()) {
                    nameless << widget->metaObject()->className() + (' ' + widget->objectName());
                }
            }
        };
        for (int page = 7; page >= 0; --page) {
            press(static_cast<Qt::Key>(Qt::Key_1 + page), Qt::ControlModifier);
            QCOMPARE(find<QTabBar>("Pages")->currentIndex(), page);
            check();
        }
        press(Qt::Key_W);
        press(Qt::Key_V);
        QCOMPARE(session().selection(), session().zoom());
        for (const auto& [key, modifier] : {std::pair{Qt::Key_E, Qt::ControlModifier},
                                            {Qt::Key_R, Qt::ControlModifier},
                                            {Qt::Key_N, Qt::NoModifier},
                                            {Qt::Key_Slash, Qt::NoModifier}}) {
            press(key, modifier);
            check();
            find<QDialog>()->close();
        }
        nameless.removeDuplicates();
        QCOMPARE(nameless.join(", "), "");
    }

    void aMovedSplitterIsRemembered() {
        const auto forget = qScopeGuard([] { QSettings().remove("splitters"); });
        auto* side = find<QSplitter>("side");
        side->setSizes({800, 565});
        emit side->splitterMoved(800, 1);
        const QList<int> sizes = side->sizes();
        init();
        QCOMPARE(find<QSplitter>("side")->sizes(), sizes);
    }

    void everyLossShowsEvidenceAfterOneClick() {
        for (const Loss& loss : session().report().waterfall) {
            clickBar(loss.id);
            QVERIFY2(find<ui::SourceLines>() != nullptr, describe(loss.id).name);
            QVERIFY(!session().lit().empty());
        }
    }

    void aDragSelectsARangeAndRecomputes() {
        auto* timeline = find<ui::TimelineView>();
        QTest::mousePress(timeline, Qt::LeftButton, {}, onTimeline(53));
        QTest::mouseMove(timeline, onTimeline(77));
        QTest::mouseRelease(timeline, Qt::LeftButton, {}, onTimeline(77));
        QTRY_COMPARE(textOf("Goodput"), "50.0%");
        QCOMPARE(find<ui::WaterfallView>()->chart().bars().size(), 3U);
        press(Qt::Key_M);
        QCOMPARE(session().marked().size(), 1U);
        press(Qt::Key_F);
        QCOMPARE(find<ui::HeatmapView>()->scale().range, session().selection());
        press(Qt::Key_Escape);
        QCOMPARE(textOf("Goodput"), "13.3%");
        press(Qt::Key_Left, Qt::AltModifier);
        QTRY_COMPARE(textOf("Goodput"), "50.0%");
    }

    void keysZoomPanAndStepBetweenEvents() {
        press(Qt::Key_W);
        const TimeRange zoomed = session().zoom();
        QVERIFY(zoomed.length() < session().window().length());
        press(Qt::Key_A);
        QVERIFY(session().zoom().begin < zoomed.begin);
        press(Qt::Key_S);
        press(Qt::Key_S);
        QCOMPARE(session().zoom(), session().window());
        press(Qt::Key_Period);
        QCOMPARE(textOf("detailTitle"), "Checkpoint save at step 3");
        press(Qt::Key_Period);
        QCOMPARE(session().focus().incident, 0U);
        press(Qt::Key_Comma);
        QCOMPARE(session().focus().loss, LossId::CheckpointSave);
    }

    void aClickOnTheTimelineOpensThatLoss() {
        QTest::mouseClick(find<ui::TimelineView>(), Qt::LeftButton, {}, onTimeline(170));
        QCOMPARE(session().focus(), (Focus{LossId::Down, 0}));
    }

    void settingsSayWhereTheyCameFromAndAreRemembered() {
        press(Qt::Key_R, Qt::ControlModifier);
        QCOMPARE(find<QLineEdit>("gpus")->placeholderText(), "4");
        QVERIFY(std::ranges::any_of(window->findChildren<QLabel*>(), [](auto* l) {
            return l->text() == "run record, events.jsonl:1";
        }));
        QTest::keyClicks(find<QLineEdit>("gpus"), "x");
        QVERIFY(textOf("outcome").contains("whole number"));
        find<QLineEdit>("gpus")->setText("8");
        QTRY_VERIFY(textOf("outcome").contains("25.0%"));
        QTest::keyClick(find<QLineEdit>("gpus"), Qt::Key_Return);
        QTRY_COMPARE(textOf("Model (MFU)"), "25.0%");
        COMPARE_JSON(reportOfPath(folder->path() / "run"), R"({"run":{"gpus":8}})");
    }

    void aChartAndTheNumbersGoToTheClipboard() {
        for (const char* what : {"Heatmap", "Numbers"}) {
            press(Qt::Key_E, Qt::ControlModifier);
            find<QComboBox>("What")->setCurrentText(what);
            QTRY_VERIFY(find<ui::ExportDialog>()->ready());
            QTest::mouseClick(find<QPushButton>("copy"), Qt::LeftButton);
            const QClipboard* clipboard = QGuiApplication::clipboard();
            QVERIFY(QString(what) == "Numbers" ? clipboard->text().contains("Goodput 13.3%")
                                               : clipboard->image().width() == 2560);
        }
    }

    void theCopiedPostMortemHasItsNamesReplacedOnlyIfAsked() {
        for (const bool anonymous : {false, true}) {
            press(Qt::Key_E, Qt::ControlModifier);
            find<QComboBox>("What")->setCurrentText("Post-mortem");
            find<QCheckBox>("anonymous")->setChecked(anonymous);
            QTRY_VERIFY(find<ui::ExportDialog>()->ready());
            QTest::mouseClick(find<QPushButton>("copy"), Qt::LeftButton);
            QCOMPARE(QGuiApplication::clipboard()->text().contains("gpu-7"), !anonymous);
        }
    }

    void aDroppedFolderOpensAndListsItsProblems() {
        folder->write("other/events.jsonl", failedRun().text() + "oops\n");
        folder->write("other/notes.txt", "hello");
        QMimeData dropped;
        dropped.setUrls({QUrl::fromLocalFile((folder->path() / "other").c_str())});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QDropEvent drop(QPointF(9, 9), Qt::CopyAction, &dropped, Qt::LeftButton, {});
        QCoreApplication::sendEvent(window.get(), &enter);
        QCoreApplication::sendEvent(window.get(), &drop);
        QTRY_VERIFY(session().isOpen());
        QAbstractItemModel* problems = find<ui::Table>("Problems")->model();
        const QAbstractItemModelTester tester(problems);
        QCOMPARE(problems->rowCount(), 2);
        QCOMPARE(problems->index(0, 1).data().toString(), "21");
    }

    void aFailureReturnsToTheStartPageWithTheRecentRun() {
        window->open({{folder->write("notes.txt", "hello")}});
        QTRY_VERIFY(textOf("failure").contains("notes.txt"));
        const auto* recent = find<QListWidget>();
        QTest::mouseClick(recent->viewport(), Qt::LeftButton, {},
                          recent->visualItemRect(recent->item(0)).center());
        QTRY_VERIFY(session().isOpen());
        QCOMPARE(session().report().title, "tiny");
    }

    void aStragglerIsOutlinedListedAndExplained() {
        Scenario scenario;
        scenario.steps = 200;
        scenario.slowdowns = {{SlowCause::Straggler, 60, 140, 0.2, {21}, Telltale::Heat}};
        QVERIFY(open(folder->write("slow", simulated(scenario).events)));
        QCOMPARE(find<ui::HeatmapView>()->heatmap().outlines.size(), 1U);
        find<QTabBar>("Pages")->setCurrentIndex(2);
        auto* table = find<ui::Table>("Ranks");
        QTRY_COMPARE(table->model()->rowCount(), 64);
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(0, 0)).center());
        QCOMPARE(textOf("detailTitle"), "Rank 21 on node002 ran slow: thermal throttling");
        QVERIFY(find<ui::PeerChart>()->accessibleName().startsWith("SM clock"));
    }

    void aTraceAloneOpens() {
        NsightFile(folder->path() / "trace")
            .kernel("gemm", 0, 300)
            .kernel("ncclKernel_AllReduce", 300, 400);
        QVERIFY(open(folder->path() / "trace"));
        QVERIFY(find<ui::TraceView>()->isVisible());
        QCOMPARE(textOf("Matrix kernels"), "75.0%");
        showPage("Overview");
        clickBar(LossId::OtherComm);
        QVERIFY(find<ui::SourceLines>()->citedText().contains("ncclKernel_AllReduce"));
    }

    void aBarLeadsToItsKernelAndItsCollectiveOnEveryRank() {
        Scenario scenario;
        scenario.tp = 4;
        scenario.dp = 2;
        scenario.steps = 30;
        scenario.profiledStep = 11;
        const Simulated run = simulated(scenario);
        simulateTraces(scenario, {run.truth.profiledAt, 11, 2, 20}, folder->path() / "profiled");
        QVERIFY(open(folder->write("profiled/events", run.events).parent_path()));
        clickBar(LossId::TpComm);
        const auto links = window->findChildren<QPushButton*>();
        QTest::mouseClick(
            *std::ranges::find_if(
                links, [](auto* link) { return link->accessibleName().contains("ncclDevKernel"); }),
            Qt::LeftButton);
        auto* trace = find<ui::TraceView>();
        QTRY_VERIFY(trace->isVisible() && trace->selected());
        QCOMPARE(trace->selected()->parts.size(), 4U);
        QCOMPARE(trace->selected()->linked.at(0).label().name, "cudaLaunchKernel");
        QVERIFY(session().zoom().length() < std::chrono::seconds(1));

        press(Qt::Key_Slash);
        QTest::keyClicks(find<QLineEdit>("traceSearch"), "adam");
        QTRY_COMPARE(textOf("traceMatches"), "24 spans");
        const auto* kernels = find<ui::Table>("Kernels");
        QTRY_COMPARE(kernels->model()->rowCount(), 1);
        find<QLineEdit>("traceSearch")->clear();
        QTRY_VERIFY(kernels->model()->rowCount() > 1);
        QTest::mouseClick(kernels->viewport(), Qt::LeftButton, {}, {20, 8});
        QTRY_VERIFY(textOf("detailTitle").startsWith("nvjet"));
        const QPoint centre = trace->boxOf(trace->selected()->span).center().toPoint();
        session().clear();
        QVERIFY(!trace->selected());
        QTest::mouseClick(trace, Qt::LeftButton, {}, centre);
        QTRY_VERIFY(textOf("detailTitle").startsWith("nvjet"));

        find<QTabBar>("Pages")->setCurrentIndex(0);
        QCOMPARE(session().zoom(), session().window());
    }

    void aBarOpensIntoItsOperatorsAndTheTablesFollowTheStep() {
        Scenario scenario;
        scenario.tp = 2;
        simulateTraces(scenario, {scenario.start, 1, 2, 20}, folder->path() / "alone");
        QVERIFY(open(folder->path() / "alone"));
        session().setFocus({LossId::MemoryBound});
        const auto links = window->findChildren<QPushButton*>();
        QTest::mouseClick(
            *std::ranges::find_if(
                links, [](auto* link) { return link->accessibleName().contains("by operator"); }),
            Qt::LeftButton);
        const auto* tree = find<QTreeWidget>("Operators");
        QTRY_COMPARE(tree->topLevelItemCount(), 3);
        QCOMPARE(tree->topLevelItem(0)->text(0), "aten::silu");
        QCOMPARE(tree->topLevelItem(0)->text(3), "80");
        QTest::keyClick(find<QComboBox>("Step to look at"), Qt::Key_Down);
        QTRY_COMPARE(tree->topLevelItem(0)->text(3), "40");
        QVERIFY(textOf("traceScope").contains("selected"));
        QTest::mouseClick(tree->viewport(), Qt::LeftButton, {}, {60, 8});
        QTRY_VERIFY(textOf("detailTitle").contains("elementwise"));
    }

    void itFitsASmallScreenInBothThemes() {
        QVERIFY(window->minimumSizeHint().width() <= 1366 &&
                window->minimumSizeHint().height() <= 700);
        for (const bool dark : {true, false}) {
            press(Qt::Key_D, Qt::ControlModifier);
            QCOMPARE(find<ui::TimelineView>()->grab().toImage().pixelColor(1, 1).lightness() < 128,
                     dark);
            QCOMPARE(find<ui::WaterfallView>()->grab().toImage().pixelColor(1, 1).lightness() < 128,
                     dark);
        }
    }
};

BADPUT_SUITE(WindowTest)

} // namespace badput::test

#include "tests/ui/window_driver.h"
#include "window_test.moc"
