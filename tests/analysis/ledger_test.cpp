#include "core/report/json.h"
#include "tests/support/fixtures.h"

#include <fmt/format.h>

namespace badput::test {

class LedgerTest : public QObject {
    Q_OBJECT

    static Json reportBetween(const Log& log, double from, double to,
                              const UserSettings& settings = {}) {
        const Folder folder;
        return Json::parse(reportAsJson(openRun(folder.write("a", log.text()), settings)
                                            ->report({Log::at(from), Log::at(to)})));
    }

private slots:
    void aFailedRunWorkedOutOnPaper() {
        COMPARE_JSON(failedRun().report(), R"({"window":{"seconds":300},
            "states":{"queued":20,"startup":51,"training":80,"checkpoint_save":6,"rollback":20,"stalled":40,
                      "down":54,"checkpoint_load":9,"other":3,"shutdown":17,"eval":0,"unknown":0},
            "goodput":{"infra":0.62,"framework":0.4301075,"model":0.5,"time":0.2666667,"total":0.1333333},
            "overheads":{"failure_overhead":0.48,"checkpoint_overhead":0.0384615,"other_overhead":0.4666667},
            "steps":{"first":1,"last":8,"kept":8,"discarded":2,"median_seconds":10},
            "checkpoints":{"saves":1,"loads":1},"attempts":[{"status":"failed"},{"status":"completed"}],
            "cost":{"gpu_hours":0.3333333,"total":3},"reliability":{"mttf_seconds":226,"mttr_seconds":124},
            "incidents":[{"category":"gpu","host":"gpu-7","ranks":[],"lost_seconds":144,"recovery_seconds":124}]})");
    }

