#include "tests/support/fixtures.h"
#include "tests/support/log_text.h"
#include "tests/support/megatron_log.h"

#include <fmt/format.h>

namespace badput::test {

/// Logs as people's own loggers, job scripts and habits leave them.
class HomeMadeLogsTest : public QObject {
    Q_OBJECT

    static std::string steps(int first, int last, double start) {
        return linesOf(first, last, [&](int i) {
            return fmt::format("{} step {} loss 2.5\n", stampAt(start + 2 * (i - first + 1)), i);
        });
    }

    static std::string resume(double time, int step) {
        return fmt::format("{0} Parsed the arguments\n{0} Resuming from out/checkpoint-{1}\n"
                           "{2} Opened the data\n",
                           stampAt(time), step, stampAt(time + 20));
    }

    static std::string raised(std::string_view exception) {
        return fmt::format(
            "Traceback (most recent call last):\n  File \"t.py\", line 1, in f\n{}\n", exception);
    }

    /// Each line of `text` after the time, a second later than the line before.
    static std::string stamped(const std::string& text, std::string_view layout) {
        std::string result;
        int second = 0;
        for (const QString& line : QString::fromStdString(text).split('\n', Qt::SkipEmptyParts)) {
            result += fmt::format(fmt::runtime(layout), stampAt(second++), line.toStdString());
        }
        return result;
    }

    static std::string verdictOf(const Json& report) { return report["verdict"]["text"]; }

private slots:
    void midnightShowsWhetherTheDayOrTheMonthComesFirst() {
        const auto logOf = [](const char* evening, const char* morning) {
            return linesOf(1, 40, [&](int i) {
                return fmt::format("[{}:{:02}:00] step {} loss 2.5\n", i < 20 ? evening : morning,
                                   (40 + i) % 60, i);
            });
        };
        COMPARE_JSON(reportOfText(logOf("05/02/26 23", "06/02/26 00"))["window"],
                     R"({"end":"2026-02-06T00:20:00Z"})");
        COMPARE_JSON(reportOfText(logOf("05/02/26 23", "05/03/26 00"))["window"],
                     R"({"end":"2026-05-03T00:20:00Z"})");
    }

    void aFileThatResumesSoonAfterAFailureIsAnAttemptEvenWithoutSteps() {
        const Folder folder;
        folder.write("first.log", steps(1, 30, 0) + raised("ValueError: bad batch"));
        folder.write("second.log", resume(120, 20));
        folder.write("third.log", resume(900, 20) + steps(21, 50, 920) + "Training complete\n");
        const Json report = reportOfPath(folder.path());
        QCOMPARE(report["attempts"].size(), 3U);
        VERIFY_CONTAINS(report["attempts"][0]["end"].dump(), "2026-03-01T10:01:00");
        VERIFY_CONTAINS(verdictOf(report), "The last failure whose cause is known: ValueError.");
    }

    void aLaunchThatDiedWithinItsFirstSecondDoesNotLastUntilTheNext() {
        const auto launch = [](double time) {
            return fmt::format(
                "{0} Parsed the arguments\n{0} Built the model\n{0} Opened the data\n",
                stampAt(time));
        };
        const Json report = reportOfText(launch(0) + steps(1, 20, 5) + launch(1000) + launch(5000) +
                                         launch(9000) + steps(1, 30, 9005));
        QCOMPARE(report["attempts"].size(), 4U);
        VERIFY_CONTAINS(report["attempts"][1]["end"].dump(), "2026-03-01T10:16:40");
    }

    void aCounterBeforeOneThatStandsStillCountsEpochs() {
        const std::string log = linesOf(0, 29, [](int i) {
            return fmt::format("{} Train: [{}/30][0/8] loss 2.5\n", stampAt(10 * i), i);
        });
        COMPARE_JSON(reportOfText(log), R"({"steps":{"unit":"epochs","last":29}})");
    }

