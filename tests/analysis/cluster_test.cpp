#include "core/cluster/cluster_data.h"
#include "core/cluster/cluster_reader.h"
#include "core/model/units.h"
#include "core/simulate/cluster_month.h"
#include "tests/support/fixtures.h"
#include "tests/support/megatron_log.h"

#include <fmt/format.h>
#include <rapidcheck.h>

namespace badput::test {

class ClusterTest : public QObject {
    Q_OBJECT

    static constexpr const char* header =
        "JobID|JobName|User|Submit|Eligible|Start|End|State|NodeList|AllocTRES|FailedNode\n";

    /// After the start of a `MegatronLog`.
    static Time after(double seconds) {
        return Time(fromSeconds(1'772'359'200)) + fromSeconds(seconds);
    }

    /// Times are in hours.
    static std::string job(int id, double from, double to, std::string_view state,
                           std::string_view hosts, std::string_view failedNode = "") {
        const auto at = [](double hours) { return formatIso(after(hours * 3600)).substr(0, 19); };
        return fmt::format("{}|train|user{}|{}|{}|{}|{}|{}|{}|gres/gpu=8|{}\n", id, id % 2,
                           at(from - 5), at(from - 1), at(from), at(to), state, hosts, failedNode);
    }

    static Json runsJson(const ClusterRequest& request, const RepairedHosts& repaired = {}) {
        Progress progress;
        const auto cluster = readCluster(request, progress);
        std::string text;
        writeClusterJson(*cluster, hostHistories(*cluster, repaired),
                         [&](std::string_view part) { text += part; });
        return Json::parse(text);
    }

    static std::string runOf(int index, int gpus, int steps, double start = 0) {
        return Log()
            .run(fmt::format(R"("name":"run{}","gpus":{})", index, gpus))
            .start(start)
            .steps(start + 30, 1, steps)
            .end(start + 40 + steps * 10, "completed")
            .text();
    }

    /// Host a is in most jobs and fails no more than others. Host b is rarely used, and always
    /// fails.
    static std::string busyAndBadHosts() {
        std::string rows = header;
        for (int i = 0; i < 400; ++i) {
            rows += job(i + 1, i * 10, i * 10 + 9, i % 25 == 0 ? "FAILED" : "COMPLETED",
                        fmt::format("{}n{}", i % 4 == 3 ? "" : "a,", i % 23));
        }
        for (int i = 0; i < 6; ++i) {
            rows += job(1000 + i, i * 100, i * 100 + 2, "FAILED", fmt::format("b,m{}", i));
        }
        return rows;
    }

private slots:
    void totalsAreTheSumsOfTheRunsOwnReports() {
        QVERIFY(rc::check([] {
            const Folder folder;
            const int count = *rc::gen::inRange(2, 4);
            double gpuHours = 0;
            double held = 0;
            for (int i = 0; i < count; ++i) {
                const std::string events =
                    i == 2 ? failedRun().text()
                           : runOf(i, *rc::gen::inRange(1, 512), *rc::gen::inRange(1, 30),
                                   *rc::gen::inRange(0, 200'000));
                const Json cost =
                    reportOfPath(folder.write(fmt::format("run{}/events.jsonl", i), events)
                                     .parent_path())["cost"];
                gpuHours += cost["gpu_hours"].get<double>();
                held += cost["held_gpu_hours"].get<double>();
            }
            const Json all = runsJson({{folder.path()}});
            RC_ASSERT(all["totals"]["runs"].get<int>() == count);
            RC_ASSERT(std::abs(all["totals"]["gpu_hours"].get<double>() - gpuHours) < 1e-6);
            RC_ASSERT(std::abs(all["totals"]["held_gpu_hours"].get<double>() - held) < 1e-6);
            RC_ASSERT(runsJson({{folder.path()}}).dump() == all.dump());
        }));
    }

    void aChangedRunIsReadAgainAndAnUnreadableOneCostsOnlyItself() {
        const Folder folder;
        folder.write("a/events.jsonl", runOf(1, 36, 6));
        folder.write("b/events.jsonl", runOf(2, 36, 6));
        folder.write("c/train.log", "hello\n");
        Json all = runsJson({{folder.path()}});
        COMPARE_JSON(all["totals"], R"({"runs":2,"gpu_hours":2,"time_goodput":0.6})");
        QCOMPARE(all["runs"].size(), 3U);
        QVERIFY(all["runs"][2]["error"].is_string());
        folder.write("b/events.jsonl", runOf(2, 36, 16));
        COMPARE_JSON(runsJson({{folder.path()}})["totals"], R"({"gpu_hours":3})");
    }

    void documentsBesideTheRunsAreNoRuns() {
        const Folder folder;
        folder.write("a/events.jsonl", runOf(1, 36, 6));
        folder.write("b/events.jsonl", runOf(2, 36, 6));
        for (const char* name : {"README", "readme.txt", "LICENSE", "NOTES.txt", "plan.rst"}) {
            folder.write(name, "These are the runs of March.\n");
        }
        QCOMPARE(runsJson({{folder.path()}})["runs"].size(), 2U);
    }

    void aWindowCountsOnlyThePartOfARunInsideIt() {
        const Folder folder;
        folder.write("a/events.jsonl", runOf(1, 36, 16));
        folder.write("b/events.jsonl", runOf(2, 36, 6, 5000));
        const Json all = runsJson({.paths = {folder.path()}, .to = formatIso(Log::at(100))});
        COMPARE_JSON(all["totals"], R"({"runs":1,"gpu_hours":1})");
    }

    void theSchedulerAloneGivesHeldTimeAndNoGoodput() {
        const Folder folder;
        const Path file = folder.write("sacct.txt", header + job(1, 0, 2, "COMPLETED", "a") +
                                                        job(2, 1, 2, "FAILED", "b"));
        const Json all = runsJson({{file}});
        COMPARE_JSON(all["totals"], R"({"runs":2,"failed":1,"gpu_hours":24,"time_goodput":null})");
        COMPARE_JSON(all["groups"]["user"],
                     R"([{"name":"user1","gpu_hours":16},{"name":"user0","gpu_hours":8}])");
        QCOMPARE(all["exclude"], Json::array());
    }

    void aStepSpeaksForItsJobOnlyWhereThatHasNoRow() {
        const auto step = [](std::string row, std::string_view name) {
            return row.insert(row.find('|'), name);
        };
        const Folder folder;
        const Path file = folder.write(
            "sacct.txt",
            header + job(1, 0, 2, "COMPLETED", "a") + step(job(1, 0, 1, "FAILED", "a"), ".batch") +
                step(job(1, 1, 2, "FAILED", "a"), ".0") + step(job(2, 1, 2, "FAILED", "b"), ".0") +
                step(job(2, 2, 9, "FAILED", "b"), ".1"));
        COMPARE_JSON(runsJson({{file}})["totals"], R"({"runs":2,"failed":1,"gpu_hours":24})");
    }

    void aBusyHostIsNotBlamedAndARepairedOneIsCleared() {
        const Folder folder;
        const Path file = folder.write("sacct.txt", busyAndBadHosts());
        QCOMPARE(runsJson({{file}})["exclude"], Json::array({"b"}));
        QCOMPARE(runsJson({{file}}, {{"b", after(600 * 3600)}})["exclude"], Json::array());
    }

    void theHostsThatTheSimulatorPlantedAreListed() {
        std::string rows;
        const auto planted =
            simulateCluster({.hosts = 128}, [&](std::string_view part) { rows += part; });
        const Folder folder;
        auto listed = runsJson({{folder.write("sacct.txt", rows)}})["exclude"]
                          .get<std::vector<std::string>>();
        std::ranges::sort(listed);
        QCOMPARE(Json(listed), Json(planted));
    }

    void aKernelLogAloneNamesItsHost() {
        const Folder folder;
        const Path file =
            folder.write("kern.log", "2026-03-02T10:00:00+0000 gpu7 kernel: NVRM: Xid "
                                     "(PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.\n");
        const Json all = runsJson({{file}});
        QCOMPARE(all["exclude"], Json::array({"gpu7"}));
        VERIFY_CONTAINS(all["hosts"][0]["evidence"].get<std::string>(), "79");
    }

    void aClustersOtherJobsDoNotChangeAJobsReport() {
        const std::string log = MegatronLog().launch(10).steps(30, 1, 300).text();
        const std::string own = job(501, 0, 1, "COMPLETED", "a");
        std::string others;
        for (int i = 0; i < 40; ++i) {
            others += job(600 + i, i * 0.5 - 10, i * 0.5 - 7,
                          i % 2 == 0 ? "NODE_FAIL" : "COMPLETED", fmt::format("n{}", i));
        }
        const auto reportWith = [&](const std::string& rows) {
            const Folder folder;
            folder.write("job/slurm-501.out", log);
            Json report = withoutPlaces(
                reportOfPath(folder.write("job/sacct.txt", header + rows).parent_path()));
            report.erase("sources");
            return report;
        };
        const Json alone = reportWith(own);
        QCOMPARE(differences(alone, reportWith(others + own)), QString());
        COMPARE_JSON(alone["states"], R"({"queued":3600})");
    }

    void aLargeFileOfJobsIsReadAgainForALogThatIsAdded() {
        std::string rows =
            header + job(501, 0, 1, "FAILED", "a") + job(502, 2, 3, "COMPLETED", "a");
        for (int i = 0; rows.size() < 4'100'000; ++i) {
            rows += job(1000 + i, -5, 5, "NODE_FAIL", std::string(2000, 'n'));
        }
        const Folder folder;
        folder.write("sacct.txt", rows);
        folder.write("slurm-501.out", MegatronLog().launch(10).steps(30, 1, 300).text());
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"states":{"queued":3600},"attempts":[{"status":"failed"}]})");
        const Facts stored = openRun(folder.path())->file().facts();
        QCOMPARE(std::ranges::count(stored.variables, "user1", &VariableRecord::value), 1);
        QCOMPARE(std::ranges::count(stored.variables, "user0", &VariableRecord::value), 0);
        folder.write("slurm-502.out", MegatronLog().launch(7210).steps(7230, 1, 300).text());
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"attempts":[{"status":"failed"},{"status":"completed"}]})");
    }

