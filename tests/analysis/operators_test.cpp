#include "core/analysis/views/call_tree.h"
#include "core/import/traces/operator_costs.h"
#include "core/report/comparison_answer.h"
#include "core/report/roofline.h"
#include "core/report/span_details.h"
#include "core/simulate/random.h"
#include "core/words/step.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/torch_trace.h"

#include <fmt/format.h>

#include <numeric>

namespace badput::test {

class OperatorsTest : public QObject {
    Q_OBJECT

    /// Two steps of 1 ms: a linear layer, its backward pass on another thread, and an optimizer.
    static TorchTrace training(std::string_view product = "nvjet_tst", double length = 100,
                               std::string_view gpu = "NVIDIA H100 80GB HBM3") {
        const std::string shapes =
            R"("Input Dims":[[512,1024],[1024,256]],"Input type":["c10::BFloat16","c10::BFloat16"])";
        TorchTrace trace("", gpu);
        for (const int step : {0, 1}) {
            const double t = 1000.0 * step;
            const std::string sequence = fmt::format(R"("Sequence number":{})", step);
            trace.thread(1)
                .range(fmt::format("ProfilerStep#{}", step), t, t + 1000)
                .frame("train.py(7): step", t + 1, t + 900)
                .range("encoder", t + 2, t + 60)
                .frame("nn.Module: Net_0", t + 3, t + 50)
                .frame("torch/nn/modules/module.py(1): _call_impl", t + 4, t + 49)
                .frame("nn.Module: Linear_0", t + 5, t + 40)
                .op("aten::linear", t + 6, t + 30, sequence)
                .op("aten::mm", t + 7, t + 20, fmt::format("{},{}", shapes, sequence))
                .kernel(product, t + 8, t + 15, t + 15 + length,
                        R"("grid":[132,1,1],"est. achieved occupancy %":25)")
                .kernel("splitKreduce_kernel", t + 11, t + 300, t + 310)
                .thread(2)
                .op("autograd::engine::evaluate_function: MmBackward0", t + 100, t + 200, sequence)
                .op("aten::mm", t + 110, t + 120, shapes)
                .kernel(product, t + 112, t + 310, t + 510)
                .thread(1)
                .range("Optimizer.step#SGD.step", t + 300, t + 400)
                .op("aten::add_", t + 310, t + 330)
                .kernel("elementwise_kernel", t + 312, t + 510, t + 990)
                .kernel("Memcpy DtoD (Device -> Device)", t + 315, t + 990, t + 1000);
        }
        return trace;
    }

    static TraceSelection selected(const Run& run, const WorkFilter& filter = {}) {
        Progress progress;
        return run.selectTrace(run.traceData(progress), filter, progress);
    }

    /// The path to each leaf, with its microseconds.
    static std::vector<std::string> leavesOf(const TraceSelection& selection,
                                             TreeGrouping grouping) {
        const CallTree tree =
            buildCallTree(selection.data->work.sites(), selection.sums.bySite, grouping);
        std::vector<std::string> leaves;
        for (const CallNode& leaf : tree) {
            std::string text = std::to_string(leaf.totals.time.count() / 1000);
            for (const CallNode* node = &leaf; node != tree.data(); node = &tree[node->parent]) {
                text.insert(0, titleOf(*node) + '/');
            }
            leaves.insert(leaves.end(), leaf.children.empty() ? 1 : 0, text);
        }
        return leaves;
    }

    static Json compared(const TorchTrace& before, const TorchTrace& after) {
        const Folder folder;
        const auto first = openRun(folder.write("a", before.text()));
        const auto second = openRun(folder.write("b", after.text()));
        const std::array reports{first->report(), second->report()};
        return Json::parse(answerComparison(std::array{reports.data(), &reports[1]}, {})
                               .json.dump())["comparisons"][0];
    }

private slots:
    void eachKernelCountsOnceUnderItsInnermostOperator() {
        COMPARE_JSON(
            reportOfText(training().text())["operators"],
            R"([{"name":"aten::add_","count":2,"gpu_ns":960000,"calls":2,"copies":2,"copy_ns":20000,"flops":null},
                         {"name":"aten::mm","count":6,"gpu_ns":620000,"calls":4,"flops":1073741824,"bytes":7340032}])");
    }

    void backwardWorkTakesThePlaceOfItsForwardOperator() {
        const Folder folder;
        const auto run = openRun(folder.write("t", training().text()));
        const TraceSelection all = selected(*run);
        for (const auto& [grouping, leaf] :
             {std::pair(TreeGrouping::Module, "Forward pass/Net/Linear/aten::mm/nvjet_tst/200"),
              {TreeGrouping::Instance,
               "Backward pass/Net_0/Linear_0/backward of aten::mm/aten::mm/nvjet_tst/400"},
              {TreeGrouping::Range,
               "Backward pass/encoder/backward of aten::mm/aten::mm/nvjet_tst/400"},
              {TreeGrouping::Python,
               "Optimizer/train.py(7): step/aten::add_/elementwise_kernel/960"},
              {TreeGrouping::Operator, "aten::mm/512×1024, 1024×256/nvjet_tst/600"}}) {
            QVERIFY2(std::ranges::count(leavesOf(all, grouping), leaf) == 1, leaf);
        }
    }