    void aWindowCutsStepsProRata() {
        COMPARE_JSON(reportBetween(failedRun(), 55, 83),
                     R"({"states":{"training":25,"checkpoint_save":3},
            "goodput":{"model":0.5,"infra":1},"steps":{"kept":3},"incidents":[]})");
    }

    void aStepRunsFromItsFirstRankToItsLast() {
        Log log;
        log.steps(0, 1, 1, 9, R"("rank":0)").steps(1, 1, 1, 10, R"("rank":1)");
        log.steps(9, 2, 2, 11, R"("rank":0)").steps(11, 2, 2, 9, R"("rank":1)");
        COMPARE_JSON(log.report(),
                     R"({"states":{"training":20},"steps":{"kept":2,"median_seconds":10}})");
    }

    void phasesAreUnitedAndCarvedOutOfSteps() {
        Log log;
        log.start(0).phase("compile", 1, 3).steps(5, 1, 3).end(35, "completed");
        log.phase("checkpoint_save", 12, 4, R"("step":1,"rank":0)")
            .phase("checkpoint_save", 13, 5, R"("step":1,"rank":1)");
        log.phase("eval", 17, 3).phase("gc", 30, 1);
        COMPARE_JSON(log.report(), R"({"checkpoints":{"saves":1},
            "states":{"startup":5,"checkpoint_save":6,"eval":2,"other":1,"training":21}})");
    }

    void withoutJobRecordsAStepThatGoesBackIsARestart() {
        COMPARE_JSON(Log().steps(0, 1, 5).phase("init", 90, 8).steps(100, 4, 6).report(), R"({
            "attempts":[{"status":"failed"},{"status":"unknown"}],"steps":{"kept":6,"discarded":2},
            "states":{"down":40,"startup":10},"incidents":[{"category":"unknown","lost_seconds":70}]})");
    }

    void aQuickRestartDoesNotMixExecutions() {
        Log log;
        for (const char* rank : {R"("rank":0)", R"("rank":1)"}) {
            log.steps(0, 1, 4, 0.1, rank).steps(1, 3, 5, 0.1, rank);
        }
        COMPARE_JSON(log.report(), R"({"steps":{"kept":5,"discarded":2},"states":{"down":0.6}})");
    }

    void goingBackInsideAnAttemptIsNoIncident() {
        COMPARE_JSON(Log().start(0).steps(0, 1, 5).steps(50, 3, 6).end(90, "completed").report(),
                     R"({"states":{"rollback":30},"incidents":[],"attempts":[{}]})");
    }

    void aDeadRunKeepsOnlyWhatWasDurable() {
        const auto saving = [](const std::string& second) {
            return Log()
                .start(0)
                .steps(0, 1, 6)
                .phase("checkpoint_save", 20, 0, R"("step":2)")
                .phase("checkpoint_save", 40, 0, R"("step":4,)" + second)
                .end(65, "failed")
                .report();
        };
        COMPARE_JSON(saving(R"("done":1700000055)"),
                     R"({"steps":{"kept":4},"checkpoints":{"saves":2}})");
        COMPARE_JSON(saving(R"("done":1700000070)"),
                     R"({"steps":{"kept":2},"checkpoints":{"saves":1}})");
        COMPARE_JSON(saving(R"("ok":false)"), R"({"steps":{"kept":2,"discarded":4}})");
        COMPARE_JSON(Log().start(0).steps(0, 1, 6).end(65, "failed").report(),
                     R"({"steps":{"kept":6}})");
    }

    void aLoadDiscardsEvenIfNoStepFollows() {
        Log log;
        log.start(0)
            .steps(0, 1, 5)
            .end(50, "failed")
            .start(60)
            .phase("checkpoint_load", 61, 4, R"("step":2)");
        COMPARE_JSON(log.report(), R"({"steps":{"kept":2,"discarded":3}})");
    }

    void aLastStepThatSomeRanksLackWasInFlight() {
        Log log;
        log.start(0).steps(0, 1, 3, 10, R"("rank":0)").steps(0, 1, 2, 10, R"("rank":1)");
        COMPARE_JSON(Log(log).end(40, "failed").report(),
                     R"({"steps":{"kept":2,"last":2},"states":{"stalled":20}})");
        COMPARE_JSON(log.end(40, "completed").report(),
                     R"({"steps":{"kept":3},"states":{"shutdown":10}})");
    }

    void everyTenthStepStandsForTen() {
        Log log;
        log.start(0).phase("checkpoint_save", 45, 0, R"("step":25)").end(60, "failed");
        for (int step = 10; step <= 40; step += 10) {
            log.steps(19 + step, step, step, 1);
        }
        COMPARE_JSON(
            log.report(),
            R"({"steps":{"first":1,"last":40,"kept":25,"discarded":15,"averaged":40,"median_seconds":1},
                                       "states":{"startup":20,"training":25,"rollback":15,"other":0}})");
    }

    void aHoleInTheLogIsUnknownUnlessItsStepsFit() {
        COMPARE_JSON(Log().steps(0, 1, 4).steps(60, 7, 9).report(),
                     R"({"steps":{"kept":9,"averaged":2}})");
        COMPARE_JSON(Log().steps(0, 1, 4).steps(600, 7, 9).report(),
                     R"({"steps":{"kept":7},"states":{"unknown":560},"goodput":{"time":1}})");
    }

    void queueTimeStartsAtThePreviousEnd() {
        Log log;
        log.submit(0)
            .submit(1)
            .start(10)
            .steps(10, 1, 1)
            .end(20, "timeout")
            .start(50)
            .steps(50, 2, 2)
            .end(60, "completed");
        COMPARE_JSON(log.report(), R"({"states":{"queued":40,"down":0}})");
    }

    void jobRecordsFromEveryRankAreOneAttempt() {
        COMPARE_JSON(Log()
                         .start(0)
                         .start(0.2)
                         .steps(5, 1, 1)
                         .end(16, "failed")
                         .end(16.5, "completed")
                         .report(),
                     R"({"attempts":[{"status":"failed"}],"window":{"seconds":16.5}})");
    }

    void timeAfterTheEndCountsOnlyForADeadRun() {
        const Log steps = Log().start(0).steps(0, 1, 10);
        COMPARE_JSON(
            reportBetween(Log(steps).end(100, "failed"), 0, 400),
            R"({"states":{"down":300},"goodput":{"infra":0.25},"incidents":[{"lost_seconds":300}]})");
        COMPARE_JSON(reportBetween(Log(steps).end(100, "completed"), 0, 400),
                     R"({"window":{"seconds":100}})");
        const Json silent = reportBetween(steps, 0, 400);
        COMPARE_JSON(
            silent,
            R"({"states":{"unknown":300},"goodput":{"infra":1},"incidents":[],"silent_since":"2023-11-14T22:15:00Z"})");
        VERIFY_CONTAINS(silent["notes"].dump(), "silent for 5 min");
        COMPARE_JSON(reportBetween(steps, 0, 400, {{"dead", "true"}}),
                     R"({"states":{"down":300},"attempts":[{"status":"failed"}]})");
    }

    void sharesAreWeighedByGpuSeconds() {
        Log log;
        log.run(R"("gpus":8,"peak_tflops":1,"flops_per_step":4e13)").add("run", 150, R"("gpus":4)");
        log.start(0)
            .steps(0, 1, 10)
            .end(100, "preempted")
            .start(150)
            .steps(150, 11, 15, 20)
            .end(250, "completed");
        COMPARE_JSON(
            log.report(),
            R"({"goodput":{"infra":0.75,"model":0.5,"total":0.375},"states":{"down":50},"run":{"gpus":4}})");
    }
};

BADPUT_SUITE(LedgerTest)

} // namespace badput::test

#include "ledger_test.moc"
