#include "core/simulate/trace_writer.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput::test {

class ChromeTraceTest : public QObject {
    Q_OBJECT

    static std::string kernel(std::string_view name, std::string_view start,
                              std::string_view args = "") {
        return fmt::format(
            R"({{"ph":"X","cat":"kernel","name":"{}","pid":0,"tid":7,"ts":{},"dur":1.5,"args":{{{}}}}})",
            name, start, args);
    }

    static std::string trace(const std::vector<std::string>& events, std::string_view after = "") {
        return fmt::format("{{\"traceEvents\":[\n{}\n]{}}}", fmt::join(events, ",\n"), after);
    }

    /// Several blocks long.
    static std::string longTrace() {
        std::string text;
        simulateTrace({}, {Scenario().start}, 0, [&](std::string_view piece) { text += piece; });
        return text;
    }

private slots:
    void timesAreExactInEveryEra() {
        const char* expected =
            R"({"window":{"start":"2024-04-04T01:51:35.505582989Z"},"profiles":[{"kernel_ns":1500}]})";
        COMPARE_JSON(reportOfText(trace({kernel("k", "1712195495505582.989")})), expected);
        COMPARE_JSON(
            reportOfText(trace({kernel("k", "495505582.989")},
                               R"(,"traceName":"a]b","baseTimeNanoseconds":1712195000000000000)")),
            expected);
        COMPARE_JSON(reportOfText("[" + kernel("k", "1.712195495505582989e15") + ","), expected);
    }

    void aSimulatedTraceStaysMarkedWhenItsSpacesAreGone() {
        COMPARE_JSON(reportOfText(trace({kernel("k", "1")}, R"(,"simulated":true)")),
                     R"({"run":{"simulated":true}})");
    }

    void theRankAndGpuMayFollowTheEvents() {
        COMPARE_JSON(
            reportOfText(trace(
                {kernel("k", "1")},
                R"(,"distributedInfo":{"rank":9,"world_size":16},"deviceProperties":[{"id":3,"name":"NVIDIA H200"}])")),
            R"({"run":{"gpus":16,"gpu":"NVIDIA H200"},"profiles":[{"rank":9,"rank_guessed":false}]})");
    }

    void whatPyTorchIsKnownToMiswriteIsMended() {
        const Json report = reportOfText(
            trace({kernel("load \"shard\" 3", "1"), kernel("C:\\dir\\a.py", "2"),
                   kernel("bad \xFF\x01", "3"),
                   kernel("a", "4", R"("Process Group Description": , "bandwidth": inf)"),
                   kernel("last", "5")}));
        COMPARE_JSON(report, R"({"profiles":[{"kernels":5,"busy_ns":5500}],"problems":[]})");
        VERIFY_CONTAINS(report["kernels"].dump(), Json("load \"shard\" 3").dump());
    }

    void aBadEventCostsOnlyItself() {
        COMPARE_JSON(
            reportOfText(trace({kernel("a", "1"), std::string(R"({"ph":"X","name":)") + "\"cut",
                                kernel("b", "null"), kernel("c", "9"), kernel("d", "20")})),
            R"({"profiles":[{"kernels":3}],"sources":[{"skipped":2}],"problems":[{"line":3},{"line":4}]})");
    }

    void aCutTraceKeepsEveryWholeEvent() {
        const std::string whole = longTrace();
        for (const std::size_t size :
             {whole.size() / 7, whole.size() / 2 + 31, whole.size() - 900}) {
            const std::string_view cut = std::string_view(whole).substr(0, size);
            const auto events =
                QByteArray::fromStdString(std::string(cut.substr(0, cut.rfind("\n  }"))))
                    .count(R"("ph": "X")");
            const Json report = reportOfText(cut);
            QCOMPARE(report["sources"][0]["records"].get<qsizetype>(), events);
            VERIFY_CONTAINS(report["problems"].back()["message"], "cut off");
        }
    }

    void layoutAndThreadsChangeNothing() {
        const Folder folder;
        const std::string text = longTrace();
        const Json expected = reportJson(*openRun(folder.write("a", text), {}, 1));
        for (const int indent : {-1, 1}) {
            const Json report =
                reportJson(*openRun(folder.write("b", Json::parse(text).dump(indent)), {}, 4));
            for (const char* key : {"waterfall", "kernels", "collectives", "problems"}) {
                QCOMPARE(report[key], expected[key]);
            }
        }
    }

    void beginningsAndEndsArePaired() {
        const auto edge = [](char phase, const char* name, int time) {
            return fmt::format(R"({{"ph":"{}","name":"{}","pid":"main","tid":1,"ts":{}}})", phase,
                               name, time);
        };
        COMPARE_JSON(
            reportOfText(trace({edge('B', "step 1", 0), edge('B', "inner", 1), edge('E', "", 2),
                                edge('E', "", 10), edge('B', "step 2", 10), edge('E', "", 30),
                                edge('B', "open", 31)})),
            R"({"steps":{"kept":2},"sources":[{"records":3,"skipped":1}],"profiles":[],"host_profiles":[{"steps":2}]})");
    }
};

BADPUT_SUITE(ChromeTraceTest)

} // namespace badput::test

#include "chrome_trace_test.moc"