    void aSelectionCutsTheWorkAndASearchFiltersIt() {
        const Folder folder;
        const auto run = openRun(folder.write("t", training().text()));
        const Time start = run->window().begin;
        const TimeRange range{start + std::chrono::microseconds(410),
                              start + std::chrono::microseconds(610)};
        const TraceSelection part = selected(*run, {.range = range});
        QCOMPARE(part.results.kernels.size(), 2U);
        QCOMPARE(part.results.profiles[0].busyTime, range.length());
        COMPARE_NEAR(part.results.kernels[1].flopsPerSecond.value(),
                     2.0 * 512 * 1024 * 256 / 200e-6, 1e6);
        QCOMPARE(leavesOf(selected(*run, {.query = "LINEAR_0"}), TreeGrouping::Operator).size(),
                 2U);
    }

    /// Long ranges are put together from sums that earlier selections have left behind.
    void keptSumsEqualAPlainScan() {
        Random random(7);
        TorchTrace trace;
        constexpr int kernels = 200'000;
        for (int i = 0; i < kernels; ++i) {
            const double start = 20.0 * i + 5;
            trace.stream(7).kernel(i % 3 == 0 ? "nvjet_tst" : "elementwise_kernel", start - 4,
                                   start, start + std::round(random.uniform(1, 12)));
            // These reach across the ends of chunks.
            if (i % 20'000 == 0) {
                trace.stream(9).kernel("ncclDevKernel_AllReduce", start, start + 3, start + 3e5);
            }
        }
        const Folder folder;
        const auto run = openRun(folder.write("t", trace.text()));
        Progress progress;
        const auto data = run->traceData(progress);
        QVERIFY(data->work.chunksOf(0).size() > 3 && data->pathBlocks.size() > 2);
        const std::vector<WorkRecord> records = data->work.recordsOf(0);
        const TimeRange all = run->traces().profiles[0].range;
        for (int round = 0; round < 8; ++round) {
            const TimeRange range{all.begin + scaled(all.length(), random.uniform(0, 0.4)),
                                  all.end - scaled(all.length(), random.uniform(0, 0.4))};
            const WorkFilter filter{range, round < 5 ? "" : "Kernel"};
            std::vector<WorkRecord> inside;
            for (WorkRecord record : records) {
                const TimeRange cut = record.range().clippedTo(range);
                std::tie(record.start, record.duration) = std::pair(cut.begin, cut.length());
                if (!cut.empty() && filter.matches({data->work.sites()[record.site].name})) {
                    inside.push_back(record);
                }
            }
            BusyTimes busy;
            busy.add(inside, false);
            Profile expected;
            busy.writeTo(expected);

            const TraceSelection part = run->selectTrace(data, filter, progress);
            const Profile& found = part.results.profiles[0];
            QCOMPARE(found.kernels, std::ssize(inside));
            QCOMPARE(found.busyTime, expected.busyTime);
            QCOMPARE(found.exposedCommTime, expected.exposedCommTime);
            Duration bySite{};
            for (const WorkTotals& totals : part.sums.bySite) {
                bySite += totals.time;
            }
            QCOMPARE(bySite, expected.kernelTime);
            Duration byKernel{};
            for (const KernelSummary& kernel : part.results.kernels) {
                byKernel += kernel.total;
            }
            QCOMPARE(byKernel, expected.kernelTime);
            QCOMPARE(std::reduce(part.pathTime.values.begin(), part.pathTime.values.end()),
                     range.length());
            Duration idle{};
            for (const IdleCause& cause : part.sums.idle) {
                idle += cause.idle;
            }
            QVERIFY(!filter.query.empty() || idle + found.busyTime == range.length());
        }
    }

    void everyBarInsideTheStepOpensIntoAllOfItsTime() {
        const Folder folder;
        const auto run = openRun(folder.write("t", training().text()));
        const Report report = run->report();
        QVERIFY(report.waterfall.size() >= 5);
        for (const Loss& loss : report.waterfall) {
            const TraceSelection part =
                selected(*run, {.activities = activitiesOf(*report.split, loss.id)});
            const CallTree tree =
                buildCallTree(part.data->work.sites(), part.sums.bySite, TreeGrouping::Module);
            COMPARE_NEAR(tree[0].totals.time.count(), loss.amount.time.count(), 2);
        }
    }

