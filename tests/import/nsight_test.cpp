#include "core/io/text_output.h"
#include "tests/support/fixtures.h"
#include "tests/support/nsight_file.h"

#include <QScopeGuard>
#include <fmt/format.h>

namespace badput::test {

class NsightTest : public QObject {
    Q_OBJECT

    /// 1,000 ns: compute 400, exposed communication 200, copy 50, host idle 250, launch idle 100.
    static Path writeTrace(const Folder& folder) {
        Path file = folder.path() / "trace.sqlite";
        NsightFile(file)
            .kernel("gemm", 0, 300, -50)
            .kernel("ncclDevKernel_AllReduce_Sum_f32", 200, 500, -40)
            .copy(450, 550)
            .kernel("gemm", 900, 1000, 800)
            .kernel("relu", 920, 960, 810);
        return file;
    }

    static double nanosecondsOf(const Json& report, const char* id) {
        return barOf(report, id).at("seconds").get<double>() * 1e9;
    }

private slots:
    void splitsEveryInstantOnce() {
        const Folder folder;
        const Json report = reportOfPath(writeTrace(folder));
        COMPARE_JSON(report, R"({"window":{"start":"2025-06-15T15:06:40.123456789Z"},
            "run":{"gpu":"NVIDIA H200","gpus":16},"run_origins":{"gpu":"trace"},"goodput":{"model":null},
            "profiles":[{"rank":5,"rank_guessed":false,"host":"gpu-3","kernels":4,"kernel_ns":740,
                         "busy_ns":600,"comm_ns":300,"exposed_comm_ns":200}]})");
        for (const auto& [id, time] : {std::pair{"useful", 400},
                                       {"other_comm", 200},
                                       {"memcpy", 50},
                                       {"host_overhead", 250},
                                       {"launch_overhead", 100}}) {
            COMPARE_NEAR(nanosecondsOf(report, id), time, 1e-6);
        }
    }

    void keepsNothingElseOfTheEnvironment() {
        const Folder folder;
        const std::string stored = readFile(openRun(writeTrace(folder))->location().file);
        QVERIFY(stored.find("WORLD_SIZE") != std::string::npos);
        QVERIFY(stored.find(NsightFile::secret) == std::string::npos);
        QVERIFY(stored.find("MY_RANK") == std::string::npos);
    }

