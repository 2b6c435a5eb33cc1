#include "core/analysis/decisions/changes.h"
#include "core/report/acceptance_answer.h"
#include "core/report/comparison_answer.h"
#include "core/report/post_mortem_document.h"
#include "core/report/trend_answer.h"
#include "core/report/what_if_answer.h"
#include "tests/support/fixtures.h"
#include "tests/support/log_text.h"
#include "tests/support/megatron_log.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace badput::test {

/// Claims that a reader of a post-mortem could check against the raw log.
class FitToSendTest : public QObject {
    Q_OBJECT

    std::shared_ptr<const Run> runOf(std::string_view text, const UserSettings& settings = {}) {
        return openRun(folder_.write(fmt::format("{}/job.out", ++runs_), text).parent_path(),
                       settings);
    }

    static std::string flowingText(const Document& document) {
        std::string text = toText(document);
        RE2::GlobalReplace(&text, R"(\s+)", " ");
        return text;
    }

    std::string postMortemOf(std::string_view log) {
        return flowingText(writePostMortem(runOf(log)->report(), {}));
    }

    /// A step every 10 s, from `start`.
    static std::string loopLines(int first, int last, double start = 0) {
        return linesOf(first, last, [&](int step) {
            return fmt::format("{} step {} loss {:.3f}\n", stampAt(start + 10 * (step - first + 1)),
                               step, 9 - 0.01 * step);
        });
    }

    static std::string raised(std::string_view error) {
        return fmt::format(
            "Traceback (most recent call last):\n  File \"/w/train.py\", line 9, in <module>\n{}\n",
            error);
    }

    /// 600 s of kept steps at an MFU of 50%, in two attempts of 360 s with `wait` between them.
    static std::string restartedAfter(double wait) {
        Log log;
        log.run(R"("gpus":10,"price_per_gpu_hour":2,"peak_tflops":100,"flops_per_step":5e15)")
            .start(0)
            .steps(0, 1, 30)
            .phase("checkpoint_save", 300, 0.1, R"("step":30)")
            .steps(300.1, 31, 35)
            .fault(351, "Xid 79")
            .end(360, "failed");
        return log.start(360 + wait).steps(420 + wait, 31, 60).end(720 + wait, "completed").text();
    }

    Folder folder_;
    int runs_ = 0;

private slots:
    void aTimeoutAfterTheShellSaidTerminatedIsNoHang() {
        const std::string timeout =
            "[E ProcessGroupNCCL.cpp:523] [Rank 0] Watchdog caught collective operation timeout: "
            "WorkNCCL(SeqNum=7, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600108 milliseconds "
            "before timing out.\n";
        const std::string log = loopLines(1, 20) + "Terminated\n" + timeout;
        COMPARE_JSON(reportOfText(log), R"({"incidents":[{"rule":"stop","category":"unknown"}]})");
        VERIFY_CONTAINS(postMortemOf(log), "The run was stopped at step 20");
        const std::string monitor =
            "run.sh: line 4:  812 Terminated              nvidia-smi dmon\n";
        COMPARE_JSON(reportOfText(loopLines(1, 20) + monitor + timeout),
                     R"({"incidents":[{"category":"hang"}]})");
    }

    void aWorkerThatGotAHangupNamesTheClosedTerminal() {
        VERIFY_CONTAINS(
            postMortemOf(
                loopLines(1, 20) +
                raised("RuntimeError: DataLoader worker (pid 9) is killed by signal: Hangup.")),
            "Why Terminal closed (SIGHUP).");
    }

    void aResumeAfterAPreemptionIsAnAttemptEvenWithoutSteps() {
        const std::string log =
            fmt::format("{} Saved checkpoint at step 6.\nslurmstepd: error: *** JOB 7 ON n1 "
                        "CANCELLED AT 2026-03-01T10:00:05 DUE TO PREEMPTION ***\n"
                        "{} Loaded checkpoint at step 6.\n{} Still going.\n",
                        stampAt(0), stampAt(150), stampAt(160));
        COMPARE_JSON(reportOfText(log),
                     R"({"attempts":[{"status":"preempted"},{"status":"unknown"}]})");
    }