    void shapesGiveFlopsARooflineAndAnMfu() {
        const Folder folder;
        const auto run = openRun(folder.write("t", training().text()));
        COMPARE_NEAR(reportJson(*run)["step"]["traced_flops"]["mfu"].get<double>(),
                     1073741824 / 2e-3 / 989e12, 1e-6);
        const TraceSelection all = selected(*run);
        const auto points = rooflinePoints(all.data->work.sites(), all.sums.bySite);
        const Plot plot = std::get<Plot>(rooflineFigure(run->report(), points).chart);
        VERIFY_CONTAINS(rooflineFigure(run->report(), points).units,
                        "Most time: " + std::string(points.front().site->operatorName));
        COMPARE_NEAR(plot.series.at(0).points.at(0).first, 146.29, 0.01);
        COMPARE_NEAR(plot.series.at(1).points.at(1).first, 989 / 3.35, 0.2);
    }

    void convolutionsAndAttentionAreCounted() {
        const Shape image{8, 3, 224, 224};
        const Shape weight{64, 3, 7, 7};
        const double forward = 2.0 * 8 * 112 * 112 * 64 * 3 * 7 * 7;
        QCOMPARE(costOfOperator("aten::convolution", {{image, weight},
                                                      {"", "", "", "[2, 2]", "[3, 3]", "[1, 1]",
                                                       "False", "[0, 0]", "1"}})
                     ->flops,
                 forward);
        QVERIFY(!costOfOperator("aten::convolution", {{image, weight}, {}}));
        QCOMPARE(costOfOperator("aten::convolution_backward", {{{8, 64, 112, 112}, image, weight},
                                                               {"", "", "", "", "", "", "", "False",
                                                                "", "1", "[False, True, False]"}})
                     ->flops,
                 forward);
        const Shape heads{2, 16, 1024, 64};
        QCOMPARE(costOfOperator("aten::_scaled_dot_product_flash_attention",
                                {{heads, heads, heads}, {"", "", "", "0.", "True"}})
                     ->flops,
                 2.0 * 2 * 16 * 1024 * 1024 * 64);
    }

    void aSelectedOperatorShowsItsKernelsAndAKernelItsModule() {
        const Folder folder;
        const auto run = openRun(folder.write("t", training().text()));
        Progress progress;
        const auto scene = std::make_shared<const RankScene>(run->scenes(0, progress).at(0));
        const auto factsOf = [&](int from, int to) {
            const Time start = run->window().begin;
            const auto span = findSpan(scene, {start + std::chrono::microseconds(from),
                                               start + std::chrono::microseconds(to)});
            const auto facts = describeSpan(relationsOf(span.value(), {}), run->report()).facts;
            std::map<std::string, std::string> known;
            std::ranges::copy_if(facts, std::inserter(known, known.end()),
                                 [](const auto& fact) { return !fact.second.empty(); });
            return Json(known);
        };
        COMPARE_JSON(factsOf(7, 20),
                     R"({"Shapes":"512×1024, 1024×256","GPU time":"110 µs in 2 launches"})");
        COMPARE_JSON(
            factsOf(15, 115),
            R"({"Module":"Net_0 › Linear_0","Arguments":"grid [132, 1, 1], estimated occupancy percent 25"})");
        QCOMPARE(scene->tracks.at(0).title + scene->tracks.at(1).title + scene->tracks.at(2).title,
                 "StepsPhasesGPU ranges");
    }

    void theAllocatorsEventsMakeAMemoryTrack() {
        const Folder folder;
        TorchTrace trace = training();
        for (const int type : {0, 1}) {
            trace.event(fmt::format(
                R"({{"ph":"i","name":"[memory]","pid":100,"tid":1,"ts":9,"args":{{"Device Type":{},"Device Id":0,"Total Allocated":{}}}}})",
                type, type == 0 ? 9'000'000'000 : 2'500'000'000));
        }
        Progress progress;
        const RankScene scene = openRun(folder.write("t", trace.text()))->scenes(0, progress).at(0);
        const auto track =
            std::ranges::find(scene.tracks, "GPU 0 memory allocated, GB", &SceneTrack::title);
        QVERIFY(track != scene.tracks.end());
        QCOMPARE(track->highest, 2.5F);
    }

    void compareGoesByOperatorAndModuleWhateverTheKernelsAreCalled() {
        const Json found = compared(training(), training("sm90_xmma_gemm_bf16", 250));
        COMPARE_JSON(
            found["operators"],
            R"([{"name":"aten::mm","ns_before":310000,"ns_after":460000,"count_before":2,"count_after":2}])");
        COMPARE_JSON(found["modules"],
                     R"([{"name":"Linear","ns_before":310000,"ns_after":460000}])");
    }

    void anUnknownGpuIsNoChangeOfPrecision() {
        const Json found = compared(training("ampere_sgemm_128x64_tn", 100, "Some GPU"),
                                    training("ampere_sgemm_128x64_tn"));
        COMPARE_NEAR(found["before"].get<double>(), found["after"].get<double>(), 1e-9);
        COMPARE_NEAR(found["paid"]["before"].get<double>(), found["paid"]["after"].get<double>(),
                     1e-9);
        QVERIFY(found["bridge"].dump().find("precision") == std::string::npos);
    }
};

BADPUT_SUITE(OperatorsTest)

} // namespace badput::test

#include "operators_test.moc"
