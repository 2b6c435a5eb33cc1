#include "core/analysis/decisions/changes.h"
#include "core/cluster/cluster_reader.h"
#include "core/cluster/cluster_report.h"
#include "core/report/post_mortem_document.h"
#include "core/report/summary.h"
#include "core/report/verdict.h"
#include "core/report/what_if_answer.h"
#include "core/words/headline.h"
#include "core/words/run_summary.h"
#include "tests/support/fixtures.h"
#include "tests/support/log_text.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace badput::test {

/// Nothing is blamed, promised or left out beyond what the logs support.
class FairClaimsTest : public QObject {
    Q_OBJECT

    std::shared_ptr<const Run> runOf(std::string_view text) {
        return openRun(folder_.write(fmt::format("{}/job.out", ++runs_), text).parent_path());
    }

    static std::string inOneLine(const Document& document) {
        std::string text = toText(document);
        RE2::GlobalReplace(&text, R"(\s+)", " ");
        return text;
    }

    static bool lacks(const std::string& text, std::string_view part) {
        return text.find(part) == std::string::npos;
    }

    std::string verdictOn(const Log& log) { return verdictOf(runOf(log.text())->report()).text(); }

    /// 600 steps of 2 s, and then 60 that take 30 to 42 s, and 36 s on average.
    static Log suddenlySlow() {
        Log log;
        log.start(0).steps(0, 1, 600, 2);
        double time = 1200;
        for (int step = 601; step <= 660; ++step) {
            const double length = 30 + 3 * (step * 2 % 5);
            log.steps(time, step, step, length);
            time += length;
        }
        return log;
    }

    Folder folder_;
    int runs_ = 0;

private slots:
    void theUnevenStepsOfASlowStretchAreNoPauses() {
        const auto run = runOf(suddenlySlow().end(3360, "completed").text());
        const Report report = run->report();
        QCOMPARE(report.slowdowns.size(), 1U);
        COMPARE_NEAR(1 + report.slowdowns.front().finding->slower, 18, 0.01);
    }

    void theHeaderShowsALargeSlowdownBesideTheUsefulTime() {
        const auto run = runOf(suddenlySlow().end(3360, "completed").text());
        const std::vector<HeadlineFigure> figures = headlineFigures(run->report());
        const auto shown = std::ranges::find(figures, "Slowdowns", &HeadlineFigure::name);
        QVERIFY(shown != figures.end());
        QCOMPARE(shown->value, "60.7%");
    }

    void aCancelledStepTakesTheReasonThatSlurmGivesAfterItsGraceTime() {
        const auto run = runOf(
            linesOf(1, 30,
                    [](int i) { return fmt::format("{} step {} loss 2.5\n", stampAt(2 * i), i); }) +
            "slurmstepd: error: *** STEP 12.0 ON n1 CANCELLED AT 2026-03-01T10:01:01 ***\n"
            "slurmstepd: error: *** JOB 12 ON n1 CANCELLED AT 2026-03-01T10:06:10 DUE TO "
            "PREEMPTION ***\n");
        const Report report = run->report();
        QCOMPARE(report.allIncidents.size(), 1U);
        VERIFY_CONTAINS(whatHappened(report), "Preempted");
    }

    void aPauseDoesNotMakeTheSlowdownAroundItLookSmaller() {
        Log log;
        log.start(0).steps(0, 1, 600, 2).steps(1200, 601, 630, 20).steps(1800, 631, 631, 140);
        const auto run = runOf(log.steps(1940, 632, 660, 20).end(2520, "completed").text());
        const Report report = run->report();
        QCOMPARE(report.slowdowns.size(), 2U);
        COMPARE_NEAR(1 + report.slowdowns.front().finding->slower, 10, 0.01);
        QVERIFY(lacks(inOneLine(summarise(report)), "garbage"));
    }

    void aLargeSlowdownIsToldBesideAFailure() {
        VERIFY_CONTAINS(
            verdictOn(suddenlySlow()
                          .phase("checkpoint_save", 3360, 1, R"("step":660)")
                          .fault(3362, "Xid 79")
                          .end(3363, "failed")),
            "Slowdown: The run also lost 34 min, which is 60.7% of the time, to this slowdown");
    }

