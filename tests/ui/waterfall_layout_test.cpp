#include "tests/support/suite.h"
#include "ui/charts/waterfall_layout.h"
#include "ui/common/qt_text.h"

namespace badput::test {

class WaterfallLayoutTest : public QObject {
    Q_OBJECT

private slots:
    void noLabelIsClippedOrOverlapsAnother_data() {
        QTest::addColumn<int>("count");
        QTest::addColumn<QSizeF>("size");
        for (const int count : {2, 12, 20, 30}) {
            for (const QSizeF size :
                 {QSizeF(620, 340), QSizeF(1000, 180), QSizeF(1046, 470), QSizeF(2400, 700)}) {
                QTest::addRow("%d bars in %g", count, size.width()) << count << size;
            }
        }
    }
    void noLabelIsClippedOrOverlapsAnother() {
        QFETCH(const int, count);
        QFETCH(const QSizeF, size);
        std::vector<ui::WaterfallBar> bars;
        for (int i = 0; i < count; ++i) {
            const LossId id = allOf<LossId>().at(static_cast<std::size_t>(i) % countOf<LossId>);
            bars.push_back({id, ui::qs(describe(id).title), "−12.3", Layer::Model,
                            1 - (i + 1.0) / count, 1 - 1.0 * i / count});
        }
        const ui::WaterfallLayout layout(bars, size);
        const QRectF page(-0.01, -0.01, size.width() + 0.02,
                          std::max(size.height(), layout.leastHeight) + 0.02);
        std::vector<QRectF> taken = layout.boxes;
        for (const auto* texts : {&layout.titles, &layout.values}) {
            for (const ui::PlacedText& placed : *texts) {
                QVERIFY2(ui::textWidth(placed.font, placed.text) <= placed.box.width(),
                         qPrintable(placed.text));
                QVERIFY(placed.font.pixelSize() <= placed.box.height());
                QVERIFY(page.contains(placed.box));
                const QRectF inner = placed.box.adjusted(0.01, 0.01, -0.01, -0.01);
                QVERIFY(std::ranges::none_of(
                    taken, [&](const QRectF& other) { return other.intersects(inner); }));
                taken.push_back(inner);
            }
        }
        QCOMPARE(std::ssize(layout.values), count);
    }
};

BADPUT_SUITE(WaterfallLayoutTest)

} // namespace badput::test

#include "waterfall_layout_test.moc"
