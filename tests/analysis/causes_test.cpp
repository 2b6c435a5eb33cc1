#include "core/analysis/causes/faults.h"
#include "core/io/patterns.h"
#include "tests/support/fixtures.h"
#include "tests/support/log_text.h"
#include "tests/support/megatron_log.h"

#include <fmt/format.h>

namespace badput::test {

/// One test for each rule that weighs reports. The job has four ranks, two on each of the hosts n1
/// and n2, and its last step ends at 70 s.
class CausesTest : public QObject {
    Q_OBJECT

    static MegatronLog started(double time = 0, int steps = 5, const char* second = "n2",
                               int resumed = 0) {
        MegatronLog log;
        log.launch(time, resumed);
        for (int rank = 0; rank < 4; ++rank) {
            log.line(fmt::format(
                "{}:{}:9 [{}] NCCL INFO ncclCommInitRankConfig comm 0x5 rank {} nranks 4 "
                "cudaDev {} nvmlDev {} busId {}b000 commId 0x7 - Init COMPLETE",
                rank < 2 ? "n1" : second, 100 + rank, rank % 2, rank, rank % 2, rank % 2,
                rank % 2 + 1));
        }
        return log.steps(time + 20, resumed + 1, steps);
    }

    static std::string raised(int rank, std::string_view exception) {
        return fmt::format("[rank{0}]: Traceback (most recent call last):\n"
                           "[rank{0}]:   File \"/w/train.py\", line 7, in step\n"
                           "[rank{0}]:     raise RuntimeError(\"CUDA out of memory\")\n"
                           "[rank{0}]:   File \"/e/site-packages/torch/x.py\", line 9, in call\n"
                           "[rank{0}]: {1}\n",
                           rank, exception);
    }

    static std::string exited(int rank, int code, int second = 80) {
        return fmt::format("E0301 {} 99 api.py:874] failed (exitcode: {}) local_rank: {} (pid: {}) "
                           "of binary: python\n"
                           "Root Cause (first observed failure):\n[0]:\n  host      : n{}\n"
                           "  rank      : {} (local_rank: {})\n  exitcode  : {} (pid: {})\n",
                           MegatronLog::stamp(second).substr(11), code, rank % 2, 100 + rank,
                           rank / 2 + 1, rank, rank % 2, code, 100 + rank);
    }

    static std::string nccl(int rank, std::string_view warning) {
        return fmt::format("n{}:{}:9 [{}] net.cc:1 NCCL WARN {}\n", rank / 2 + 1, 100 + rank,
                           rank % 2, warning);
    }

    static std::string xid(double time, int number, const char* address = "1b") {
        return fmt::format("{}000+00:00 NVRM: Xid (PCI:0000:{}:00): {}, pid=1, text\n",
                           MegatronLog::stamp(time, 'T').replace(19, 1, ","), address, number);
    }

    static Json endingWith(const std::string& text, const std::string& kernelLog = {},
                           const char* kernelFile = "n2/dmesg.txt") {
        const Folder folder;
        folder.write("train.log", started().text() + text);
        if (!kernelLog.empty()) {
            folder.write(kernelFile, kernelLog);
        }
        return reportOfPath(folder.path());
    }

    static Json twoAttempts(const std::string& first, const std::string& second) {
        const Folder folder;
        folder.write("slurm-101.out", first);
        folder.write("slurm-102.out", second);
        return reportOfPath(folder.path());
    }

    static constexpr const char* illegal =
        "RuntimeError: CUDA error: an illegal memory access was encountered";
    static constexpr const char* lostPeer =
        "RuntimeError: [pair.cc:534] Connection closed by peer [10.0.0.2]:4312";

private slots:
    void everyPatternHasAnExampleThatItsSignatureGets() {
        const auto table = SignatureTable::current();
        RE2::Options options(RE2::Latin1);
        options.set_case_sensitive(false);
        for (const Signature& signature : table->all()) {
            QVERIFY2(signature.examples.size() == signature.patterns.size(),
                     signature.title.c_str());
            for (std::size_t i = 0; i < signature.patterns.size(); ++i) {
                const std::string& example = signature.examples[i];
                QVERIFY2(contains(example, RE2(signature.patterns[i], options)), example.c_str());
                Named named;
                QVERIFY2(table->find(example, &named) == &signature, example.c_str());
                QVERIFY2(!signature.titleWith(named).empty() &&
                             !signature.titleWith(named).ends_with(' '),
                         example.c_str());
            }
        }
    }