    void theTimestampsOfTheOutputDateAnErrorInTheOtherHalf() {
        const Folder folder;
        folder.write("job.out", stampAt(0) + " Parsed the arguments\n" + stampAt(5) +
                                    " Built the model\n" + stampAt(300) + " Opened the data\n");
        folder.write("job.err", raised("ValueError: bad batch"));
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(report, R"({"window":{"seconds":300},"attempts":[{"status":"failed"}]})");
    }

    void anErrorWithoutAnyClockIsGivenNoEstimatedTime() {
        const std::string incidents = reportOfText(raised("ValueError: x"))["incidents"].dump();
        VERIFY_CONTAINS(incidents, "ValueError");
        QVERIFY(incidents.find("its time is estimated") == std::string::npos);
    }

    void anInstalledCommandIsNotWhereAnErrorWasRaised() {
        VERIFY_CONTAINS(reportOfText("Traceback (most recent call last):\n"
                                     "  File \"/env/bin/fit\", line 8, in <module>\n"
                                     "  File \"/env/site-packages/fit/loop.py\", line 31, in run\n"
                                     "ValueError: bad batch\n")
                            .dump(),
                        "raised in run, loop.py:31");
    }

    void aLaunchersErrorDoesNotTakeTheRankOfTheLineBeforeIt() {
        for (const char* line :
             {"torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ",
              "run.sh: line 3: 115 Killed   python main.py"}) {
            const Folder folder;
            const auto run = openRun(folder.write(
                "a.log",
                MegatronLog().launch(0).steps(20, 1, 5).watchdog(700, 3).line(line).text()));
            const auto faults = run->history().attempts.front().faults;
            QCOMPARE(faults.front().record.rank, 3);
            QCOMPARE(faults.back().layer, FaultLayer::Launcher);
            QVERIFY(!faults.back().record.rank);
        }
    }

    void theLaunchersOwnSlipIsNoRivalOfTheCause() {
        VERIFY_CONTAINS(
            verdictOf(reportOfText(
                steps(1, 30, 0) + raised("ValueError: bad batch") +
                raised("AttributeError: 'NoneType' object has no attribute 'is_failed'"))),
            "This cause is certain");
    }

    void theFirstOfAnXidsLinesIsTheCause() {
        const Folder folder;
        folder.write("a.log", MegatronLog().launch(0).steps(20, 1, 5).watchdog(680, 3).text());
        folder.write("dmesg.txt",
                     "2026-03-01T10:01:15,500000+00:00 NVRM: Xid (PCI:0000:9b:00): 79, pid=5\n"
                     "2026-03-01T10:01:15,500000+00:00 NVRM: GPU 0000:9b:00.0: GPU has fallen off "
                     "the bus.\n");
        VERIFY_CONTAINS(verdictOf(reportOfPath(folder.path())), "dmesg.txt:1)");
    }

    void theLossesOfATrainerCountItsStepsBetterThanItsRoundedPace() {
        const std::string losses = linesOf(1, 100, [](int i) {
            return fmt::format("{{'loss': 0.5, 'learning_rate': 0.0001, 'epoch': {}}}\n", i / 50.0);
        });
        COMPARE_JSON(reportOfText(losses + "{'train_runtime': 15900.0, 'train_samples_per_second': "
                                           "1.0, 'train_steps_per_second': 0.031, 'train_loss': "
                                           "0.5, 'epoch': 2.0}\n"),
                     R"({"steps":{"last":500}})");
    }

    void aStopwatchInRoundedMinutesGivesWayToTheLengthsOfTheSteps() {
        const std::string log = linesOf(1, 300, [](int i) {
            return fmt::format("step {} | loss: 2.5 | dt: 7.00ms | total time: {:.2f}m\n", i,
                               i * 0.007 / 60);
        });
        COMPARE_JSON(reportOfText(log), R"({"steps":{"median_seconds":0.007}})");
    }

