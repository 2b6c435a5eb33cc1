#include "core/words/caveats.h"
#include "tests/support/fixtures.h"

#include <fmt/format.h>

namespace badput::test {

class MfuTest : public QObject {
    Q_OBJECT

    static Json reportWith(const std::string& settings, double stepSeconds,
                           std::string_view more = "") {
        return Log().run(settings).steps(0, 1, 2, stepSeconds, more).report();
    }

    static constexpr const char* llama =
        R"("params":70e9,"global_batch":1024,"seq_len":4096,"gpus":64,"gpu":"NVIDIA H100 80GB HBM3")";

private slots:
    void reproducesPublishedRuns_data() {
        QTest::addColumn<QString>("settings");
        QTest::addColumn<double>("seconds");
        QTest::addColumn<QList<double>>("percents");
        const auto row = [](const char* name, int gpus, const char* gpu, double params, int layers,
                            int hidden, int sequence, int batch, double seconds,
                            const QList<double>& percents) {
            QTest::newRow(name)
                << QString::fromStdString(fmt::format(
                       R"("gpus":{},"gpu":"{}","params":{},"layers":{},"hidden":{},"seq_len":{},"global_batch":{})",
                       gpus, gpu, params, layers, hidden, sequence, batch))
                << seconds << percents;
        };
        const auto gpt = [](double layers, double hidden, double vocabulary) {
            return 12 * layers * hidden * hidden + vocabulary * hidden;
        };
        const char* a100 = "NVIDIA A100-SXM4-80GB";
        row("PaLM 540B", 6144, "TPU v4", 540.35e9, 118, 12288, 2048, 2048, 2048.0 * 2048 / 238300,
            {45.73, 45.98, 46.23});
        row("MT-NLG 530B", 2240, a100, 530e9, 105, 20480, 2048, 1920, 1920.0 * 2048 / 65430,
            {29.77, 30.02, 30.27});
        row("Megatron 175B", 64, a100, gpt(96, 12288, 51200), 96, 12288, 2048, 64, 13.75,
            {50.00, 50.70, 51.39});
        row("Megatron 1T", 512, a100, gpt(128, 25600, 51200), 128, 25600, 2048, 512, 71.49,
            {55.53, 55.90, 56.27});
        row("MegaScale baseline", 12288, a100, gpt(96, 12288, 64000), 96, 12288, 2048, 6144, 8.57,
            {40.15, 40.71, 41.26});
        row("torchtitan 8B", 8, "H100 SXM", 7.505e9, 32, 4096, 8192, 8, 8192.0 / 6667,
            {30.36, 34.70, 39.04});
    }
    void reproducesPublishedRuns() {
        QFETCH(const QString, settings);
        QFETCH(const double, seconds);
        QFETCH(const QList<double>, percents);
        for (qsizetype i = 0;
             const char* attention : {R"(,"attention":"none")", R"(,"attention":"causal")", ""}) {
            const Json report =
                Log().run(settings.toStdString() + attention).steps(0, 1, 1, seconds).report();
            const double expected = percents[i++];
            COMPARE_NEAR(100 * report["goodput"]["model"].get<double>(), expected, 0.006);
        }
    }

    void anImpossibleMfuIsNullAndNamesItsInputs() {
        const Json report = reportWith(llama, 2.8);
        COMPARE_JSON(report,
                     R"({"goodput":{"model":null,"total":null,"time":1},"problems":[{"line":1}]})");
        VERIFY_CONTAINS(report["problems"][0]["message"], "994%");
        VERIFY_CONTAINS(report["problems"][0]["message"], "global_batch=1024");
        COMPARE_NEAR(reportWith(llama, 70.5)["goodput"]["model"].get<double>(), 0.395, 0.0005);
    }

    void aPeakIsNeverGuessed() {
        const auto peak = [](std::string_view more) {
            return reportWith(std::string(more), 1)["run"]["peak_tflops"];
        };
        QCOMPARE(peak(R"("gpu":"NVIDIA H20")"), 148);
        QCOMPARE(peak(R"("gpu":"nvidia h100 pcie","precision":"FP8")"), 1513);
        QCOMPARE(peak(R"("gpu":"Tesla V100-SXM2-32GB")"), 125);
        for (const char* more :
             {R"("gpu":"H100")", R"("gpu":"NVIDIA A16")", R"("gpu":"NVIDIA RTX A1000")",
              R"("gpu":"A100","precision":"fp8")"}) {
            QVERIFY2(peak(more).is_null(), more);
        }
        VERIFY_CONTAINS(reportWith(R"("gpu":"H100")", 1)["notes"].dump(), "H100 NVL");
    }

    void expertsNeedTheActiveParameters() {
        const std::string sparse = std::string(llama) + R"(,"experts":8)";
        const Json report = reportWith(sparse, 70.5);
        COMPARE_JSON(report, R"({"goodput":{"model":null}})");
        VERIFY_CONTAINS(report["notes"].dump(), "active_params");
        COMPARE_NEAR(
            reportWith(sparse + R"(,"active_params":7e9)", 70.5)["goodput"]["model"].get<double>(),
            0.0395, 0.00005);
    }

    void tokensComeFromTheStepsWhenTheyAreLogged() {
        COMPARE_JSON(reportWith(R"("params":1e9,"gpus":4,"peak_tflops":3)", 10, R"("tokens":5000)"),
                     R"({"goodput":{"model":0.25},
            "run":{"flops_formula":"6 x params x tokens"},"throughput":{"tokens_per_second":500,"tokens_per_second_per_gpu":125}})");
    }

    void dataAndCommSplitAStepWithoutATrace() {
        const std::string parts = R"("data":1,"comm":3)";
        COMPARE_JSON(reportWith(R"("gpus":1,"peak_tflops":1,"flops_per_step":4e12)", 10, parts),
                     R"({"waterfall":[
            {"id":"other_comm","share":0.3},{"id":"data_wait","share":0.1},{"id":"unprofiled","share":0.2},{"id":"useful","share":0.4}]})");
        COMPARE_JSON(reportWith(R"("gpus":1,"peak_tflops":1,"flops_per_step":8e12)", 10, parts),
                     R"({"waterfall":[
            {"share":0.15,"basis":"estimated"},{"share":0.05},{"id":"useful","share":0.8}]})");
        COMPARE_JSON(barOf(reportWith(R"("gpus":1)", 10, parts), "useful"),
                     R"({"share":0.6,"label":"Healthy steps"})");
    }

    void contradictingRecordsAreAProblem() {
        COMPARE_JSON(Log().run(R"("gpus":8)").run(R"("gpus":4)").steps(0, 1, 1).report(),
                     R"({"problems":[{"line":2}]})");
    }

    void theReportSaysWhenAttentionIsLeftOut() {
        const Folder folder;
        const Path log = folder.write("a", Log().run(llama).steps(0, 1, 2, 100).text());
        const auto mentions = [&](const UserSettings& settings) {
            return describeMfu(openRun(log, settings)->report()).find("leaves out attention") !=
                   std::string::npos;
        };
        QVERIFY(mentions({}));
        QVERIFY(!mentions({{"layers", "80"}, {"hidden", "8192"}}));
        QVERIFY(!mentions({{"attention", "none"}}));
        QVERIFY(!mentions({{"flops_per_step", "1e18"}}));
    }
};

BADPUT_SUITE(MfuTest)

} // namespace badput::test

#include "mfu_test.moc"