    void theCostliestFailureIsExplainedBesideTheLast() {
        Log log;
        log.start(0).steps(0, 1, 2).fault(21, "ValueError: bad batch").end(22, "failed");
        log.start(30).steps(30, 1, 90).fault(931, "Xid 79").end(932, "failed");
        log.start(940).fault(941, "No space left on device").end(942, "failed");
        const auto run = runOf(log.start(950).steps(950, 1, 100).end(1950, "completed").text());
        VERIFY_CONTAINS(verdictOf(run->report()).text(), "\nAttempt 2: Xid 79");
        VERIFY_CONTAINS(verdictOf(run->report()).text(), "\nAttempt 3: No space left on device");
        const std::string text = inOneLine(writePostMortem(run->report(), {}));
        VERIFY_CONTAINS(text, "Why Attempt 2: Xid 79");
        VERIFY_CONTAINS(text, "Attempt 3: This cause is certain.");
    }

    void aMistakeInTheCodeBlamesNoHostAndComesBack_data() {
        QTest::addColumn<QString>("error");
        QTest::addColumn<QString>("restart");
        QTest::newRow("name") << "NameError: name 'x' is not defined" << "is likely to fail again";
        QTest::newRow("attribute") << "AttributeError: 'Namespace' object has no attribute 'x'"
                                   << "is likely to fail again";
        QTest::newRow("call") << "TypeError: f() missing 1 required positional argument: 'x'"
                              << "is likely to fail again";
        QTest::newRow("none") << "AttributeError: 'NoneType' object has no attribute 'x'"
                              << "It is unknown whether";
    }
    void aMistakeInTheCodeBlamesNoHostAndComesBack() {
        QFETCH(const QString, error);
        QFETCH(const QString, restart);
        const std::string verdict = verdictOn(Log()
                                                  .start(0)
                                                  .steps(0, 1, 5)
                                                  .fault(51, error.toStdString(), R"("host":"n7")")
                                                  .end(52, "failed"));
        QCOMPARE(lacks(verdict, "Error on n7"), restart.contains("fail again"));
        VERIFY_CONTAINS(verdict,
                        "It happened on n7, but nothing suggests that the host is faulty.");
        VERIFY_CONTAINS(verdict, restart.toStdString());
    }