    void everyExampleIsFoundInALog() {
        std::string missed;
        for (const Signature& signature : SignatureTable::current()->all()) {
            for (std::string example : signature.examples) {
                RE2::GlobalReplace(&example, R"(\d{4}-\d\d-\d\dT[\d:]{8})",
                                   MegatronLog::stamp(80, 'T').substr(0, 19));
                RE2::Replace(&example, "^F0102 03:04:05", "F0301 10:01:20");
                FaultRecord record;
                record.message = example;
                if (classifyFault(record, *SignatureTable::current()).endsJob()) {
                    const Json report =
                        endingWith(signature.general ? raised(1, example) : example + '\n');
                    missed += report["incidents"].size() == 1 ? "" : example + '\n';
                }
            }
        }
        QVERIFY2(missed.empty(), missed.c_str());
    }

    void hintsEnvironmentsAndQuotedCodeAreNoFaults() {
        const Json report = endingWith(
            "SLURM_OOM_KILL_STEP=0\nNOTE=uncorrectable ECC error\n" +
            raised(3, "RuntimeError: CUDA error: invalid device ordinal") +
            "[rank3]: Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.\n");
        COMPARE_JSON(
            report,
            R"({"incidents":[{"category":"user","confidence":"certain","ranks":[3],"host":"n2","chain":[{"count":1}]}]})");
        VERIFY_CONTAINS(report["incidents"][0]["explanation"].dump(), "step, train.py:7");
    }

    void aChainIsTakenAtItsRoot() {
        const std::string joint =
            "[rank1]: During handling of the above exception, another exception occurred:\n";
        COMPARE_JSON(
            endingWith(raised(1, "ValueError: bad") + joint + raised(1, "TypeError: in clean-up")),
            R"({"incidents":[{"title":"ValueError on n1","confidence":"certain"}]})");
        COMPARE_JSON(
            endingWith(raised(1, "KeyError: 'x'") + joint + raised(1, "ValueError: no such model")),
            R"({"incidents":[{"title":"ValueError on n1"}]})");
        COMPARE_JSON(endingWith(raised(1, lostPeer) + joint + raised(1, "TypeError: in clean-up")),
                     R"({"incidents":[{"rule":"lost_peer","category":"unknown","host":null}]})");
        COMPARE_JSON(
            endingWith(raised(1, "RuntimeError: Caught Oops in DataLoader worker process 0.") +
                       "[rank1]: Original " + raised(1, "my.module.Oops: no label").substr(9)),
            R"({"incidents":[{"title":"Oops on n1"}]})");
    }

    void boxedAndLoggedTracebacksAreRead() {
        COMPARE_JSON(
            endingWith("╭─── Traceback (most recent call last) ───╮\n│ /w/train.py:7 in step │\n"
                       "│ ❱ 7 │ print(\"No space left on device\") │\n╰────╯\nValueError: bad\n"),
            R"({"incidents":[{"title":"ValueError"}]})");
        COMPARE_JSON(endingWith("ERROR [core.py:51] Traceback (most recent call last):\n"
                                "ERROR [core.py:51]   File \"a.py\", line 1, in f\nERROR "
                                "[core.py:51] IndexError: 7\n"),
                     R"({"incidents":[{"title":"IndexError"}]})");
    }

    void anExceptionThatManyLinesOutlivedIsNoCause() {
        std::string ordinary;
        for (int line = 0; line < 100; ++line) {
            ordinary += "preparing the next shard\n";
        }
        COMPARE_JSON(
            endingWith(raised(0, "ValueError: optional") + ordinary + raised(0, "IndexError: 7")),
            R"({"incidents":[{"title":"IndexError on n1"}]})");
    }

