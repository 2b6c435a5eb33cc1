#include "tests/ui/window_driver.h"
#include "ui/charts/picture.h"
#include "ui/charts/story_chart.h"
#include "ui/common/prose.h"
#include "ui/common/qt_text.h"
#include "ui/common/table.h"
#include "ui/documents/document_view.h"

namespace badput::test {

/// Nothing in the window is cut, struck through, squeezed or invisible.
class LegibilityTest : public QObject, WindowDriver {
    Q_OBJECT

    bool openSample(const char* name) const {
        return open(Path(BADPUT_SOURCE) / "docs/samples" / name);
    }

    ui::Slide slideOf(RunChart chart, const HeatmapOptions& options = {}) const {
        ui::Slide slide{.figure = {{}, {}, {}, chart}, .results = session().whole()};
        Progress progress;
        slide.prepare(options, progress);
        return slide;
    }

private slots:
    void init() { start(); }

    void cleanup() {
        window.reset();
        ui::applyTheme(ui::Theme::light());
    }

    void sentencesLoseTheirMarkupAndKeepUnitsWithNumbers() {
        QCOMPARE(ui::prose("Start it with `badput record`."), "Start it with “badput record”.");
        QCOMPARE(ui::prose("Enter the GPUs (for example `--set gpus=8`)."), "Enter the GPUs.");
        QCOMPARE(ui::prose("ValueError: `a` or `b` is unset"), "ValueError: `a` or `b` is unset");
        QCOMPARE(ui::prose("3 steps took 1 min 20 s"), "3 steps took 1\u00A0min\u00A020\u00A0s");
    }

    void aDocumentsTableWrapsOnlyWhereItLacksRoom() {
        const std::string cell = "the time of the steps that were kept";
        ui::DocumentView view(session());
        view.present({TextTable{{{"Bar", "Before", "After"}, {"Rollback", cell, cell}}, "lrr"}},
                     {});
        view.show();
        const QLabel* label = view.findChildren<QLabel*>().back();
        const int oneLine = label->fontMetrics().horizontalAdvance(ui::qs(cell));
        view.resize(800, 300);
        QTRY_VERIFY(label->width() >= oneLine);
        view.resize(440, 300);
        QTRY_VERIFY(label->width() < oneLine);
        QVERIFY(label->width() > oneLine / 2);
        QCOMPARE(view.horizontalScrollBar()->maximum(), 0);
    }

    void anEmptyCheckBoxAndATextBoxHaveAFrameInBothThemes() {
        for (const ui::Theme* theme : {&ui::Theme::light(), &ui::Theme::dark()}) {
            ui::applyTheme(*theme);
            QCheckBox box;
            QPlainTextEdit text;
            for (QWidget* widget : std::initializer_list<QWidget*>{&box, &text}) {
                const QImage image = widget->grab().toImage();
                int contrast = 0;
                for (int x = 0; x < 3; ++x) {
                    contrast =
                        std::max(contrast, std::abs(qGray(image.pixel(x, image.height() / 2)) -
                                                    qGray(theme->page.rgb())));
                }
                QVERIFY2(contrast > 60, widget->metaObject()->className());
            }
        }
    }

    void noLineOfAStoryStrikesThroughALabel() {
        const QRectF row(0, 47, 900, 15);
        for (const std::vector<double>& places : {std::vector<double>{2, 880, 880, 899},
                                                  {2, 200, 200, 290, 400, 800},
                                                  {2, 700, 790, 860},
                                                  {0, 0, 30, 900}}) {
            std::vector<ui::MomentLabel> labels(places.size());
            std::ranges::transform(places, labels.begin(),
                                   [](double x) { return ui::MomentLabel{x, 130}; });
            const std::vector<QRectF> boxes = ui::placeMomentLabels(labels, row);
            for (std::size_t i = 0; i < boxes.size(); ++i) {
                QVERIFY(boxes[i].left() >= row.left() && boxes[i].right() <= row.right());
                const QRectF line(QPointF(places[i] - 0.5, boxes[i].top()),
                                  QPointF(places[i] + 0.5, row.bottom()));
                for (const QRectF& other : boxes) {
                    const QRectF text = other.adjusted(2, 1, -2, -1);
                    QVERIFY(!text.intersects(line));
                    QVERIFY(&other == &boxes[i] || !text.intersects(boxes[i]));
                }
            }
        }
    }

    void theIncidentThatEndsARunIsNamedInFull() {
        QVERIFY(openSample("crash"));
        ui::Slide slide = slideOf(RunChart::Timeline);
        slide.size = {1000, 400};
        const std::string svg =
            ui::renderPicture(slide, ui::PictureFormat::Svg, ui::Theme::light()).toStdString();
        VERIFY_CONTAINS(svg, "Out of memory · gpu-031");
        VERIFY_CONTAINS(svg, "Out of memory · gpu-036");
    }

    void theIncidentsFitTheirPageAndTheOneShownIsHighlighted() {
        QVERIFY(openSample("overnight"));
        showPage("Incidents");
        const auto* incidents = find<ui::Table>("Incidents");
        QTRY_VERIFY(incidents->header()->length() <= incidents->viewport()->width());
        QCOMPARE(incidents->model()
                     ->headerData(incidents->header()->logicalIndex(1), Qt::Horizontal)
                     .toString(),
                 "Cause");
        for (const std::size_t index : {0U, 1U}) {
            session().setFocus({{}, {}, index});
            QCOMPARE(incidents->chosenRows(), std::vector{index});
        }
        showPage("Attempts");
        const auto* attempts = find<ui::Table>("Attempts");
        QTRY_VERIFY(attempts->header()->length() <= attempts->viewport()->width());
        QTRY_VERIFY(attempts->visualRect(attempts->model()->index(2, 0)).bottom() <
                    attempts->viewport()->height());
    }

