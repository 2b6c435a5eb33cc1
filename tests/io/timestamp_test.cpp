#include "core/io/timestamp.h"
#include "core/model/units.h"
#include "tests/support/suite.h"

#include <rapidcheck.h>

namespace badput::test {

class TimestampTest : public QObject {
    Q_OBJECT

private slots:
    void readsEverySpelling_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<qint64>("afterWholeSecond");
        for (const char* text :
             {"1772323276", "1772323276000", "1772323276000000", "1772323276000000000",
              "1.772323276e9", "2026-03-01T00:01:16Z", "2026-03-01 01:01:16+01:00",
              "2026-02-28T18:31:16-0530", "20260301T000116Z", "2026/03/01 00:01:16 UTC"}) {
            QTest::newRow(text) << text << qint64{0};
        }
        QTest::newRow("more digits than a double holds")
            << "1772323276.123456789" << qint64{123'456'789};
        QTest::newRow("fractional milliseconds") << "1772323276123.5" << qint64{123'500'000};
        QTest::newRow("Python logging") << "2026-03-01 00:01:16,405" << qint64{405'000'000};
        QTest::newRow("past nanoseconds") << "2026-03-01T00:01:16.0000000012Z" << qint64{1};
    }
    void readsEverySpelling() {
        QFETCH(const QString, text);
        QFETCH(const qint64, afterWholeSecond);
        const auto stamp = parseTimestamp(text.toStdString());
        QVERIFY(stamp);
        QCOMPARE(stamp->time.time_since_epoch().count(),
                 1'772'323'276'000'000'000 + afterWholeSecond);
    }

    void refusesWhatIsNoTimeOrAmbiguous() {
        for (const char* text :
             {"", "soon", "-5", "1e30", "9e10", "2026-02-30T00:00:00Z", "01/02/2026 10:00",
              "2026-03-01T25:00:00Z", "2026-03-01 10:00:00 CET", "NaN", "1.2.3"}) {
            QVERIFY2(!parseTimestamp(text), text);
        }
    }

    void saysWhenThereIsNoZone() {
        QVERIFY(parseTimestamp("2026-03-01T00:01:16")->zoneless);
        QVERIFY(!parseTimestamp("2026-03-01T00:01:16Z")->zoneless);
    }

    void writingThenReadingKeepsEveryNanosecond() {
        QVERIFY(rc::check([] {
            const Time time(Duration(*rc::gen::resize(
                100, rc::gen::inRange<std::int64_t>(0, 4'000'000'000'000'000'000))));
            RC_ASSERT(parseTimestamp(formatIso(time))->time == time);
        }));
    }

    void readsDurations() {
        QCOMPARE(parseDuration("1h30m"), Duration(std::chrono::minutes(90)));
        QCOMPARE(parseDuration("1.5d"), Duration(std::chrono::hours(36)));
        QVERIFY(!parseDuration("90"));
    }

    void roundsDurationsIntoTheNextUnit() {
        QCOMPARE(formatDuration(fromSeconds(7199)), "2 h");
        QCOMPARE(formatDuration(fromSeconds(12960)), "3 h 36 min");
        QCOMPARE(formatDuration(fromSeconds(0.00084)), "840 µs");
        QCOMPARE(formatDuration(Duration(999'999)), "1 ms");
    }
};

BADPUT_SUITE(TimestampTest)

} // namespace badput::test

#include "timestamp_test.moc"