    void theLowerLayerExplainsWhatItOverlaps() {
        const std::string crash = raised(2, illegal) + exited(2, 1);
        COMPARE_JSON(
            endingWith(crash, xid(76, 79)),
            R"({"incidents":[{"category":"gpu","host":"n2","ranks":[2],"confidence":"certain",
                     "chain":[{"layer":"outside"},{"layer":"runtime"},{"layer":"launcher"}]}],"verdict":{"exclude":["n2"]}})");
        for (const auto& [log, file] : {std::pair{xid(76, 31), "n2/dmesg.txt"},
                                        {xid(30, 79), "n2/dmesg.txt"},
                                        {xid(400, 79), "n2/dmesg.txt"},
                                        {xid(76, 79), "n9/dmesg.txt"}}) {
            COMPARE_JSON(
                endingWith(crash, log, file),
                R"({"incidents":[{"title":"Illegal memory access on n2","confidence":"likely","runner_up":"GPU fault"}],
                         "verdict":{"exclude":[]}})");
        }
    }

    void aKernelLogWithoutDatesExplainsOnlyWhatAGpuCould() {
        const std::string log =
            "[ 1234.567890] NVRM: Xid (PCI:0000:1b:00): 79, GPU has fallen off the bus.\n";
        COMPARE_JSON(endingWith(raised(2, illegal), log),
                     R"({"incidents":[{"category":"gpu","host":"n2","confidence":"likely"}]})");
        COMPARE_JSON(endingWith(raised(2, "KeyError: 'x'"), log),
                     R"({"incidents":[{"category":"software"}]})");
        COMPARE_JSON(endingWith("", log), R"({"incidents":[]})");
    }

    void theHealthyEndOfALinkIsNotBlamed() {
        const std::string lost = "NET/IB: Got completion from peer n7<41> with status=12 opcode=0";
        COMPARE_JSON(
            endingWith(nccl(0, lost) + exited(0, -6)),
            R"({"incidents":[{"category":"network","host":null,"ranks":[],"confidence":"likely"}]})");
        COMPARE_JSON(endingWith(nccl(0, lost) + nccl(3, lost)),
                     R"({"incidents":[{"host":"n7"}],"verdict":{"exclude":[]}})");
        COMPARE_JSON(
            endingWith(nccl(3, "NET/IB : mlx5_0:1 Got async event : port error") + nccl(0, lost)),
            R"({"incidents":[{"title":"Network link down on n2","ranks":[3]}]})");
    }

    void aLineWithoutARankTakesThatOfTheFailureAfterIt() {
        COMPARE_JSON(
            endingWith("HW Exception by GPU node-3 (Agent handle: 0x5) reason :GPU Hang\n" +
                       exited(3, -6)),
            R"({"incidents":[{"category":"gpu","ranks":[3],"host":"n2"}]})");
    }

    void theSameErrorOnEveryHostBlamesNone() {
        const Json report = endingWith(raised(0, "ValueError: bad") + raised(2, "ValueError: bad"));
        COMPARE_JSON(report, R"({"incidents":[{"host":null,"hosts":["n1","n2"],"ranks":[0,2]}]})");
        VERIFY_CONTAINS(report["incidents"][0]["reasons"].dump(), "no single host is to blame");
    }

    void aCrashIsNoHang() {
        COMPARE_JSON(
            endingWith(raised(0, lostPeer) + exited(0, 1) + exited(3, -9)),
            R"({"attempts":[{"status":"failed"}],"incidents":[{"title":"Signal 9 (SIGKILL) on n2","ranks":[3],
                     "category":"unknown","confidence":"unknown","runner_up":"Host out of memory"}],"verdict":{"exclude":[]}})");
        COMPARE_JSON(
            endingWith(
                "W0301 10:01:19.0 99 api.py:9] Sending process 103 closing signal SIGTERM\n" +
                exited(2, 3) + exited(3, -9)),
            R"({"incidents":[{"title":"Exit code 3 on n2","ranks":[2]}]})");
        COMPARE_JSON(endingWith(raised(0, lostPeer) + raised(1, lostPeer) + raised(3, lostPeer)),
                     R"({"incidents":[{"category":"unknown","ranks":[2]}]})");
        COMPARE_JSON(endingWith(exited(3, -9) +
                                "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.\n"),
                     R"({"incidents":[{"category":"oom","ranks":[3]}]})");
    }

    void whatFollowsATimeoutOrAStopIsNoCause() {
        const std::string timeouts =
            MegatronLog().watchdog(680, 0).watchdog(680, 1).watchdog(680, 3).text();
        COMPARE_JSON(endingWith(timeouts + raised(0, "ValueError: late") + exited(0, -6, 690)),
                     R"({"incidents":[{"category":"hang","ranks":[2],"confidence":"likely",
                     "waits":[{"ranks":[2],"state":"silent"},{"ranks":[0,1,3],"state":"waiting","waiting_for":[2]}]}]})");
        COMPARE_JSON(endingWith(MegatronLog().cancel(75, 7, " DUE TO PREEMPTION").text() +
                                raised(0, "ValueError: late")),
                     R"({"incidents":[{"title":"Preempted","confidence":"certain"}]})");
    }

    void aLongSilenceBeforeATimeLimitIsAHang() {
        COMPARE_JSON(
            endingWith(MegatronLog().cancel(5000, 7, " DUE TO TIME LIMIT").text()),
            R"({"attempts":[{"status":"timeout"}],"incidents":[{"category":"hang","planned":false,"rule":"silence"}]})");
        COMPARE_JSON(endingWith(MegatronLog().cancel(200, 7, " DUE TO TIME LIMIT").text()),
                     R"({"incidents":[{"category":"scheduler","planned":true}]})");
    }

    void frighteningWarningsEndNothing() {
        COMPARE_JSON(
            endingWith(nccl(1, "NET/IB : mlx5_0:1 Got async event : port error") +
                       "2026-03-01 10:01:11 WARNING CUDA out of memory, skipping the batch\n"
                       "Exception ignored in: <function f>\nTraceback (most recent call "
                       "last):\nOSError: busy\n"
                       "upload: Connection reset by peer, retrying\n"),
            R"({"incidents":[],"attempts":[{"status":"unknown"}]})");
    }

    void whatRecursWithTheStepIsNotTheHostsDoing() {
        const std::string hang =
            "[rank2]: HW Exception by GPU node-3 (Agent handle: 0x5) reason :GPU Hang\nAborted\n";
        COMPARE_JSON(
            twoAttempts(started().text() + hang, started(600, 5, "n3").text() + hang),
            R"({"incidents":[{"category":"software","lasts":"persistent"},{"host":"n3"}],"verdict":{"exclude":[]}})");
    }

    void whatRecursWithTheHostIsItsDoingUnlessChanceExplainsIt() {
        const Folder folder;
        for (int attempt = 0; attempt < 3; ++attempt) {
            COMPARE_JSON(attempt == 2 ? reportOfPath(folder.path())["verdict"]["exclude"]
                                      : Json::array(),
                         "[]");
            folder.write(fmt::format("slurm-10{}.out", attempt),
                         started(600 * attempt, 5 + 2 * attempt).text() + raised(3, illegal));
        }
        COMPARE_JSON(
            reportOfPath(folder.path()),
            R"({"incidents":[{"category":"gpu"},{},{"confidence":"likely"}],"verdict":{"exclude":["n2"]}})");
    }

    void adviceKnowsWhatWasTried() {
        const Json report = twoAttempts(
            MegatronLog()
                    .launch(0, 0, "save /a train_iters 100")
                    .steps(20, 1, 5)
                    .save(70, 5)
                    .text() +
                raised(0, "StopIteration"),
            MegatronLog().launch(600, 5, "save /a train_iters 90").text() +
                raised(0, "AssertionError: OptimizerParamScheduler: values do not match"));
        VERIFY_CONTAINS(report["incidents"][0]["advice"].dump(),
                        "Attempt 2 changed train_iters from 100 to 90");
        VERIFY_CONTAINS(report["incidents"][1]["advice"].dump(), "Attempt 1 had failed with");
    }

    void aCorrectionChangesOnlyWhatTheUserGave() {
        const Folder folder;
        const Path log = folder.write("train.log", started().text() + raised(2, illegal));
        const Json before = reportOfPath(log)["incidents"][0];
        const auto corrected = [&](const Correction& correction) {
            const auto run = openRun(log);
            Note note = run->noteOn(run->report().allIncidents.front(), {});
            note.correction = correction;
            return reportOfPath(log, run->withNote({}, note));
        };
        const Json report = corrected({"gpu", ""});
        COMPARE_JSON(
            report,
            R"({"incidents":[{"category":"gpu","host":"n2","ranks":[2]}],"verdict":{"exclude":["n2"]}})");
        QCOMPARE(report["incidents"][0]["advice"], before["advice"]);
        VERIFY_CONTAINS(report["incidents"][0]["title"].dump(), before["title"].get<std::string>());
        COMPARE_JSON(
            corrected({"", "n1"}),
            R"({"incidents":[{"category":"software","host":"n1"}],"verdict":{"exclude":[]}})");
    }

    void dumpsGiveTheSameCulpritWhateverTheirNames_data() {
        QTest::addColumn<bool>("named");
        QTest::newRow("trace_rank_{0}") << false;
        for (const char* name : {"gpu-a0{1}/trace_rank_{0}", "trace_rank_{0}_gpu-a0{1}.json",
                                 "gpu-a0{1}_rank{0}", "trace_{0}_gpu-a0{1}"}) {
            QTest::newRow(name) << true;
        }
    }

    void dumpsGiveTheSameCulpritWhateverTheirNames() {
        QFETCH(const bool, named);
        const Folder folder;
        for (int rank = 0; rank < 8; ++rank) {
            folder.write(fmt::format(fmt::runtime(QTest::currentDataTag()), rank, rank / 4 + 1),
                         flightDump(rank, 8, 5));
        }
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(report, R"({"incidents":[{"category":"hang","ranks":[5],"waits":[
            {"ranks":[5],"state":"not_arrived","stack":"forward (w/model.py:8)\n"},
            {"ranks":[0,1,2,3,4,6,7],"state":"waiting","waiting_for":[5],"stack":"forward (w/model.py:9)\n"}]}]})");
        QCOMPARE(report["incidents"][0]["host"], named ? Json("gpu-a02") : Json());
    }
};

BADPUT_SUITE(CausesTest)

} // namespace badput::test

#include "causes_test.moc"
