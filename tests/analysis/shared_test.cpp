#include "core/io/input.h"
#include "core/model/text.h"
#include "core/store/case_file.h"
#include "tests/support/fixtures.h"

#include <random>
#include <set>

namespace badput::test {

/// Runs with known answers, and real traces, which are too large to keep in the repository.
class SharedTest : public QObject {
    Q_OBJECT

    static Path shared() { return BADPUT_SHARED; }

private slots:
    void initTestCase() {
        if (!std::filesystem::exists(shared() / "corpus")) {
            QSKIP("There is no shared folder; set BADPUT_SHARED in CMake.");
        }
    }

    void casesGiveTheirAnswersInAnyOrder_data() {
        QTest::addColumn<QString>("name");
        for (const QString& name :
             QDir(BADPUT_SHARED "/cases").entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
            QTest::newRow(qPrintable(name)) << name;
        }
    }
    void casesGiveTheirAnswersInAnyOrder() {
        QFETCH(const QString, name);
        const Path folder = shared() / "cases" / name.toStdString();
        Json expected = Json::parse(readFile(folder.string() + ".expected.json"));
        const Json report = reportOfPath(folder);
        Json found = Json::array();
        std::ranges::copy_if(report["slowdowns"], std::back_inserter(found),
                             [](const Json& s) { return s["cause"] != "warmup"; });
        QCOMPARE(found.size(), expected["slowdowns"].size());
        for (std::size_t i = 0; i < found.size(); ++i) {
            const Json& planted = expected["slowdowns"][i];
            QCOMPARE(found[i]["ranks"], planted["ranks"]);
            QCOMPARE(differences(planted, found[i], 0.05 * planted["lost_seconds"].get<double>()),
                     QString());
        }
        expected.erase("slowdowns");
        QCOMPARE(differences(expected, report, 1e-3), QString());
        QCOMPARE(differences(expected["goodput"], report["goodput"], 1e-6), QString());

        Progress progress;
        const std::string events =
            readFile(Input(std::filesystem::directory_iterator(folder)->path(), progress).asFile());
        std::vector<std::string_view> lines = split(events, '\n');
        std::ranges::shuffle(lines, std::mt19937(static_cast<unsigned>(lines.size())));
        std::array<std::string, 7> files;
        for (std::size_t i = 0; const std::string_view line : lines) {
            files.at(i++ % files.size()).append(line).append("\n");
        }
        const Folder scattered;
        for (std::size_t i = 0; i < files.size(); ++i) {
            scattered.write(std::to_string(i), files.at(i));
        }
        QCOMPARE(differences(withoutPlaces(report), reportOfPath(scattered.path()), 0), QString());
    }

    void tracesGiveTheirTotalsAndNoSecret() {
        const Json expected = Json::parse(readFile(shared() / "corpus/expected.json"));
        int checked = 0;
        for (const auto& [file, answer] : expected.items()) {
            if (!answer.contains("profile_totals")) {
                continue;
            }
            const auto run = openRun(shared() / "corpus" / file);
            const Json report = reportJson(*run);
            Json totals{{"gpus", report["profiles"].size()}};
            for (const Json& profile : report["profiles"]) {
                for (const char* key :
                     {"kernels", "kernel_ns", "busy_ns", "comm_ns", "exposed_comm_ns"}) {
                    totals[key] =
                        totals.value(key, std::int64_t{}) + profile[key].get<std::int64_t>();
                }
            }
            QCOMPARE(differences(answer["profile_totals"], totals, 0, file), QString());

            double shares = 0;
            for (const Json& bar : report["waterfall"]) {
                QVERIFY(bar["share"] >= 0);
                shares += bar["share"].get<double>();
            }
            COMPARE_NEAR(shares, 1, 1e-9);
            const CaseFile stored(run->location().file);
            std::string everything = readFile(stored.path()) + report.dump();
            for (const ChunkInfo& chunk : stored.chunks(ChunkKind::Spans)) {
                for (const std::string& text : stored.rows<SpanRecord>(chunk).texts) {
                    everything += text;
                }
            }
            QVERIFY(everything.find("canary") == std::string::npos);
            ++checked;
        }
        QVERIFY(checked > 0);
    }