    void theVerdictTellsOfALossThatStayedNan() {
        const auto verdictWithNan = [](int from, int to) {
            return verdictOf(reportOfText(linesOf(1, 40, [&](int i) {
                return fmt::format("{} step {} loss {}\n", stampAt(2 * i), i,
                                   i >= from && i <= to ? "nan" : "2.5");
            })));
        };
        VERIFY_CONTAINS(verdictWithNan(12, 40), "The loss has been NaN or infinite since step 12.");
        QVERIFY(verdictWithNan(12, 20).find("NaN") == std::string::npos);
    }

    void aStepOfABarIsNotQuotedByAMessageOnItsLine() {
        const std::string bar = linesOf(0, 60, [](int i) {
            return barAt("Training", i, 100, 40 * i + (i >= 30 ? 400 : 0), ", loss=1.5");
        });
        const Json report = reportOfText(
            bar + "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-01T11:00:00 ***\n");
        VERIFY_CONTAINS(report["slowdowns"].dump(), "The step that lost most");
        QVERIFY(report["slowdowns"].dump().find("CANCELLED") == std::string::npos);
    }

    void dialectsReadLinesThatAToolHasStamped_data() {
        QTest::addColumn<QString>("layout");
        QTest::newRow("bare") << "{} {}\n";
        QTest::newRow("in brackets") << "[{}] {}\n";
    }
    void dialectsReadLinesThatAToolHasStamped() {
        QFETCH(const QString, layout);
        const std::string llmC =
            "| num_processes         | 4 |\n" + linesOf(1, 30, [](int i) {
                return fmt::format("step {}/30 | loss 6.1 | 990.00 ms | 50.0% bf16 MFU | 1000 "
                                   "tok/s\n{}",
                                   i, i == 20 ? "Writing checkpoint at step 20\n" : "");
            });
        COMPARE_JSON(reportOfText(stamped(llmC, layout.toStdString())),
                     R"({"sources":[{"format":"llm-c-log"}],"run":{"gpus":4},"steps":{"last":30},
                         "checkpoints":{"saves":1}})");
        const std::string keras = linesOf(
            1, 4, [](int i) { return fmt::format("Epoch {}/4\n50/50 - 2s - loss: 0.25\n", i); });
        COMPARE_JSON(reportOfText(stamped(keras, layout.toStdString())),
                     R"({"sources":[{"format":"keras-log"}],"steps":{"last":200}})");
    }

    void aRunThatCountsFromZeroDoesNotSeemToStopShort() {
        const std::string log = linesOf(0, 39, [](int i) {
            return fmt::format("{} step {}/40 loss 2.5\n", stampAt(2 * i), i);
        });
        VERIFY_CONTAINS(verdictOf(reportOfText(log + "Training complete\n")),
                        "completed at step 39 without");
    }

    void stepsWithoutTimesAfterTheLastTimestampLeaveTheLengthUnknown() {
        const std::string startUp = stampAt(0) + " Parsed the arguments\n" + stampAt(5) +
                                    " Built the model\n" + stampAt(300) + " Opened the data\n";
        const std::string untimed =
            linesOf(1, 50, [](int i) { return fmt::format("step {} loss 2.5\n", 1000 * i); });
        const std::string error = raised("ValueError: bad batch");
        const Folder folder;
        folder.write("job.err", startUp + error);
        folder.write("job.out", untimed);
        const Json ofOneFile = reportOfText(startUp + untimed + error);
        for (const Json& report : {reportOfPath(folder.path()), ofOneFile}) {
            COMPARE_JSON(report, R"({"window":{"seconds":null},"steps":{"last":50000}})");
            VERIFY_CONTAINS(verdictOf(report), "failed at step 50,000: ValueError");
        }
        COMPARE_JSON(reportOfText(startUp + untimed + stampAt(9000) + " Training complete\n"),
                     R"({"window":{"seconds":9000}})");
    }

