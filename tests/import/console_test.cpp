#include "core/import/text/console_line.h"
#include "core/model/secrets.h"
#include "core/model/slurm_lists.h"
#include "core/model/text.h"
#include "core/model/units.h"
#include "core/rules/dialect_files.h"
#include "core/rules/user_rules.h"
#include "core/run/log_description.h"
#include "tests/support/fixtures.h"
#include "tests/support/megatron_log.h"

#include <fmt/format.h>

#include <fstream>

namespace badput::test {

class ConsoleTest : public QObject {
    Q_OBJECT

    static void writeRule(const Path& file, std::string_view content) {
        std::filesystem::create_directories(file.parent_path());
        std::ofstream(file) << content;
    }

    static MegatronLog shortRun() { return MegatronLog().launch(0).steps(20, 1, 4); }

private slots:
    void cleanup() { std::filesystem::remove_all(configFolder()); }

    void readsStampsOfEveryWriter_data() {
        QTest::addColumn<QString>("expected");
        QTest::newRow("[2026-05-22 02:11:05.696508] x") << "2026-05-22T02:11:05.696508Z";
        QTest::newRow("[titan] 2025-10-26 05:32:36,405 - root") << "2025-10-26T05:32:36.405Z";
        QTest::newRow("[E522 02:55:56.464376348 a.cpp") << "1976-05-22T02:55:56.464376348Z";
        QTest::newRow("W1206 11:31:51.008000 1 a.py") << "1976-12-06T11:31:51.008Z";
        QTest::newRow("START TIME: Fri May  2 02:08:44 CEST 2026") << "2026-05-02T02:08:44Z +02:00";
        QTest::newRow("Fri 22 May 2026 02:08:44 PM PDT") << "2026-05-22T14:08:44Z -07:00";
        QTest::newRow("Now: 2025. 10. 26. (일) 05:32:08 KST") << "2025-10-26T05:32:08Z +09:00";
        QTest::newRow("2025-01-21T08:41:30,287197+05:30 x") << "2025-01-21T08:41:30.287197Z +05:30";
        QTest::newRow("Fri May 22 02:08:44 CST 2026") << "2026-05-22T02:08:44Z";
        QTest::newRow(" 45%|###| 9/20 [01:02:03<00:10:00]") << "";
        QTest::newRow("EndTime=2027-01-01T00:00:00") << "";
    }

    void readsStampsOfEveryWriter() {
        QFETCH(const QString, expected);
        const auto stamp = peelLine(QTest::currentDataTag()).stamp;
        QCOMPARE(!stamp ? ""
                        : formatIso(stamp->reading) +
                              (stamp->zone ? ' ' + Zone(*stamp->zone).name() : ""),
                 expected.toStdString());
    }

    void tellsLocalRanksFromGlobalOnes() {
        QCOMPARE(peelLine("[rank3]:text").speaker.rank, Maybe<Rank>());
        QCOMPARE(peelLine("[rank1]:[rank9]: OSError").speaker.rank, Maybe<Rank>(9));
        QCOMPARE(peelLine(" 9: [default3]:text").speaker.local, Maybe<Rank>(3));
        QCOMPARE(peelLine("gpu-07: [rank29]:[E522 02:55:56.4 x").speaker.host, "gpu-07");
        QCOMPARE(peelLine("wandb: hello").speaker.host, "");
        QCOMPARE(peelLine("[pod/w-0/main] 2026-01-01T00:00:00.5Z stdout F step 1").text, "step 1");
    }

    void readsARunWithItsSettingsSavesAndZone() {
        MegatronLog log;
        log.line("START TIME: Sun Mar  1 09:59:30 CET 2026").launch(0).steps(20, 1, 3).save(50, 3);
        log.line("0: NCCL version 2.27.5+cuda12.9")
            .steps(55, 4, 5)
            .cancel(80, 77, " DUE TO TIME LIMIT");
        COMPARE_JSON(reportOfText(log.text()),
                     R"({"window":{"start":"2026-03-01T08:59:30Z","seconds":110},
            "run":{"gpus":4,"tp":2,"seq_len":1024,"versions":{"nccl":"2.27.5+cuda12.9"}},"run_origins":{"gpus":"log"},
            "attempts":[{"status":"timeout","job_id":"77"}],"steps":{"kept":3,"discarded":2},
            "states":{"startup":50,"checkpoint_save":5,"stalled":5},"sources":[{"format":"megatron-log","zone":"+01:00"}],
            "verdict":{"last_checkpoint":3,"restart_fails_again":false}})");
    }