    void logsAndDumpsGiveTheirAnswers() {
        const Json all = Json::parse(readFile(shared() / "corpus/expected.json"));
        int checked = 0;
        for (const auto& [file, answer] : all.items()) {
            if (!file.starts_with("logs/") && !file.starts_with("flight") &&
                !file.starts_with("google")) {
                continue;
            }
            const Json report = reportOfPath(shared() / "corpus" / file);
            ++checked;
            if (answer.contains("google")) {
                COMPARE_NEAR(100 * barOf(report, "useful")["share"].get<double>(),
                             answer["google"]["scripted_percent"].get<double>(), 1.5);
                continue;
            }
            Json expected = answer;
            for (std::size_t i = 0; i < expected.value("incidents", Json::array()).size(); ++i) {
                // A list allows any of its categories.
                const Json& found = report["incidents"].at(i)["category"];
                if (const Json allowed = expected["incidents"][i].value("category", Json());
                    allowed.is_array() && std::ranges::count(allowed, found) > 0) {
                    expected["incidents"][i]["category"] = found;
                }
            }
            QCOMPARE(differences(expected, report, 0, file), QString());
        }
        QVERIFY(checked > 20);
    }

    void aTraceWithoutAGpuTellsItsGroupsAndItsPause() {
        const Json report = reportOfPath(shared() / "corpus/pytorch/made-gloo-pp2-dp2-tp2");
        std::map<std::string, std::set<int>> strides;
        for (const Json& group : report["collectives"]) {
            strides[group["axis"]].insert(group["ranks"][1].get<int>() -
                                          group["ranks"][0].get<int>());
        }
        QCOMPARE(Json(strides), Json::parse(R"({"tp":[1],"dp":[2],"pp":[4]})"));
        VERIFY_CONTAINS(
            reportOfPath(shared() / "corpus/pytorch/made-python-gc")["losses"][0]["occurrences"][0]
                .dump(),
            "Python GC");
    }

    void realTracesGetTheirPublishedCause() {
        const Json expected = Json::parse(readFile(shared() / "corpus/expected.json"));
        for (const std::string name : {"slow-worker", "heavy-last-stage", "uneven-sequences"}) {
            const Json& published = expected["stragglers/" + name + ".jsonl"]["main_slowdown"];
            const Json report = reportOfPath(shared() / "corpus/stragglers" / (name + ".jsonl"));
            const Json main = std::ranges::max(report["slowdowns"], {},
                                               [](const Json& s) { return s["lost_seconds"]; });
            QCOMPARE(main["cause"], published["cause"]);
            QCOMPARE(main["ranks"], published.value("ranks", Json::array()));
            const double taken = report["states"]["training"];
            double ideal = taken;
            for (const Json& slowdown : report["slowdowns"]) {
                QVERIFY(slowdown == main || slowdown["ranks"].empty());
                ideal -= slowdown["lost_seconds"].get<double>();
            }
            COMPARE_NEAR(taken / ideal / published["published_slowdown"].get<double>(), 1, 0.12);
        }
    }

    void aRealSlowWorkerIsAPlainStripe() {
        const auto run = openRun(shared() / "corpus/stragglers/slow-worker.jsonl");
        Progress progress;
        const Heatmap heatmap = run->heatmap({}, run->history().window, 300, 40, progress);
        QCOMPARE(heatmap.bands.size(), 16U);
        for (const HeatBand& band : heatmap.bands) {
            for (const HeatCell& cell : band.cells) {
                QVERIFY(cell.rank == 0 ? heatmap.severity(cell.value) > 0.75F
                                       : heatmap.severity(cell.value) < 0.125F);
            }
        }
    }
};

BADPUT_SUITE(SharedTest)

} // namespace badput::test

#include "shared_test.moc"
