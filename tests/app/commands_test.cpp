#include "tests/support/fixtures.h"
#include "tests/support/megatron_log.h"

#include <QImage>
#include <QProcess>
#include <QXmlStreamReader>

#include <csignal>
#include <fcntl.h>

namespace badput::test {

class CommandsTest : public QObject {
    Q_OBJECT

    struct Outcome {
        int code = 0;
        std::string out;
        std::string err;
    };

    void start(QProcess& process, const QStringList& arguments,
               const QString& program = BADPUT_BINARY) const {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* variable : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
            environment.remove(variable);
        }
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(folder_.path().c_str());
        process.start(program, arguments);
    }

    Outcome run(const QStringList& arguments, const std::string& input = {},
                const QString& program = BADPUT_BINARY) const {
        QProcess process;
        start(process, arguments, program);
        process.write(QByteArray::fromStdString(input));
        process.closeWriteChannel();
        process.waitForFinished();
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
                process.readAllStandardOutput().toStdString(),
                process.readAllStandardError().toStdString()};
    }

    static constexpr const char* markup = "<b>a</b>&|`\x1b[2J";
    Folder folder_;

private slots:
    void initTestCase() {
        folder_.write("logs/a.jsonl", failedRun().text());
        folder_.write("notes.txt", "hello");
        Log hostile;
        hostile.run(R"("name":)" + Json(markup).dump()).start(0).steps(0, 1, 2, 10, R"("rank":0)");
        folder_.write("hostile.jsonl",
                      hostile.fault(21, "Xid 79 ```", R"("host":)" + Json(markup).dump()).text());
    }

    void recordBecomesTheCommandWithTheRecorderOnItsPath() {
        const Outcome outcome =
            run({"record", "-o", "recorded", "--", "sh", "-c",
                 R"(ls "${PYTHONPATH%%:*}"; basename "$BADPUT_RECORD"; echo "$@"; exit 7)", "sh",
                 "[1,2]", "--", "-o"});
        QCOMPARE(outcome.out, "badput_recorder.py\nsitecustomize.py\nrecorded\n[1,2] -- -o\n");
        QCOMPARE(outcome.code, 7);
        VERIFY_CONTAINS(run({"record", "-o", "recorded", "--", "no-such-program"}).err,
                        "no-such-program cannot be run");
    }

    void noCommandPassesControlCodesToATerminal() {
        const std::string csv =
            run({"sql", "hostile.jsonl", "-q", "SELECT host FROM faults", "--format", "csv"}).out;
        VERIFY_CONTAINS(csv, "<b>a</b>&|` [2J");
        VERIFY_CONTAINS(run({"report", "no\x1b[2Jfile"}).err, "no [2Jfile");

        // JSON escapes only the first 32 control codes, and U+009B too begins a terminal's command.
        const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
        QFile screen;
        QVERIFY(screen.open(terminal, QFile::ReadOnly | QFile::Unbuffered, QFile::AutoCloseHandle));
        std::array<char, 256> text{};
        QVERIFY(unlockpt(terminal) == 0 && ptsname_r(terminal, text.data(), text.size()) == 0);
        QProcess process;
        process.setStandardOutputFile(text.data());
        start(process, {"sql", "logs", "-q", "SELECT char(97, 155, 98) AS c", "--format", "json"});
        QVERIFY(process.waitForFinished() && process.exitCode() == 0);
        VERIFY_CONTAINS(screen.read(text.size()).toStdString(), R"("c":"a b")");
    }

    void caseFilesAndManyRunsCanBeAnonymised() {
        QCOMPARE(run({"import", "logs", "-o", "anonymous.badput", "--anonymise"}).code, 0);
        VERIFY_CONTAINS(run({"report", "anonymous.badput"}).out, "fell off the bus on host");
        VERIFY_CONTAINS(run({"runs", "logs", "--anonymise"}).out, "fell off the bus on host");
        QCOMPARE(run({"import", "logs", "-o", "part.badput", "--anonymise", "--part"}).code, 2);
        QCOMPARE(run({"import", "anonymous.badput", "-o", "anonymous.badput", "--anonymise"}).code,
                 2);
    }

    void everyHelpShowsExamples() {
        VERIFY_CONTAINS(run({"--version"}).out, "badput " BADPUT_VERSION);
        VERIFY_CONTAINS(run({"--help"}).out, "Examples:");
        for (const char* command :
             {"open", "demo", "import", "report", "export", "simulate", "whatif", "trend", "runs",
              "check", "compare", "sql", "note", "cache"}) {
            const Outcome help = run({command, "--help"});
            QCOMPARE(help.code, 0);
            // Newer versions of CLI11 drop the indent.
            VERIFY_CONTAINS(QString::fromStdString(help.out).simplified().toStdString(),
                            std::string("Examples: badput ") + command);
        }
    }

    void gatherCollectsWhatItCanAndListsTheRest() {
        const auto tool = [&](const char* name, const std::string& body) {
            std::filesystem::permissions(
                folder_.write(std::string("bin/") + name, "#!/bin/sh\n" + body),
                std::filesystem::perms::owner_all);
        };
        tool("sacct", "case \"$*\" in *WorkDir) ;; *NodeList) echo 'n[1-2]';; *) printf "
                      "'JobID|Start|End|State\\n501|2026-03-01T10:00:00|2026-03-01T10:01:00|"
                      "FAILED\\n';; esac");
        tool("scontrol", "[ $2 = hostnames ] && echo n1 n2");
        tool("reach", "case \"$*\" in 'n2 dmesg'*) echo '2026-03-01T09:00:55,000000+00:00 NVRM: "
                      "Xid (PCI:0000:9b:00): 79, gone';; *) echo refused >&2; exit 1;; esac");
        folder_.write("jobs/train-501.out", MegatronLog().launch(0).steps(20, 1, 3).text());
        const Outcome outcome =
            run({"-c", "PATH=$PWD/bin:$PATH TZ=Europe/Paris GATHER_SSH=reach " BADPUT_SOURCE
                       "/packaging/gather got 501"},
                {}, "bash");
        VERIFY_CONTAINS(outcome.err, "dmesg of n1: refused");
        COMPARE_JSON(
            reportOfPath(folder_.path() / "got"),
            R"({"incidents":[{"category":"gpu","host":"n2"}],"steps":{"discarded":3},"problems":[]})");
    }

    void failuresHaveTheirExitCodeAndAMessage_data() {
        QTest::addColumn<int>("code");
        QTest::addColumn<QString>("message");
        QTest::newRow("reprot logs") << 2 << "neither a command";
        QTest::newRow("report") << 2 << "PATH is required";
        QTest::newRow("report logs --format xml") << 2 << "json";
        QTest::newRow("report logs --set gpuz=4") << 2 << "no setting \"gpuz\"";
        QTest::newRow("report logs --set gpus=1,024") << 2 << "whole number";
        QTest::newRow("report logs --from yesterday") << 2 << "not a time";
        QTest::newRow("report logs --from +9h") << 2 << "leave no time";
        QTest::newRow("export logs -o a.jpg") << 2 << ".png";
        QTest::newRow("report notes.txt") << 1 << "notes.txt: is in no format";
        QTest::newRow("import logs -o notes.txt") << 1 << "not a case file";
        QTest::newRow("report logs -o logs/a.jsonl") << 1 << "is an input";
        QTest::newRow("export logs -o gone/a.png") << 1 << "gone/a.png";
        QTest::newRow("whatif logs --change save_evry=5m") << 2 << "no change \"save_evry\"";
        QTest::newRow("whatif logs --change detection=soon") << 2 << "detection";
        QTest::newRow("whatif logs --change remove=luck") << 2 << "the losses are";
        QTest::newRow("whatif logs --change nvlink_domain=72") << 1 << "tp and pp";
        QTest::newRow("check logs --criteria notes.txt") << 1 << "notes.txt:1";
        QTest::newRow("compare logs") << 2 << "two or more";
        QTest::newRow("sql logs -q SELEC") << 1 << "SELEC";
        QTest::newRow("note logs --attempt 7 --text a") << 2 << "no incident";
        QTest::newRow("export logs --chart report -o a.png") << 2 << ".html";
        QTest::newRow("logs") << 1 << "no display";
    }
    void failuresHaveTheirExitCodeAndAMessage() {
        QFETCH(const int, code);
        QFETCH(const QString, message);
        const Outcome outcome = run(QString(QTest::currentDataTag()).split(' '));
        QCOMPARE(outcome.code, code);
        QCOMPARE(outcome.out, "");
        VERIFY_CONTAINS(outcome.err, message.toStdString());
    }

    void reportsInEveryFormat() {
        VERIFY_CONTAINS(run({"report", "logs"}).out,
                        "Goodput 13.3% = infra 62.0% × framework 43.0% × model (MFU) 50.0%");
        VERIFY_CONTAINS(run({"report", "logs", "--format", "md"}).out,
                        "| Rollback | framework | 6.7% | 20 s |");
        VERIFY_CONTAINS(run({"report", "logs", "--format", "csv"}).out,
                        "\ndown,Down,infra,54,0.18,measured,");
        COMPARE_JSON(Json::parse(run({"report", "--set", "gpus=8", "logs", "--format", "json",
                                      "--from", "+50s", "--to", "-220s"})
                                     .out),
                     R"({"window":{"seconds":30},"goodput":{"total":0.25}})");
    }

    void simulateFeedsImportThroughAPipe() {
        const Outcome events =
            run({"simulate", "--gpus", "8", "--steps", "60", "--truth", "truth.json"});
        QCOMPARE(run({"import", "-", "-o", "piped.badput"}, events.out).code, 0);
        Json truth = Json::parse(readFile(folder_.path() / "truth.json"));
        truth.erase("slowdowns");
        truth["run"]["simulated"] = true;
        QCOMPARE(differences(truth,
                             Json::parse(run({"report", "piped.badput", "--format", "json"}).out)),
                 QString());
    }

    void anInterruptLeavesNoFile() {
        const Folder target;
        QProcess process;
        start(process, {"import", "-", "-o", (target.path() / "run.badput").c_str()});
        QTRY_COMPARE(target.names().size(), 1U);
        kill(static_cast<pid_t>(process.processId()), SIGINT);
        QVERIFY(process.waitForFinished());
        QCOMPARE(process.exitCode(), 1);
        QVERIFY(target.names().empty());
    }

    void runsSaysWhichRowsItSkipped() {
        folder_.write("days.txt", "JobID|Start|End|State\n7|46082.41|46082.42|FAILED\n");
        VERIFY_CONTAINS(run({"runs", "days.txt", "--format", "csv"}).err,
                        "days.txt:2: \"46082.41\" is a spreadsheet's count of days");
    }

    void aSignalEndsAnyCommandAndKeepsTheOldOutput() {
        const Folder target;
        const QString output = target.write("old", "kept").c_str();
        for (const int signal : {SIGINT, SIGTERM}) {
            for (const QStringList& command :
                 {QStringList{"simulate", "--gpus", "8192", "--steps", "1000000"},
                  QStringList{"simulate", "--gpus", "65536", "--cluster-days", "365"},
                  QStringList{"sql", "logs", "--format", "csv", "-q",
                              "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
                              "SELECT max(i) FROM n"}}) {
                QProcess process;
                start(process, command + QStringList{"-o", output});
                QTRY_COMPARE(target.names().size(), 2U);
                kill(static_cast<pid_t>(process.processId()), signal);
                QVERIFY(process.waitForFinished(5000));
                QCOMPARE(process.exitCode(), 1);
                QCOMPARE(process.readAllStandardError(), "badput: cancelled\n");
                QCOMPARE(target.names().size(), 1U);
                QCOMPARE(readFile(target.path() / "old"), "kept");
            }
        }
    }

    void aKillOrAFullDiskLeavesTheOldCaseFileWhole() {
        QCOMPARE(run({"import", "logs", "-o", "old.badput", "--set", "name=mine"}).code, 0);
        const std::string before = readFile(folder_.path() / "old.badput");
        for (const char* command :
             {"import hostile.jsonl -o old.badput", "note old.badput --attempt 1 --text a"}) {
            const Outcome full =
                run({"-c", QString("ulimit -f 64; " BADPUT_BINARY " ") + command}, {}, "bash");
            QCOMPARE(full.code, 1);
            VERIFY_CONTAINS(full.err, "free space");
        }
        // A save that could not even be undone is undone by the next command.
        QCOMPARE(run({"report", "old.badput"}).code, 0);
        const std::size_t files = folder_.names().size();
        QProcess process;
        start(process, {"import", "-", "-o", "old.badput"});
        QTRY_COMPARE(folder_.names().size(), files + 1);
        process.kill();
        QVERIFY(process.waitForFinished());
        QVERIFY(readFile(folder_.path() / "old.badput") == before);
    }

    void chartsExportWithNoDisplay() {
        for (const auto& [chart, label] : {std::pair{"waterfall", "Rollback"},
                                           {"timeline", "Job state"},
                                           {"heatmap", "To see each rank, start"}}) {
            for (const char* file : {"chart.png", "chart.svg", "chart.pdf"}) {
                const Outcome outcome = run({"export", "logs", "--chart", chart, "-o", file});
                QCOMPARE(outcome.err, "");
                QCOMPARE(outcome.code, 0);
            }
            QCOMPARE(QImage((folder_.path() / "chart.png").c_str()).size(), QSize(2560, 1440));
            const std::string svg = readFile(folder_.path() / "chart.svg");
            VERIFY_CONTAINS(svg, label);
            QVERIFY(svg.find("<image") == std::string::npos);
            VERIFY_CONTAINS(run({"chart.pdf", "-"}, {}, "pdftotext").out, label);
            QVERIFY(readFile(folder_.path() / "chart.pdf").find("/Subtype /Image") ==
                    std::string::npos);
        }
    }

    void thePostMortemStandsAloneInEveryFormat() {
        for (const char* file : {"pm.html", "pm.pdf", "pm.md"}) {
            QCOMPARE(run({"export", "logs", "--chart", "report", "-o", file}).code, 0);
        }
        const std::string html = readFile(folder_.path() / "pm.html");
        for (const std::string& text : {html, readFile(folder_.path() / "pm.md"),
                                        run({"pm.pdf", "-"}, {}, "pdftotext").out}) {
            for (const char* part :
                 {"What happened", "fell off the bus on gpu-7", "What to do now", "(infra)"}) {
                VERIFY_CONTAINS(text, part);
            }
        }
        QCOMPARE(QString::fromStdString(html).count("src="),
                 QString::fromStdString(html).count("src=\"data:"));
        QCOMPARE(run({"export", "logs", "--chart", "report", "--anonymise", "-o", "out.pdf"}).code,
                 0);
        const std::string shared = run({"out.pdf", "-"}, {}, "pdftotext").out;
        VERIFY_CONTAINS(shared, "on host1");
        QVERIFY(shared.find("gpu-7") == std::string::npos);
    }

    void notesAndCorrectionsSurviveAnImport() {
        const auto incident = [this] {
            return Json::parse(
                run({"report", "noted.badput", "--format", "json"}).out)["incidents"][0];
        };
        QCOMPARE(run({"import", "logs", "-o", "noted.badput"}).code, 0);
        QCOMPARE(run({"note", "noted.badput", "--attempt", "1", "--text", "A cable", "--cause",
                      "network", "--host", "gpu-8"})
                     .code,
                 0);
        QCOMPARE(run({"import", "logs", "-o", "noted.badput"}).code, 0);
        COMPARE_JSON(
            incident(),
            R"({"user_note":"A cable","corrected":true,"category":"network","host":"gpu-8"})");
        QCOMPARE(run({"export", "noted.badput", "--chart", "report", "-o", "noted.md"}).code, 0);
        VERIFY_CONTAINS(readFile(folder_.path() / "noted.md"), "Note: A cable");
        QCOMPARE(run({"note", "noted.badput", "--attempt", "1", "--remove"}).code, 0);
        COMPARE_JSON(incident(), R"({"user_note":null,"corrected":false,"category":"gpu"})");
    }

    void aFailedCheckOrARegressionExitsWithThree() {
        folder_.write("easy", "min_goodput = 10%");
        folder_.write("hard", "min_goodput = 20%\nmin_bus_gb_per_s = 1");
        QCOMPARE(run({"check", "logs", "--criteria", "easy"}).code, 0);
        const Outcome junit = run({"check", "logs", "--criteria", "hard", "--format", "junit"});
        QCOMPARE(junit.code, 3);
        VERIFY_CONTAINS(junit.out, R"(tests="2" failures="1" errors="1")");
        const QStringList compare{"compare",  "logs",        "--window",        "+50s..+80s",
                                  "--window", "+50s..+200s", "--max-regression"};
        QCOMPARE(run(compare + QStringList{"5"}).code, 3);
        QCOMPARE(run(compare + QStringList{"90"}).code, 0);
    }

    void textFromATraceStaysText() {
        QVERIFY(run({"report", "hostile.jsonl"}).out.find('\x1b') == std::string::npos);
        const std::string markdown = run({"report", "hostile.jsonl", "--format", "md"}).out;
        VERIFY_CONTAINS(markdown, R"(# &lt;b>a&lt;/b>&amp;\|\`)");
        VERIFY_CONTAINS(markdown, "\n````\n");
        QCOMPARE(run({"export", "hostile.jsonl", "--chart", "report", "-o", "hostile.html"}).code,
                 0);
        const std::string html = readFile(folder_.path() / "hostile.html");
        VERIFY_CONTAINS(html, "&lt;b&gt;a&lt;/b&gt;&amp;");
        QVERIFY(html.find("<b>") == std::string::npos);
        QCOMPARE(run({"export", "hostile.jsonl", "--chart", "timeline", "-o", "hostile.svg"}).code,
                 0);
        QXmlStreamReader svg(QByteArray::fromStdString(readFile(folder_.path() / "hostile.svg")));
        QString text;
        while (!svg.atEnd()) {
            svg.readNext();
            text += svg.text();
        }
        QVERIFY2(!svg.hasError(), qPrintable(svg.errorString()));
        QVERIFY(text.contains("<b>a</b>&"));
    }
};

BADPUT_SUITE(CommandsTest)

} // namespace badput::test

#include "commands_test.moc"