    void wrappersAndCutLinesChangeNothing() {
        const std::string clean = shortRun().save(60, 4).text();
        const Json expected = withoutPlaces(reportOfText(clean));
        std::array<std::string, 4> forms;
        for (std::size_t count = 0; const std::string_view line : split(clean, '\n')) {
            forms[0] += fmt::format("\x1b[32m{}\x1b[0m\r\n", line);
            forms[1] += fmt::format(" 10%|#| 1/9\r 20%|##| 2/9\r{}\n", line);
            forms[2] += line.empty() ? "" : fmt::format("node1: [default0]:{}\n", line.substr(3));
            const std::size_t cut =
                line.find("elapsed") == std::string_view::npos ? line.size() : 18 + 25 * count++;
            forms[3] += fmt::format("{}\n1: noise\n", line.substr(0, cut)) +
                        (cut < line.size() ? fmt::format("3: {}\n", line.substr(cut)) : "");
        }
        for (const std::string& form : forms) {
            QCOMPARE(differences(expected, reportOfText(form)), QString());
        }
    }

    void aSecondMeanThatHoldsTheFirstStepIsNotCountedTwice() {
        MegatronLog log;
        log.launch(0).steps(20, 1, 1, 100);
        log.line("3:  [2026-03-01 10:02:02.000] iteration 2/ 9 | elapsed time per iteration (ms): "
                 "51000.0 |");
        COMPARE_JSON(reportOfText(log.text()), R"({"states":{"training":102,"startup":20}})");
    }