    void logsThatNameNoExperimentAreToldApartByTheirJobsNames() {
        const Folder folder;
        std::string other = job(502, 2, 3, "FAILED", "a");
        folder.write("sacct.txt", header + job(501, 0, 1, "FAILED", "a") +
                                      other.replace(other.find("train"), 5, "sweep"));
        const auto logFrom = [](double start) {
            std::string log;
            for (int step = 1; step <= 20; ++step) {
                log +=
                    fmt::format("{} step {} loss 2.5\n", formatIso(after(start + step * 10)), step);
            }
            return log;
        };
        folder.write("slurm-501.out", logFrom(0));
        folder.write("slurm-502.out", logFrom(7200));
        COMPARE_JSON(runsJson({{folder.path()}})["runs"],
                     R"([{"job_name":"sweep","attempts":1},{"job_name":"train","attempts":1}])");
    }

    void aFileNamedAfterItsFaultNamesNoHost() {
        const Folder folder;
        const Path file = folder.write("dmesg-xid-79.log",
                                       "[Mon Mar  2 10:00:00 2026] NVRM: Xid (PCI:0000:3b:00): 79, "
                                       "pid=0, GPU has fallen off the bus.\n");
        COMPARE_JSON(runsJson({{file}}), R"({"exclude":[],"hosts":[{"host":null}]})");
    }

    void aResizedJobIsOneAttemptWhereverItsRowsAre() {
        const Folder folder;
        const Path file = folder.write("sacct.txt", header + job(1, 0, 1, "RESIZING", "a,b") +
                                                        job(2, 3, 4, "COMPLETED", "c") +
                                                        job(1, 1, 1, "FAILED", "a"));
        COMPARE_JSON(reportOfPath(file)["attempts"],
                     R"([{"status":"failed"},{"status":"completed"}])");
        COMPARE_JSON(runsJson({{file}})["runs"],
                     R"([{"name":"2"},{"name":"1","status":"failed","attempts":1}])");
    }
};

BADPUT_SUITE(ClusterTest)

} // namespace badput::test

#include "cluster_test.moc"