    void aTimeLimitWithoutAKnownCheckpointPromisesNoRestart() {
        const std::string limit = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT "
                                  "2026-03-01T10:03:25 DUE TO TIME LIMIT ***\n";
        VERIFY_CONTAINS(postMortemOf(loopLines(1, 20) + limit),
                        "would reach the same limit, unless it has a checkpoint");
        MegatronLog finished;
        finished.launch(0).steps(20, 991, 1000).cancel(150, 501, " DUE TO TIME LIMIT");
        VERIFY_CONTAINS(postMortemOf(finished.text()),
                        "The job had done its last step, but did not end.");
    }

    void workToRedoIsCountedInTheLogsOwnUnit() {
        const std::string log = linesOf(1, 20, [](int epoch) {
            return fmt::format("{} Epoch {} loss {:.3f}\n{}", stampAt(60 * epoch), epoch,
                               9 - 0.1 * epoch, epoch == 15 ? "Saved checkpoint to last.pt\n" : "");
        });
        VERIFY_CONTAINS(postMortemOf(log + raised("KeyError: 1")),
                        "a restart must do 5 epochs again");
    }

    void aSaveThatDidNotFinishIsMentioned() {
        Log log;
        log.start(0).steps(0, 1, 5).phase("checkpoint_save", 50, 5, R"("step":5,"ok":false)");
        VERIFY_CONTAINS(postMortemOf(log.end(60, "failed").text()),
                        "a last save that began but did not finish");
    }

    void aLogThatSaysNothingWasSavedLosesAllItsWork() {
        const auto launch = [](int first, int last, std::string_view farewell) {
            return fmt::format(
                "[INFO:swift] Start time of running main: 2026-03-01 1{}:00:00\n{}\n{}{}",
                first == 1 ? 0 : 1,
                linesOf(
                    first, last,
                    [&](int step) { return barAt("Train", step, 900, 2 * (step - first + 1)); }),
                farewell, raised("torch.OutOfMemoryError: CUDA out of memory."));
        };
        const std::string none = "[INFO:swift] last_model_checkpoint: None\n";
        COMPARE_JSON(reportOfText(launch(1, 40, none)), R"({"steps":{"kept":0,"discarded":40}})");
        // That says nothing of a checkpoint that it began from, or of a later launch.
        for (const std::string& log :
             {launch(501, 540, none), launch(1, 40, none) + launch(1, 60, "")}) {
            QVERIFY(postMortemOf(log).find("No checkpoint was saved") == std::string::npos);
        }
    }

    void theFirstLineAfterAResumeStandsForNoEarlierSteps() {
        const std::string steps = linesOf(50, 70, [](int line) {
            return fmt::format("step {} | loss {:.3f} | 0.25s\n", 100 * line, 3 - 0.01 * line);
        });
        for (const char* resume :
             {"Resumed at step 5000 (best_loss=None)\n",
              "Resuming from out/checkpoint_0005000.pt\n", "Starting training from step 5000\n"}) {
            COMPARE_JSON(reportOfText(resume + steps), R"({"steps":{"first":5000,"last":7000}})");
        }
        QVERIFY(reportOfText("Resuming from checkpoint: None\n" + steps)["checkpoints"]["loads"] !=
                1);
    }

    void theGpusAreTakenFromTheLog() {
        const auto runWith = [](const std::string& lines) {
            return reportOfText(lines + '\n' + loopLines(1, 20))["run"];
        };
        for (const char* line :
             {"GPU 0,1,2,3      NVIDIA H200 (arch=9.0)", "CUDA device 0: NVIDIA H200",
              "You are using a CUDA device ('NVIDIA H200') that has Tensor Cores.",
              "| device                | NVIDIA H200                |"}) {
            COMPARE_JSON(runWith(line), R"({"gpu":"NVIDIA H200"})");
        }
        QVERIFY(
            runWith("|   0  Tesla V100-SXM2...  On   | 00000000:1A:00.0 Off |")["gpu"].is_null());
        COMPARE_JSON(runWith("Available GPUs: 8\nSetting --ddp.world-size the same as the number "
                             "of available gpus."),
                     R"({"gpus":8})");
        // Each of these may count one host's GPUs, or one group's.
        for (const char* line : {"Available GPUs: 8", "Training on 8 GPUs per node",
                                 "Tensor parallel world size: 8"}) {
            QVERIFY2(runWith(line)["gpus"].is_null(), line);
        }
    }

