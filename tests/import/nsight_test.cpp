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
        const Json report = reportOfPath(folder.path(), {{"flops_per_step", "1582400000"}});
        COMPARE_JSON(report,
                     R"({"steps":{"first":7,"last":8,"kept":2},"profiles":[{"step_mark":"step 7"}],
                                 "goodput":{"model":0.25},"problems":[]})");
        COMPARE_NEAR(report["steps"]["median_seconds"].get<double>(), 400e-9, 1e-15);
        COMPARE_NEAR(nanosecondsOf(report, "unclassified"), 550, 1e-6);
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
            .kernel("k", 0, 10, {}, 1)
            .kernel("k", 0, 10, {}, 0)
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