    void aHangThatRepeatsIsNotCuredByRestarts_data() {
        QTest::addColumn<int>("second");
        QTest::addColumn<QString>("restart");
        QTest::newRow("same collective") << 75 << "is likely to fail again";
        QTest::newRow("another") << 76 << "It is unknown whether";
    }
    void aHangThatRepeatsIsNotCuredByRestarts() {
        QFETCH(const int, second);
        QFETCH(const QString, restart);
        Log log;
        log.run(R"("gpus":2)");
        for (const auto& [start, collective] : {std::pair{0, 75}, {30'000, second}}) {
            log.start(start)
                .fault(start + 700,
                       fmt::format("[Rank 1] Watchdog caught collective operation timeout: "
                                   "WorkNCCL(SeqNum={}, OpType=ALLREDUCE, Timeout(ms)=600000)",
                                   collective),
                       R"("rank":1)")
                .end(start + 710, "failed");
        }
        const std::string text = inOneLine(writePostMortem(runOf(log.text())->report(), {}));
        VERIFY_CONTAINS(text, restart.toStdString());
        QVERIFY2(lacks(text, "Restart the job automatically"), text.c_str());
    }

    void anEndWithoutACauseIsNotSaidToGoAway() {
        Log log;
        log.start(0).steps(0, 1, 5).end(51, "failed");
        const auto run = runOf(log.start(60).steps(60, 1, 9).end(150, "completed").text());
        QCOMPARE(run->report().allIncidents.front().lasts, Persistence::Unknown);
    }

    void aFailureAfterStepsWithoutTimesIsNotDatedByTheStartUp() {
        const Folder folder;
        const auto run = openRun(folder.write(
            "job.log",
            "2026-03-01 10:00:00 Parsed the arguments\n2026-03-01 10:05:00 Built the model\n"
            "step 1000 loss 2.5\nstep 2000 loss 2.4\nstep 3000 loss 2.3\nstep 4000 loss 2.2\n"
            "Traceback (most recent call last):\n  File \"t.py\", line 1, in f\nValueError: x\n"));
        for (const std::string& text :
             {inOneLine(summarise(run->report())), inOneLine(writePostMortem(run->report(), {}))}) {
            VERIFY_CONTAINS(text, "ValueError");
            QVERIFY2(lacks(text, "10:05:00"), text.c_str());
        }
    }

    void aLogWithOnlyItsEndGivesThatTimeAndNoStart() {
        const Folder folder;
        const Path file =
            folder.write("a/job.out", "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT "
                                      "2026-01-02T03:04:05 DUE TO TIME LIMIT ***\n");
        const std::string text = inOneLine(summarise(openRun(file)->report()));
        VERIFY_CONTAINS(text, "1 2026-01-02 03:04:05 scheduler");
        QVERIFY(lacks(text, "its own log"));
        Progress progress;
        QVERIFY(!readCluster({{folder.path()}}, progress)->runs.front().knowsStart());
    }

    void aJobThatHasBeenSilentForYearsIsNotSaidToBeRunning() {
        const std::string text =
            inOneLine(summarise(runOf(Log().start(0).steps(0, 6, 6).text())->report()));
        QVERIFY(lacks(text, "still be running"));
        VERIFY_CONTAINS(text, "probably dead");
        VERIFY_CONTAINS(text, "only step 6: 1 kept");
    }

    void aLogWithNeitherStepsNorAnEndDoesNotCountItsInterruptions() {
        const auto run = runOf(Log().start(0).phase("eval", 10, 50).text());
        QCOMPARE(std::ranges::count(headlineFigures(run->report()), "Interruptions",
                                    &HeadlineFigure::name),
                 0);
    }

    void theTwoRatesOfFailureExplainEachOther() {
        const auto run = openRun(Path(BADPUT_SOURCE) / "docs/samples/overnight");
        VERIFY_CONTAINS(
            inOneLine(summarise(run->report())),
            "4 h 51 min; 9 h 42 min without bugs and other faults that always come back");
        VERIFY_CONTAINS(inOneLine(answerWhatIf(run->report(), {}).document),
                        "That rate leaves out 1 failure");
    }

    void theSumsOfManyRunsSayWhatTheyCover() {
        constexpr double later = 30 * 86'400;
        const Folder folder;
        folder.write(
            "a/a.jsonl",
            Log().run(R"("gpus":36)").start(0).steps(0, 1, 10).end(100, "completed").text());
        folder.write(
            "b/b.jsonl",
            Log().start(later).steps(later + 90, 1, 10).end(later + 190, "completed").text());
        Progress progress;
        const std::string text =
            inOneLine(writeClusterReport(*readCluster({{folder.path()}}, progress), {}));
        VERIFY_CONTAINS(
            text, "Of 2 runs, none failed. The GPU time is known for 1 run, and comes to 1 GPU-h.");
        VERIFY_CONTAINS(text, "The useful time of the seven days from 2023-12-08 is unknown");
        VERIFY_CONTAINS(text, "Largest loss: Start-up");
    }

    void theScaleOfASingleGpuBeginsWithItsCoolestSamples() {
        Log log;
        log.start(0).steps(0, 1, 10).end(100, "completed");
        for (int second = 0; second < 100; ++second) {
            log.add("metric", second,
                    fmt::format(R"("host":"n1","gpu_index":0,"temp_c":{})", second < 20 ? 60 : 73));
        }
        const auto run = runOf(log.text());
        Progress progress;
        QCOMPARE(
            run->heatmap({Measure::Temperature}, run->history().window, 100, 16, progress).usual,
            60.0F);
    }
};

BADPUT_SUITE(FairClaimsTest)

} // namespace badput::test

#include "fair_claims_test.moc"
