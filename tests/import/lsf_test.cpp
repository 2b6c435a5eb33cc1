#include "tests/support/fixtures.h"
#include "tests/support/log_text.h"

#include <fmt/format.h>

namespace badput::test {

class LsfTest : public QObject {
    Q_OBJECT

    /// The job begins at this hour of the day of `stampAt`, and lasts half an hour.
    static std::string reportOn(int job, int hour, std::string_view outcome,
                                bool outputFollows = false) {
        return fmt::format("\n------------------------------------------------------------\n"
                           "Sender: LSF System <lsfadmin@n{0}>\n"
                           "Subject: Job {0}: <train> in cluster <c> {3}\n\n"
                           "Job <train> was submitted from host <login> by user <u> in cluster <c> "
                           "at Sun Mar  1 {1:02}:00:00 2026\n"
                           "Job was executed on host(s) <8*n{0}>, in queue <q>, as user <u> in "
                           "cluster <c> at Sun Mar  1 {1:02}:00:00 2026\n"
                           "                            <8*m{0}>\n"
                           "Started at Sun Mar  1 {1:02}:00:00 2026\n"
                           "Terminated at Sun Mar  1 {1:02}:30:00 2026\n"
                           "Results reported at Sun Mar  1 {1:02}:30:00 2026\n\n"
                           "Your job looked like:\n\n"
                           "------------------------------------------------------------\n"
                           "echo Resuming from step 900\necho CUDA out of memory\n"
                           "------------------------------------------------------------\n\n"
                           "{2}\n\nResource usage summary:\n\n    Run time :    1800 sec.\n\n"
                           "The output (if any) {4}\n\n",
                           job, hour, outcome, outcome.starts_with("Success") ? "Done" : "Exited",
                           outputFollows ? "follows:" : "is above this job summary.");
    }

    static std::string untimedSteps(int last) {
        return linesOf(1, last, [](int i) { return fmt::format("step {} loss 2.5\n", i); });
    }

private slots:
    void eachReportIsOneAttempt_data() {
        QTest::addColumn<bool>("outputFollows");
        QTest::newRow("after the output") << false;
        QTest::newRow("before the output") << true;
    }
    void eachReportIsOneAttempt() {
        QFETCH(const bool, outputFollows);
        const auto job = [&](int id, int hour, const std::string& output, const char* outcome) {
            const std::string report = reportOn(id, hour, outcome, outputFollows);
            return outputFollows ? report + output : output + report;
        };
        const Json report =
            reportOfText(job(501, 10, "", "Exited with exit code 127.") +
                         job(502, 11,
                             untimedSteps(30) + "Traceback (most recent call last):\n  File "
                                                "\"t.py\", line 1, in f\nValueError: bad batch\n",
                             "Exited with exit code 1.") +
                         job(503, 12, untimedSteps(40),
                             "TERM_RUNLIMIT: job killed after reaching LSF run time limit.\nExited "
                             "with exit code 140.") +
                         job(504, 13, untimedSteps(50), "Successfully completed."));
        COMPARE_JSON(report, R"({"attempts":[
            {"job_id":"501","status":"failed","start":"2026-03-01T10:00:00Z","end":"2026-03-01T10:30:00Z"},
            {"job_id":"502","status":"failed","start":"2026-03-01T11:00:00Z","last_step":30},
            {"job_id":"503","status":"timeout","last_step":40},
            {"job_id":"504","status":"completed","end":"2026-03-01T13:30:00Z","last_step":50}]})");
        VERIFY_CONTAINS(report["incidents"][1].dump(), "ValueError");
    }

    void theFileOfErrorsBelongsToTheJob() {
        const Folder folder;
        folder.write("train.out", untimedSteps(30) + reportOn(501, 10, "Exited with exit code 1."));
        folder.write("train.err", "Traceback (most recent call last):\n  File \"t.py\", line 1, in "
                                  "f\nValueError: bad batch\n");
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(report, R"({"window":{"seconds":1800},"attempts":[{"job_id":"501"}]})");
        VERIFY_CONTAINS(report["verdict"].dump(), "ValueError");
    }

    void aSharedFileOfErrorsDoesNotLengthenAJob() {
        const Folder folder;
        folder.write("train.out", reportOn(501, 10, "Exited with exit code 1.") +
                                      reportOn(502, 15, "Exited with exit code 1."));
        folder.write("train.err",
                     stampAt(60) + " ValueError: x\n" + stampAt(3 * 3600) + " KeyError: y\n");
        COMPARE_JSON(
            reportOfPath(folder.path()),
            R"({"attempts":[{"end":"2026-03-01T10:30:00Z"},{"start":"2026-03-01T15:00:00Z"}]})");
    }
};

BADPUT_SUITE(LsfTest)

} // namespace badput::test

#include "lsf_test.moc"