    void manyIncidentsDoNotMakeTheWindowTallerThanALaptopsScreen() {
        Log log;
        for (int attempt = 0; attempt < 8; ++attempt) {
            const double start = 1000.0 * attempt;
            log.start(start)
                .steps(start + 25, 1, 10)
                .fault(start + 130, "Xid 79")
                .end(start + 140, "failed");
        }
        QVERIFY(open(folder->write("a/events.jsonl", log.text()).parent_path()));
        showPage("Incidents");
        QCOMPARE(find<ui::Table>("Incidents")->model()->rowCount(), 8);
        QCoreApplication::processEvents();
        QVERIFY2(window->minimumSizeHint().height() <= 740,
                 qPrintable(QString::number(window->minimumSizeHint().height())));
    }

    void theRanksPageSaysWhatThisFrameworkMustLog() {
        QVERIFY(openSample("overnight"));
        showPage("Ranks");
        QTRY_VERIFY(textOf("missingRanks").contains("--timing-log-level 2"));
        QVERIFY(!find<ui::Table>("Ranks")->isVisible());
    }

    void aLongTitleIsShownWholeBesideAllTheFigures() {
        const Log log =
            Log()
                .run(R"("name":"llama-70b-long-context-second-try","gpus":512,)"
                     R"("peak_tflops":1000,"flops_per_step":2e18,"price_per_gpu_hour":2)")
                .start(0)
                .steps(60, 1, 100)
                .end(3000, "failed")
                .start(9000)
                .steps(9060, 1, 200)
                .end(11'060, "completed");
        QVERIFY(open(folder->write("a/events.jsonl", log.text())));
        const auto* title = find<ui::Header>()->findChild<QLabel*>("title");
        QTRY_VERIFY(title->fontMetrics().horizontalAdvance(title->text()) <= title->width());
        QCOMPARE(textOf("Interruption"), "1");
    }

    void anIncidentWithoutTimesHasNoEmptyChartOfItsCost() {
        QVERIFY(open(folder->write("a.err", "Traceback (most recent call last):\n"
                                            "  File \"t.py\", line 1\nValueError: bad batch\n")));
        showPage("Incidents");
        QTRY_VERIFY(find<QLabel>("confidence")->isVisible());
        QVERIFY(!find<QWidget>("incidentCost")->isVisible());
    }

    void aLongWordInTheVerdictIsNotCut() {
        Log log;
        log.start(0).steps(0, 1, 5).fault(700, "Watchdog caught collective operation timeout");
        QVERIFY(open(folder->write("a.jsonl", log.end(710, "failed").text())));
        const QString word = "(TORCH_NCCL_DUMP_ON_TIMEOUT=1,";
        const auto labels = find<QFrame>("card")->findChildren<QLabel*>();
        const auto label = std::ranges::find_if(
            labels, [&](const QLabel* one) { return one->text().contains(word); });
        QVERIFY(label != labels.end());
        QTRY_VERIFY((*label)->width() >= (*label)->fontMetrics().horizontalAdvance(word));
    }

    void theCostliestIncidentsComeFirstAndCanBeToldApart() {
        Log log;
        for (int attempt = 0; attempt < 14; ++attempt) {
            const double start = attempt * 1000;
            log.start(start).steps(start, 1, 5).end(start + 999, "failed");
        }
        QVERIFY(open(folder->write(
            "a.jsonl", log.start(14'500).steps(14'500, 1, 60).end(15'100, "completed").text())));
        const auto links = find<QWidget>("sideContent")->findChildren<QPushButton*>();
        const auto first = std::ranges::find_if(links, [](const QPushButton* link) {
            return link->accessibleName().contains("Unknown cause");
        });
        QVERIFY(first != links.end());
        QCOMPARE((*first)->accessibleName(), "Attempt 14: Unknown cause");
    }

    void aTitleKeepsTheCapitalsOfAnAbbreviation() {
        QVERIFY(openSample("slow-run"));
        QVERIFY(slideOf(RunChart::Heatmap, {.measure = Measure::Temperature})
                    .title()
                    .contains(": GPU temperature"));
        QVERIFY(slideOf(RunChart::Waterfall).title().contains(": where the capacity"));
    }

    void theMenuOfMeasuresSaysWhichHaveNoData() {
        QVERIFY(openSample("slow-run"));
        auto* menu = find<QComboBox>("Measure");
        menu->showPopup();
        QTRY_COMPARE(menu->itemText(static_cast<int>(Measure::BusBandwidth)),
                     "Bus bandwidth (no data)");
        QCOMPARE(menu->itemText(static_cast<int>(Measure::Temperature)), "GPU temperature");
        QCOMPARE(menu->itemText(static_cast<int>(Measure::OwnWork)), "Own work");
        menu->hidePopup();
    }
};

BADPUT_SUITE(LegibilityTest)

} // namespace badput::test

#include "legibility_test.moc"