    void stepsWithoutStampsAreAddedUpAndCalledEstimates() {
        MegatronLog log;
        log.launch(0).line(" iteration 10/ 90 | elapsed time per iteration (s): 3.0 |");
        log.line("saving checkpoint at iteration 10 to /x")
            .line("  successfully saved checkpoint at iteration 10 to /x");
        log.line("time (ms) | save-checkpoint: 4000.00")
            .line(" iteration 20/ 90 | elapsed time per iteration (s): 2.0 |");
        const Json report = reportOfText(log.text());
        COMPARE_JSON(
            report,
            R"({"steps":{"first":1,"kept":20},"states":{"startup":20,"training":50,"checkpoint_save":4},
                                 "attempts":[{"status":"unknown"}],"incidents":[]})");
        VERIFY_CONTAINS(report["notes"].dump(), "estimated");
    }

    void timeWithNoStepLogIsNotCountedAsRecovery() {
        const Folder folder;
        folder.write("1001.err", MegatronLog()
                                     .line("0: [2026-03-01 10:00:00] warming up")
                                     .watchdog(9000, 1)
                                     .cancel(9010, 1001, "")
                                     .text());
        folder.write("1002.out", MegatronLog().launch(9100, 4).steps(9120, 5, 9).text());
        // The watchdog's message shows that the job had hung for the last 600 s before it.
        COMPARE_JSON(
            reportOfPath(folder.path()),
            R"({"states":{"unknown":8400,"stalled":610},"incidents":[{"recovery_seconds":720}]})");
    }

    void anAsynchronousSaveCountsOnlyOnceItSucceeds() {
        MegatronLog log = shortRun();
        log.line("0: [2026-03-01 10:01:00] saving checkpoint at iteration 4 to /x");
        log.line("0: [2026-03-01 10:01:01] scheduled an async checkpoint save at iteration 4 to /x")
            .steps(61, 5, 6);
        MegatronLog finished = log;
        finished.line(
            "0: [2026-03-01 10:01:21] successfully saved checkpoint from iteration 4 to /x");
        COMPARE_JSON(reportOfText(log.cancel(82, 1, "").text()),
                     R"({"checkpoints":{"saves":0},"steps":{"kept":0}})");
        COMPARE_JSON(
            reportOfText(finished.cancel(82, 1, "").text()),
            R"({"checkpoints":{"saves":1},"steps":{"kept":4},"states":{"checkpoint_save":1}})");
    }

    void timersSayWhatGrewAndWhichRank() {
        MegatronLog spread;
        MegatronLog listed;
        spread.launch(0);
        listed.launch(0);
        for (int step = 1, time = 20; step <= 90; ++step) {
            const int extra = step > 40 && step <= 70 ? 3 : 0;
            spread.steps(time, step, step, 10 + extra)
                .line("3: (min, max) time across ranks (ms):");
            spread.line(
                fmt::format("3:     forward-backward ....: (9000.0, {}.0)", 9000 + 1000 * extra));
            spread.line(fmt::format("3:     batch-generator ....: (1.0, {}.0)", 20 + 1000 * extra));
            listed.steps(time, step, step, 10 + extra)
                .line("3: times across ranks (ms):")
                .line("3:   forward-compute:");
            for (int rank = 0; rank < 4; ++rank) {
                listed.line(fmt::format("3:      rank {:2}: {}.00", rank,
                                        8000 + (rank == 2 ? 1000 * extra : 0)));
            }
            time += 10 + extra;
        }
        VERIFY_CONTAINS(reportOfText(spread.text())["slowdowns"][0]["explanation"].dump(),
                        "batch-generator grew from 20 ms to 3.02 s");
        COMPARE_JSON(reportOfText(listed.text()),
                     R"({"slowdowns":[{"cause":"straggler","ranks":[2],"first_step":41}]})");
    }

    void readsTorchtitanFromSeveralRanks() {
        std::string text;
        const auto say = [&](int seconds, std::string_view zero, std::string_view one = {}) {
            for (const int rank : {0, 1}) {
                text += fmt::format("[rank{}]:[titan] {} - root - INFO - {}\n", rank,
                                    MegatronLog::stamp(seconds),
                                    rank == 1 && !one.empty() ? one : zero);
            }
        };
        say(0, "Starting job: test");
        say(1, "Building device mesh with parallelism: pp=2, dp_replicate=1, dp_shard=4, cp=1, "
               "tp=1, ep=1");
        say(2, "Loading the checkpoint from /c/step-10.");
        say(8, "Finished loading the checkpoint in 6.00 seconds.");
        say(10, "Training starts at step 11");
        say(30, "step: 20  loss: -1.0000  tps: 1,093", "step: 20  loss:  2.5000  tps: 1,093");
        say(36, "validate step: 20  loss: 9.0  tps: 1");
        say(56, "step: 30  loss: -1.0000  tps: 1,093", "step: 30  loss:  2.0000  tps: 1,093");
        say(57, "Training completed");
        const Folder folder;
        const auto run = openRun(folder.write("a.log", text));
        COMPARE_JSON(reportJson(*run),
                     R"({"run":{"gpus":8,"pp":2},"steps":{"first":11,"kept":20,"median_seconds":2},
            "states":{"eval":6,"checkpoint_load":6,"training":40},"attempts":[{"status":"completed"}]})");
        QCOMPARE(*run->history().attempts[0].steps[0].logged->loss, 2'500'000'000);
    }

    void readsMlperfBlocksWithoutSingleSteps() {
        std::string text;
        for (const auto& [seconds, key, more] : {std::tuple{0, "init_start", ""},
                                                 {30, "run_start", ""},
                                                 {30, "block_start", R"("step":0)"},
                                                 {90, "eval_start", R"("step":20)"},
                                                 {95, "eval_stop", ""},
                                                 {96, "run_stop", R"("status":"aborted")"}}) {
            text += fmt::format(R"( 0: :::MLLOG {{"time_ms":{},"key":"{}","metadata":{{{}}}}})",
                                1'700'000'000'000 + 1000L * seconds, key, more) +
                    '\n';
        }
        COMPARE_JSON(
            reportOfText(text),
            R"({"steps":{"kept":20},"states":{"startup":30,"training":60,"eval":5},"attempts":[{"status":"failed"}]})");
    }

    void shippedMappingsReadTheirFormats() {
        std::string dllogger;
        for (int i = 0; i < 6; ++i) {
            dllogger +=
                fmt::format(
                    R"(DLLL {{"timestamp": "{}.5", "step": [{}, {}], "data": {{"train.loss": NaN}}}})",
                    1'700'000'000 + 10 * i, i / 3, 10 * (i % 3 + 1)) +
                '\n';
        }
        COMPARE_JSON(reportOfText(dllogger),
                     R"({"steps":{"last":60,"median_seconds":1},"incidents":[],"problems":[]})");
        const Json state = reportOfText(
            R"({"log_history":[{"step":5,"loss":2},{"step":10,"loss":1},{"step":10,"train_runtime":30}]})");
        COMPARE_JSON(state, R"({"steps":{"kept":10,"median_seconds":3}})");
        VERIFY_CONTAINS(state["notes"].dump(), "has no clock");
        COMPARE_JSON(reportOfText(R"({"log_history":[{"step":5,"loss":2}]})"),
                     R"({"steps":{"last":5,"median_seconds":null},"window":{"seconds":null}})");
    }

    void anInferredFormatCanBeSavedAsADialect_data() {
        QTest::addColumn<QString>("header");
        QTest::newRow("2026-03-01T10:00:0%1Z [app] step %1/9 | train_loss=2.5 | step_time: 900 ms")
            << "";
        QTest::newRow(
            R"({"m":{"global_step":%1,"loss":"2.5"},"step_time_ms":900,"ts":170000000%1})")
            << "";
        QTest::newRow("2026-03-01T10:00:0%1Z INFO it=%1 loss=2.5 took 900ms") << "";
        QTest::newRow("2026-03-01 10:00:0%1;%1;0,9;2,5") << "Timestamp;Iteration;Duration;Loss\n";
    }

    void anInferredFormatCanBeSavedAsADialect() {
        QFETCH(QString, header);
        for (int step = 1; step <= 5; ++step) {
            header += QString(QTest::currentDataTag()).arg(step) + '\n';
        }
        const Folder folder;
        const Path file = folder.write("own.log", header.toStdString());
        COMPARE_JSON(reportOfPath(file),
                     R"({"steps":{"kept":5},"sources":[{"format":"inferred"}],"problems":[]})");
        Progress progress;
        const Dialect dialect = describeLog(file, progress).dialect();
        QCOMPARE(*tryDialect(file, dialect, progress).steps.at(0).loss, 2'500'000'000);
        saveDialect(dialect);
        COMPARE_JSON(
            reportOfPath(file),
            R"({"steps":{"kept":5,"median_seconds":0.9},"sources":[{"format":"own-log"}],"problems":[]})");
    }

    void theUsersSignaturesComeFirstAndNeedNoRebuild() {
        const Folder folder;
        const Path log =
            folder.write("a.out", shortRun().line("2: fabric says: port 9 is sad").text());
        COMPARE_JSON(reportOfPath(log), R"({"incidents":[]})");
        writeRule(userSignaturesFile(),
                  R"([{"title":"Sad port","pattern":"port \\d+ is sad","category":"network"}])");
        COMPARE_JSON(reportOfPath(log),
                     R"({"incidents":[{"category":"network","title":"Sad port on rank 2"}]})");
        writeRule(userSignaturesFile(),
                  R"([{"title":"Sad port","pattern":"x","category":"cable"}])");
        VERIFY_CONTAINS(refusalOf(log), "signatures.json: category is \"cable\"");
    }

    void secretsAreNeitherStoredNorShown() {
        for (const char* secret : {"+ export WANDB_API_KEY=hunter22", "HF_TOKEN='hunter22'",
                                   "--hf-token hunter22", R"({"password": "hunter22"})",
                                   "https://me:hunter22@host/x", "Authorization: Bearer hunter22",
                                   "  wandb_key ...... hunter22", "hf_hunter22hunter22hunter22"}) {
            QVERIFY2(withoutSecrets(secret).find("hunter22") == std::string::npos, secret);
        }
        for (const char* plain : {"consumed tokens: 32768", "eos_token: <eos>",
                                  "KeyError: 'lm_head'", "tokenizer_model=/a/b"}) {
            QCOMPARE(withoutSecrets(plain), plain);
        }
        MegatronLog log;
        log.line("+ export HF_TOKEN=hunter22").launch(0, 0, "api_key hunter22").steps(20, 1, 2);
        const Folder folder;
        const auto run = openRun(
            folder.write("a.out", log.traceback(1, "ValueError: bad password=hunter22").text()));
        Progress progress;
        std::string everything = readFile(run->location().file) + reportJson(*run).dump();
        for (const LogRow& row :
             run->log({{}, run->history().window.end, "", false}, progress).rows) {
            everything += row.text;
        }
        VERIFY_CONTAINS(everything, "HF_TOKEN=[masked]");
        QVERIFY(everything.find("hunter22") == std::string::npos);
    }

    void expandsSlurmsLists() {
        QCOMPARE(
            Json(expandHostList("nid[009,011-012],r[1-2]n[0-1],login")),
            Json::parse(R"(["nid009","nid011","nid012","r1n0","r1n1","r2n0","r2n1","login"])"));
        QVERIFY(expandHostList("None assigned").empty());
        QVERIFY(expandHostList("n[1-999999999]").empty());
    }

    void theLogViewMergesFoldsAndSearchesAcrossBlocks() {
        MegatronLog out;
        MegatronLog err;
        out.launch(0).steps(20, 1, 12'000, 1);
        for (const int rank : {2, 0, 1}) {
            err.traceback(rank, "ValueError: bad batch");
        }
        const Folder folder;
        folder.write("501.out", out.text());
        folder.write("501.err", err.watchdog(12'621, 3).text());
        const auto run = openRun(folder.path());
        Progress progress;
        const LogPage page =
            run->log({run->report().allIncidents[0].fault->record.where, {}, "", true}, progress);
        const LogRow& cited = page.rows.at(page.focus.value());
        QCOMPARE(cited.text, "ValueError: bad batch");
        QCOMPARE(cited.speakers, 3);
        VERIFY_CONTAINS(page.rows.at(*page.focus - 4).text, "12000/");
        QVERIFY(page.moreBefore && !page.moreAfter);
        const LogPage hits = run->log({{}, {}, "ITERATION     9000/", true}, progress);
        QCOMPARE(hits.rows.size(), 1U);
        QCOMPARE(hits.rows[0].where.line, 9008);
        VERIFY_CONTAINS(run->context(hits.rows[0].where, progress).at(2).text, " 9000/");
    }
};

BADPUT_SUITE(ConsoleTest)

} // namespace badput::test

#include "console_test.moc"