    void aLaterJobThatOnlyStartedIsTheLastAttempt() {
        const std::string start =
            "| distributed init (rank 1): env://\n| distributed init (rank 0): env://\n";
        const Folder folder;
        folder.write("train_7001.out", start + raised("NameError: name 'x' is not defined"));
        folder.write("train_7002.out", start + "Starting!\n");
        folder.write("prepare_7003.out", start);
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"attempts":[{"job_id":"7001","status":"failed"},{"job_id":"7002"}]})");
    }

    void eachFirstProcessGroupIsALaunchHoweverSoonItComes() {
        const auto launch = [](double time) {
            const std::string key =
                stampAt(time) + " Added key: store_based_barrier_key:1 to store for rank: 0\n";
            return key + key + stampAt(time) +
                   " Rank 0: Completed store-based barrier for key:store_based_barrier_key:1 with "
                   "4 nodes.\n";
        };
        const Json report = reportOfText(launch(0) + launch(60) + launch(120) + steps(1, 30, 125));
        QCOMPARE(report["attempts"].size(), 3U);
        COMPARE_JSON(report, R"({"run":{"gpus":4}})");
    }

    void aRestartAtTheEndOfAnEpochIsNotTheNextEpoch() {
        const auto launch = [](double time, int last) {
            std::string text;
            for (const char* words : {"Parsed the arguments", "Using the device", "Built the model",
                                      "Opened the data", "Made the optimizer"}) {
                text += fmt::format("{} {}\n", stampAt(time), words);
            }
            return text + linesOf(1, last, [&](int i) {
                       return fmt::format("{} Batch {}/40 loss 2.5\n", stampAt(time + 2 * i), i);
                   });
        };
        QCOMPARE(reportOfText(launch(0, 39) + launch(80, 20))["attempts"].size(), 2U);
    }

    void interleavedTracebacksDoNotSayWhereAnErrorWasRaised() {
        const std::string outer =
            "Traceback (most recent call last):\n  File \"t.py\", line 9, in <module>\n";
        const std::string inner = "  File \"t.py\", line 4, in main\n";
        const std::string error = "NameError: name 'x' is not defined\n";
        const std::string report =
            reportOfText(outer + inner + outer + error + inner + error).dump();
        VERIFY_CONTAINS(report, "NameError");
        QVERIFY(report.find("raised in <module>") == std::string::npos);
    }

    void aHangBeforeTheFirstStepBeginsWhenTheRanksBeganToWait() {
        MegatronLog log;
        log.line(stampAt(0) + " Config mesh_device None world_size = 4");
        const Json report =
            reportOfText(log.watchdog(660, 1).watchdog(660, 2).watchdog(660, 3).text());
        VERIFY_CONTAINS(verdictOf(report), "hung at 2026-03-01 10:01:00 UTC: Hang on rank 0");
    }

    void theRoomBetweenUndatedLinesIsNoStall() {
        const Json report = reportOfText(stampAt(0) + " Parsed the arguments\n" +
                                         raised("ValueError: x") + stampAt(700) + " Closing\n");
        COMPARE_JSON(report, R"({"goodput":{"time":null}})");
    }

    void theVerdictEndsWithTheFailureWhoseCauseItGives() {
        const std::string log = steps(1, 30, 0) + raised("ValueError: bad batch") +
                                resume(900, 20) + steps(21, 50, 920) + raised("KeyError: 'x'");
        const std::string verdict = verdictOf(reportOfText(log));
        VERIFY_CONTAINS(verdict, "Attempt 1 failed: ValueError. The last attempt failed");
        VERIFY_CONTAINS(verdict, ": KeyError.\nCause: KeyError");
    }

    void aBarThatIsKeptOnlyWhenFullCountsOnceForEachEpoch() {
        const Json report = reportOfText(linesOf(0, 5, [](int epoch) {
            return fmt::format("[INFO] epoch {}\n{}\nError: 4.5 mm\n", epoch,
                               barAt("", 300, 300, epoch < 3 ? 600 : 900));
        }));
        COMPARE_JSON(report,
                     R"({"steps":{"last":1800},"window":{"seconds":4500},"goodput":{"time":1}})");
    }

    void aFullBarThatSeveralRanksDrawIsOneEpoch() {
        const Json report = reportOfText(linesOf(0, 3, [](int rank) {
            return fmt::format("{}\n", barAt("train", 300, 300, 600 + rank % 2));
        }));
        COMPARE_JSON(report, R"({"steps":{"last":300}})");
    }

    void theTrainersClosingLineTimesARunThatLogsOnlyEpochs() {
        const auto epoch = [](int number) {
            return fmt::format("{{'loss': 0.5, 'learning_rate': 1e-05, 'epoch': {0}.0}}\n"
                               "{{'eval_loss': 0.5, 'eval_runtime': {1}, 'epoch': {0}.0}}\n",
                               number, 98 + number);
        };
        const Json whole = reportOfText(linesOf(1, 3, epoch) +
                                        "{'train_runtime': 1200.0, 'train_steps_per_second': 0.5, "
                                        "'train_loss': 0.5, 'epoch': 3.0}\n");
        COMPARE_JSON(whole, R"({"steps":{"last":600},"window":{"seconds":1200}})");
        COMPARE_NEAR(whole["goodput"]["time"].get<double>(), 0.75, 0.01);
        COMPARE_JSON(reportOfText(linesOf(1, 4, epoch)), R"({"window":{"seconds":null}})");
    }

    void aSaveThatOtherRanksAnnounceBeforeItsStepLineStillGetsItsTime() {
        const auto save = [](double time) {
            return stampAt(time) + " Step: 20 | Save checkpoint into out\n";
        };
        const Json report = reportOfText(steps(1, 19, 0) + save(40) + steps(20, 20, 38) + save(40) +
                                         steps(21, 40, 80) + "Training complete\n");
        COMPARE_NEAR(report["goodput"]["time"].get<double>(), 80.0 / 120, 0.02);
    }

    void aSaveMayFollowItsStepOnTheSameLine() {
        const Json report = reportOfText(linesOf(1, 45, [](int i) {
            return fmt::format("{} iter {} || Loss: 1.5 || {}\n", stampAt(2 * i), i,
                               i % 20 == 0 ? fmt::format("Saving state, iter: {}", i) : "");
        }));
        COMPARE_JSON(report, R"({"checkpoints":{"saves":2}})");
    }

    void kerasPrintsNoEpochIfThereIsOnlyOne() {
        const Json report = reportOfText(
            stampAt(0) + " defaults: epochs=90\n" + stampAt(1) + " overrides: epochs=1\n" +
            stampAt(390) + " 550 steps are done\n600/600 - 300s - loss: 5.4\n" + stampAt(400) +
            " Closing the data\n12/12 - 2s - loss: 7.3\n" + stampAt(420) + " Run stats\n");
        COMPARE_JSON(report, R"({"steps":{"last":600},"window":{"seconds":400}})");
        QVERIFY(verdictOf(report).find(" of ") == std::string::npos);
    }

    void anExitCodeCountsHoweverLongTheCommandBeforeIt() {
        const std::string command =
            linesOf(1, 400, [](int i) { return fmt::format("'--option-{}', ", i); });
        const Json report = reportOfText(
            steps(1, 30, 0) + fmt::format("[{}] [ERROR] [launch.py:325:sigkill_handler] [{}] exits "
                                          "with return code = 3\n",
                                          stampAt(70), command));
        VERIFY_CONTAINS(verdictOf(report), "The run failed at step 30");
        VERIFY_CONTAINS(verdictOf(report), "Exit code 3");
    }

    void aJobThatBeginsWhileAFailedOneIsBeingKilledIsTheNextAttempt() {
        const auto job = [](int id, double start, const char* cancelled, const char* killed) {
            return fmt::format(
                "{0} Opened the data\nsrun: error: n1: task 2: Exited with exit code 1\n"
                "srun: Terminating StepId={1}.0\n"
                "slurmstepd: error: *** STEP {1}.0 ON n1 CANCELLED AT 2026-03-01T{2} ***\n"
                "{3} Still opening the data\n{4} Still opening the data\n"
                "slurmstepd: error: *** JOB {1} ON n1 CANCELLED AT 2026-03-01T{5} ***\n",
                stampAt(start), id, cancelled, stampAt(start + 30), stampAt(start + 150), killed);
        };
        const Folder folder;
        folder.write("job-5001.err", job(5001, 0, "10:00:20", "10:05:20"));
        folder.write("job-5002.err", job(5002, 120, "10:02:20", "10:07:20"));
        const Json report = reportOfPath(folder.path());
        QCOMPARE(report["attempts"].size(), 2U);
        QVERIFY(report["incidents"][0]["time"].get<std::string>() < "2026-03-01T10:00:21");
        VERIFY_CONTAINS(verdictOf(report), "job-5002.err");
    }

    void aJobThatStartsOverIsNotHeldToThePaceOfTheLast() {
        const auto slow = linesOf(1, 100, [](int i) {
            return fmt::format("{} step {} loss 2.5\n", stampAt(1000 + 4 * i), i);
        });
        const Folder folder;
        folder.write("job-5001.out", "SLURM_NODELIST: n[01-02]\n" + steps(1, 60, 0) +
                                         raised("ValueError: bad batch"));
        folder.write("job-5002.out", "SLURM_JOB_NODELIST=n[02-03]\n" + slow);
        const Json report = reportOfPath(folder.path());
        QCOMPARE(report["slowdowns"].size(), 0U);
        VERIFY_CONTAINS(report["attempts"][1].dump(), "n03");
    }

    void aTracebackInsideMegatronsArgumentsChangesNone() {
        const auto launch = [](double time, std::string_view glued) {
            return fmt::format("{} using world size: 2, data-parallel-size: 2\n"
                               "------------------------ arguments ------------------------\n"
                               "  adam_eps ........................................ 1e-08{}\n"
                               "  File \"t{}.py\", line 1, in f\n"
                               "-------------------- end of arguments ---------------------\n{}",
                               stampAt(time), glued, time, raised("ValueError: x"));
        };
        const Folder folder;
        folder.write("job-5001.out", launch(0, ""));
        folder.write("job-5002.out", launch(900, "    initialize_megatron(provider)"));
        const Json report = reportOfPath(folder.path());
        QCOMPARE(report["attempts"].size(), 2U);
        QVERIFY(report.dump().find("adam_eps") == std::string::npos);
    }

    void aLaunchersFirstWarningEndsTheAttemptThatWasKilled() {
        const Json report = reportOfText(
            steps(1, 30, 0) + "run.sh: line 5: 965 Killed                  python -m train\n" +
            "launch.py:177: FutureWarning: The module torch.distributed.launch is deprecated\n" +
            raised("RuntimeError: Address already in use"));
        QCOMPARE(report["attempts"].size(), 2U);
        VERIFY_CONTAINS(report["incidents"][0]["title"].get<std::string>(), "SIGKILL");
    }

    void aSaveInsideMegatronsMeanIsCountedOnce() {
        const Json report = reportOfText(linesOf(1, 20, [](int line) {
            return fmt::format(
                "{} iteration {}/ 2000 | elapsed time per iteration (ms): {} | lm loss: 2.5 |\n",
                line != 11 ? ""
                           : "saving checkpoint at iteration 1000 to out\n"
                             "  successfully saved checkpoint at iteration 1000 to out\n"
                             "time (ms) | save-checkpoint: 25000.00\n",
                100 * line, line == 11 ? "500.0" : "250.0");
        }));
        COMPARE_NEAR(report["window"]["seconds"].get<double>(), 525, 0.01);
        QCOMPARE(report["slowdowns"].size(), 0U);
    }

    void verlsTimersKeepAStallOutOfTheEvaluation() {
        const Json report = reportOfText(
            " 'n_gpus_per_node': 8,\n 'nnodes': 2,\n" + linesOf(1, 30, [](int step) {
                return fmt::format("{}step:{} - actor/pg_loss:0.1 - {}timing_s/step:{}\n",
                                   step == 20 ? "validation generation end\n" : "", step,
                                   step == 20 ? "timing_s/testing:100.0 - " : "",
                                   step == 20 ? 2160 : 60);
            }));
        COMPARE_JSON(report, R"({"window":{"seconds":3900}})");
        COMPARE_NEAR(report["goodput"]["time"].get<double>(), 3800.0 / 3900, 0.001);
        COMPARE_JSON(report, R"({"run":{"gpus":16}})");
    }

    void aStepsStallCountsOnceIfItsTimestampsCameEarly() {
        const Json report = reportOfText(
            stampAt(0) + " Started\n" + linesOf(1, 30, [](int step) {
                const std::string stamp = stampAt(step == 5 ? 310 : 3200);
                const std::string early = step == 5 || step == 19 ? stamp + " Worker ready\n" : "";
                return fmt::format("{}step:{} - actor/pg_loss:0.1 - timing_s/step:{}\n", early,
                                   step, step == 20 ? 2110 : 60);
            }));
        COMPARE_NEAR(report["window"]["seconds"].get<double>(), 3860, 0.02);
    }

    void oneSlowStepAfterManySavesIsNotBlamedOnThem() {
        const Json report = reportOfText(linesOf(1, 200, [](int step) {
            return fmt::format("{}step:{} - actor/pg_loss:0.1 - {}timing_s/step:{}\n",
                               step % 20 == 0
                                   ? fmt::format("local_global_step_folder: global_step_{}\n", step)
                                   : "",
                               step, step % 20 == 0 ? "timing_s/save_checkpoint:5.0 - " : "",
                               (step == 100 ? 2000 : 60) + (step % 20 == 0 ? 5 : 0));
        }));
        QCOMPARE(report["slowdowns"].size(), 1U);
        COMPARE_JSON(report["slowdowns"][0], R"({"cause":"pause"})");
    }

    void mlperfsTokensGiveItsStepsAndStagingIsStartUp() {
        const auto logOf = [](int perBlock) {
            const auto event = [](int second, const char* key, int value, const std::string& more) {
                return fmt::format(R"(:::MLLOG {{"time_ms": {}000, "key": "{}", "value": {}, )"
                                   R"("metadata": {{{}}}}})"
                                   "\n",
                                   1'770'000'000 + second, key, value, more);
            };
            return event(0, "global_batch_size", 64, "") +
                   event(0, "max_sequence_length", 512, "") + event(0, "run_start", 0, "") +
                   event(100, "epoch_start", 0, R"("step_num": 0)") +
                   linesOf(1, 3,
                           [&](int block) {
                               const auto count =
                                   fmt::format(R"("epoch_num": {})", block * perBlock);
                               return event(80 + 100 * block, "eval_start", 0, count) +
                                      event(100 + 100 * block, "eval_stop", 0, count);
                           }) +
                   event(400, "run_stop", 0, R"("status": "success")");
        };
        const Json counted = reportOfText(logOf(10 * 64 * 512));
        COMPARE_JSON(counted, R"({"steps":{"last":30}})");
        COMPARE_NEAR(counted["goodput"]["time"].get<double>(), 0.6, 0.001);
        // With only epochs, the time of the training is not known to be zero.
        COMPARE_JSON(reportOfText(logOf(1)), R"({"paid":{"goodput":{"time":null}}})");
    }

    void aMessageThatIsGluedToAStepLineIsQuotedWhereItMatters() {
        const std::string values =
            linesOf(1, 30, [](int i) { return fmt::format(" - metric_{}:0.5", i); });
        const auto line = [&](int step) {
            return fmt::format("step:{}{} - timing_s/step:60.0", step, values);
        };
        const std::string log =
            linesOf(1, 9, [&](int step) { return line(step) + '\n'; }) + line(10) +
            "slurmstepd: error: *** JOB 15101 ON n1 CANCELLED AT 2026-03-01T10:10:00 ***\n";
        VERIFY_CONTAINS(verdictOf(reportOfText(log)), "JOB 15101 ON n1 CANCELLED");
    }
};

BADPUT_SUITE(HomeMadeLogsTest)

} // namespace badput::test

#include "home_made_logs_test.moc"