    void anotherSpellingOfTheGpuIsNoChange() {
        const auto changesTo = [](std::string_view gpu) {
            Log log;
            log.add("run", 0, R"("gpu":"A100-SXM4-40GB")")
                .start(0)
                .steps(0, 1, 5)
                .end(60, "failed");
            log.add("run", 100, fmt::format(R"("gpu":"{}")", gpu)).start(100).steps(100, 1, 5);
            return log.report()["attempts"][1]["changes"].size();
        };
        QCOMPARE(changesTo("NVIDIA A100-SXM4-40GB"), 0U);
        QCOMPARE(changesTo("NVIDIA A100-SXM4-80GB"), 1U);
    }

    void theRoundingOfAClockOfWholeSecondsIsNoSlowdown() {
        const auto slowdownsWith = [](double stall) {
            return reportOfText(linesOf(1, 1000, [&](int step) {
                const double time = 0.84 * step + (step >= 503 ? stall : 0);
                return fmt::format("{} step {} loss 2.5\n{}", stampAt(time).substr(0, 19), step,
                                   step % 5 == 0 ? "validation loss: 3.7\n" : "");
            }))["slowdowns"];
        };
        QCOMPARE(slowdownsWith(0), Json::array());
        const Json stall = slowdownsWith(8);
        QCOMPARE(stall.size(), 1U);
        COMPARE_NEAR(stall[0]["lost_seconds"].get<double>(), 8, 1);
    }

    void aSyntaxErrorComesBackAndIsPlacedInItsOwnFile() {
        const std::string text =
            postMortemOf(raised("    import model\n  File \"/w/model.py\", line 287\n    "
                                "else\nSyntaxError: expected ':'"));
        VERIFY_CONTAINS(text, "A restart with no change is likely to fail again.");
        VERIFY_CONTAINS(text, "It was raised in model.py:287.");
    }

    void pageOneNamesLossesAsTheChartDoes() {
        VERIFY_CONTAINS(postMortemOf(restartedAfter(0)),
                        R"("Rollback" (work that was not saved: 50 s, 6.9%))");
        VERIFY_CONTAINS(postMortemOf(restartedAfter(0)),
                        R"("Rollback" and "Stalled" was "Xid 79, GPU fell off the bus")");
    }

    void theGapsInTheDataAskNothingOfTheReader() {
        for (const std::string& log :
             {loopLines(1, 20), loopLines(1, 20) + raised("KeyError: 1")}) {
            const std::string text = postMortemOf(log);
            VERIFY_CONTAINS(text, "Badput would need to know the number of GPUs");
            QVERIFY2(!RE2::PartialMatch(text, R"(\b(?:enter|say so|Open the|--set|[Yy]our?)\b)"),
                     text.c_str());
        }
    }

    void aLogThatJustStopsLeavesSomethingToDoAndADoubt() {
        VERIFY_CONTAINS(postMortemOf(loopLines(1, 20)), "which should say whether it has ended");
        const std::string text =
            postMortemOf(loopLines(1, 20) + loopLines(11, 40, 7200) + "Training finished.\n");
        VERIFY_CONTAINS(text, "for a reason that the logs do not show.");
        VERIFY_CONTAINS(text, "If it hung and kept them, the cost is higher.");
    }

    void aFailureThatTheRunGotPastIsNotSaidToStand() {
        const std::string text = postMortemOf(loopLines(1, 20) + raised("KeyError: 1") +
                                              loopLines(11, 15, 1000) + raised("ValueError: 2") +
                                              loopLines(11, 40, 2000) + "Training finished.\n");
        VERIFY_CONTAINS(text, "This attempt got no further than attempt 1");
        QVERIFY(text.find("no attempt since has reached") == std::string::npos);
        QVERIFY(text.find("same logged settings") == std::string::npos);
    }

    void aLineIsQuotedOnceInAnIncident() {
        const auto run = runOf(MegatronLog().launch(0).steps(20, 1, 6).cancel(85, 501, "").text());
        // Once on page one, and once in the incident.
        QCOMPARE(std::ranges::count_if(
                     writePostMortem(run->report(), {}),
                     [](const auto& block) { return std::holds_alternative<Quotation>(block); }),
                 2);
    }