    void aStepEndsWithTheLastWorkThatAnyThreadLaunchedInIt() {
        const Folder folder;
        NsightFile(folder.path() / "a")
            .range("step 7", 0, 100)
            .range("step 8", 100, 200)
            .range("forward", 0, 50)
            .range("left open", 150, std::nullopt)
            .kernel("forward", 50, 300, 10)
            .kernel("backward", 300, 450, 90, 0, 2)
            .kernel("forward", 500, 850, 110);
        const Json report = reportOfPath(folder.path(), {{"flops_per_step", "1681300000"}});
        COMPARE_JSON(report,
                     R"({"steps":{"first":7,"last":8,"kept":2},"profiles":[{"step_mark":"step 7"}],
                                 "goodput":{"model":0.25},"problems":[]})");
        COMPARE_NEAR(report["steps"]["median_seconds"].get<double>(), 425e-9, 1e-15);
        COMPARE_NEAR(nanosecondsOf(report, "unclassified"), 537.5, 1);
    }

    void batchNumbersThatBeginAgainAreNoRestart() {
        const Folder folder;
        NsightFile file(folder.path() / "a");
        for (std::int64_t i = 0; i < 4; ++i) {
            file.range(fmt::format("Batch {}", i % 2), 100 * i, 100 * i + 50)
                .kernel("k", 100 * i + 20, 100 * i + 90, 100 * i + 5);
        }
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"steps":{"kept":4,"discarded":0},"incidents":[]})");
    }

    void ranksUnderALauncherAreGuessedAndSayIt() {
        const Folder folder;
        NsightFile(folder.path() / "a")
            .kernel("gemm", 0, 10, {}, 1)
            .kernel("gemm", 0, 10, {}, 0)
            .graph(10, 90);
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(
            report,
            R"({"profiles":[{"rank":0,"device":0,"rank_guessed":true,"busy_ns":10},{"rank":1,"device":1}]})");
        COMPARE_NEAR(barOf(report, "unclassified")["share"].get<double>(), 0.8, 0.02);
    }

    void normalisedTimesAreNotShiftedTwice() {
        const Folder folder;
        NsightFile(folder.path() / "a")
            .execute(
                fmt::format("CREATE TABLE META_DATA_EXPORT(name, value);"
                            "INSERT INTO META_DATA_EXPORT VALUES('EXPORT_CONFIG_TIME_SHIFT', '{}')",
                            NsightFile::startTime))
            .kernel("k", NsightFile::startTime + 1, NsightFile::startTime + 10);
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"window":{"start":"2025-06-15T15:06:40.123456790Z"}})");
    }

    void besideAStepLogItIsExtrapolated() {
        const Folder folder;
        writeTrace(folder);
        folder.write("steps.jsonl", Log().steps(0, 1, 10).text());
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(report, R"({"window":{"seconds":100},"steps":{"kept":10}})");
        COMPARE_JSON(barOf(report, "other_comm"), R"({"seconds":20,"basis":"extrapolated"})");
    }

    void aCompressedCopyCountsOnce() {
        const Folder folder;
        writeFile(folder.path() / "copy.zst", readFile(writeTrace(folder)));
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"profiles":[{"file":"copy.zst","kernels":4}]})");
    }

    void damageIsNamed() {
        const Folder folder;
        NsightFile(folder.path() / "a").kernel("k", 0, 10).kernel("k", 30, 20);
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"profiles":[{"kernels":1}],"problems":[{"line":2}]})");
        VERIFY_CONTAINS(
            refusalOf(folder.write("cut", readFile(folder.path() / "a").substr(0, 9000))),
            "export it again");
    }

    void payloadsGiveSizesAndTheLayoutTellsTheAxis_data() {
        QTest::addColumn<QString>("payload");
        QTest::newRow("json")
            << R"(jsonText = '{"NCCL communicator ID":16778355917487054680,"Message size [bytes]":4096}')";
        QTest::newRow("blob") << "binaryData = "
                                 "x'"
                                 "0100000000000000070000000000000010000000000000002000000000000000F"
                                 "EFFFFFFFFFFFFFF0010000000000000'";
    }

    void payloadsGiveSizesAndTheLayoutTellsTheAxis() {
        QFETCH(const QString, payload);
        const Folder folder;
        for (const std::int64_t rank : {4, 6}) {
            NsightFile(folder.path() / std::to_string(rank))
                .range("ncclAllReduce", 0, 20)
                .kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 100 * rank, 1000, 10)
                .execute(fmt::format(
                    R"(UPDATE TARGET_INFO_SYSTEM_ENV SET value = 'RANK={};WORLD_SIZE=8' WHERE name = 'DeviceEnvironment';
ALTER TABLE NVTX_EVENTS ADD jsonText; ALTER TABLE NVTX_EVENTS ADD binaryData;
CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES(domainId, schemaId, type, name, "offset");
INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES(0, 7, 18, 'NCCL communicator ID', NULL), (0, 7, 22, 'Message size [bytes]', 8);
UPDATE NVTX_EVENTS SET {})",
                    rank, payload.toStdString()));
        }
        COMPARE_JSON(
            reportOfPath(folder.path()),
            R"({"collectives":[{"axis":"other","ranks":[4,6],"count":1,"bytes":4096,"late_rank":6,"wait_ns":200,"reach":"within_node"}]})");
        COMPARE_JSON(reportOfPath(folder.path(), {{"tp", "2"}, {"dp", "2"}, {"pp", "2"}}),
                     R"({"collectives":[{"axis":"dp"}]})");
    }

    void theJsonExportMayNameItsStringsLast() {
        const Json report = reportOfText(
            R"({"Type":79,"CudaEvent":{"startNs":"100","endNs":"300","correlationId":5,"deviceId":1,"streamId":"7","globalPid":"16777216","kernel":{"shortName":"1"}}}
{"Type":48,"TraceProcessEvent":{"startNs":"90","endNs":"95","correlationId":5,"eventClass":0,"name":"0","globalTid":"16777217"}}
{"Type":27,"CommEvent":{"EnvironId":"2"}}
{"Type":79,"CudaEv
{"data":["cudaLaunchKernel","ampere_sgemm_128x64_tn","KEY=secret\u0000RANK=3"]})");
        COMPARE_JSON(
            report,
            R"({"profiles":[{"rank":3,"device":1,"kernel_ns":200}],"kernels":[{"class":"fp32"}],"problems":[{"line":4}]})");
    }

    void statsReportsOfOneCaptureJoinAndNsightComputeAddsToThem() {
        const Folder folder;
        folder.write(
            "a_cuda_gpu_trace.csv",
            "Processing [a.sqlite]\n\nStart (us),Duration (us),CorrId,Bytes (MB),Device,Strm,Name\n"
            "10,5.5,1,,NVIDIA H200 (0),7,\"void ns::norm<int, 2>(float*)\"\n20,2,2,1.5,NVIDIA H200 "
            "(0),7,[CUDA memcpy HtoD]\n30,\n");
        folder.write("a_nvtx_pushpop_trace.csv",
                     "Start (ns),End (ns),Duration (ns),Name,PID,TID\n0,25000,25000,:step 3,9,9\n");
        const Path measured = folder.write(
            "ncu.csv",
            "==PROF== Connected\nID,Process ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n"
            "0,1,norm,Achieved Occupancy,%,96.5\n0,1,norm,Memory "
            "Throughput,byte/s,\"1,000\"\n0,1,norm,Memory Throughput,%,60\n");
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"run":{"gpu":"NVIDIA H200"},"steps":{"first":3},"problems":[{"line":6}],
"kernels":[{"total_ns":5500,"occupancy":0.965,"memory_throughput":0.6,"compute_throughput":null}]})");
        VERIFY_CONTAINS(refusalOf(measured), "no timeline");
    }

    void aReportIsExportedByNsysOrSaysHow() {
        const Folder folder;
        const Folder tools;
        const Path report =
            folder.write("it's.nsys-rep", "NVIDIA Tegra Profiler Report 2025@3@1@90");
        const QByteArray path = qgetenv("PATH");
        const auto restore = qScopeGuard([&] { qputenv("PATH", path); });
        qputenv("PATH", tools.path().c_str());
        VERIFY_CONTAINS(refusalOf(report), "nsys export --type sqlite --include-json=true '" +
                                               folder.path().string() + R"(/it'\''s.nsys-rep')");

        const Path nsys = tools.write(
            "nsys",
            fmt::format("#!/bin/sh\nwhile [ $1 != --output ]; do shift; done\n/bin/cp {} $2\n",
                        writeTrace(tools).string()));
        std::filesystem::permissions(nsys, std::filesystem::perms::owner_all);
        COMPARE_JSON(reportOfPath(report),
                     R"({"profiles":[{"kernels":4}],"sources":[{"format":"nsight-report"}]})");
        QCOMPARE(folder.names().size(), 1U);
    }
};

BADPUT_SUITE(NsightTest)

} // namespace badput::test

#include "nsight_test.moc"