    void ranksAreNotGivenGpusThatNoRecordNames() {
        const auto run =
            openRun(Path(BADPUT_SOURCE) / "tests/fixtures/live/recorded-trainer-slow-rank");
        Progress progress;
        QCOMPARE(run->rankTable(run->report(), progress).byHost.rows,
                 (std::vector<std::string>{"rank 0", "rank 1", "rank 2"}));
    }

    void whatIfAndTrendLeadWithTheTimeThatWasPaidFor() {
        const auto run = runOf(restartedAfter(3600));
        const Report report = run->report();
        const Answer whatIf =
            answerWhatIf(report, parseChanges(std::vector<std::string>{"remove=startup"}));
        VERIFY_CONTAINS(flowingText(whatIf.document),
                        "Goodput goes from 41.7% to 45.5% while the GPUs are held. Counting the "
                        "time without GPUs too, it goes from 6.9% to 7.0%.");
        COMPARE_JSON(Json::parse(whatIf.json.dump()),
                     R"({"before":0.069444,"paid":{"before":0.416667,"after":0.454545}})");
        const Answer trend = answerTrend(report, std::chrono::hours(24), {});
        VERIFY_CONTAINS(flowingText(trend.document), "1 h 12 min 41.7%");
        COMPARE_JSON(
            Json::parse(trend.json.dump()),
            R"({"periods":[{"total":0.069444,"paid":{"total":0.416667,"delay_seconds":3600}}]})");
    }

    void checkAndCompareTellPaidTimeFromTheCalendar() {
        const auto before = runOf(restartedAfter(0));
        const auto after = runOf(restartedAfter(3600));
        const std::array reports{before->report(), after->report()};
        const Answer check = answerAcceptance(
            reports[1], parseCriteria("min_goodput = 30%\nmin_paid_goodput = 30%", ""), {});
        COMPARE_JSON(
            Json::parse(check.json.dump()),
            R"({"criteria":[{"criterion":"min_paid_goodput","outcome":"pass"},{"criterion":"min_goodput","outcome":"fail"}]})");
        const Answer compared = answerComparison(std::array{reports.data(), &reports[1]}, {});
        VERIFY_CONTAINS(flowingText(compared.document), "Goodput went from 41.7% to 41.7%");
        VERIFY_CONTAINS(flowingText(compared.document), "the result went from 41.7% to 6.9%.");
        COMPARE_JSON(Json::parse(compared.json.dump()),
                     R"({"comparisons":[{"after":0.069444,"paid":{"after":0.416667}}]})");
    }

    void theVerdictGivesTheAnswer_data() {
        QTest::addColumn<QString>("sample");
        QTest::addColumn<QString>("answer");
        QTest::newRow("an earlier failure")
            << "overnight" << "Attempt 1 failed: Xid 79, GPU fell off the bus on gpu-014";
        QTest::newRow("a slowdown") << "slow-run" << "Rank 13 on gpu-042 ran slow";
        QTest::newRow("a sound host") << "crash" << "nothing suggests that the host is faulty";
        QTest::newRow("a trace") << "slow-step/before" << "The step loses most to";
    }

    void theVerdictGivesTheAnswer() {
        QFETCH(QString, sample);
        QFETCH(QString, answer);
        const Json report =
            reportOfPath(Path(BADPUT_SOURCE) / "docs/samples" / sample.toStdString());
        VERIFY_CONTAINS(report["verdict"]["text"].get<std::string>(), answer.toStdString());
    }

    void anErrorOnDistantRanksIsNotPlacedOnTheOneHostThatIsKnown() {
        Log log;
        log.add("rank", {}, R"("rank":0,"host":"a")").steps(0, 1, 5);
        for (const int rank : {0, 8, 16}) {
            log.fault(60, "OSError: [Errno 122] Disk quota exceeded",
                      fmt::format(R"("rank":{})", rank));
        }
        const Json report = log.report();
        VERIFY_CONTAINS(report["verdict"]["text"].get<std::string>(),
                        "Disk quota exceeded on ranks 0, 8, 16");
        QVERIFY(report["verdict"]["host"].is_null());
    }
};

BADPUT_SUITE(FitToSendTest)

} // namespace badput::test

#include "fit_to_send_test.moc"
