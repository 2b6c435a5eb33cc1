#include "tests/fuzz/tracker_files.h"
#include "tests/support/fixtures.h"
#include "tests/support/log_text.h"

#include <fmt/format.h>

namespace badput::test {

class RunFolderTest : public QObject {
    Q_OBJECT

    static constexpr int origin = 1'772'359'200;

    static std::string wandbItem(int number, const std::string& key, double value) {
        return protoBytes(number, protoBytes(1, key) + protoBytes(16, fmt::format("{}", value)));
    }

    static std::string wandbStamp(int number, int seconds) {
        return protoBytes(
            number, protoInteger(1, static_cast<std::uint64_t>(std::int64_t{origin} + seconds)));
    }

    static std::vector<std::string> wandbRun() {
        std::vector<std::string> records{
            protoBytes(17, protoBytes(13, "node01") + wandbStamp(17, 0))};
        for (int step = 1; step <= 600; ++step) {
            records.push_back(protoBytes(2, wandbItem(1, "train/loss", 2.5) +
                                                wandbItem(1, "train/global_step", 5 * step) +
                                                wandbItem(1, "_step", step) +
                                                wandbItem(1, "_timestamp", origin + 10 * step)));
        }
        records.push_back(protoBytes(7, wandbStamp(2, 50) + wandbItem(3, "gpu.3.temp", 71)));
        records.push_back(protoBytes(
            13, wandbStamp(2, 6001) + protoBytes(3, "torch.OutOfMemoryError: CUDA out of ")));
        records.push_back(protoBytes(13, wandbStamp(2, 6001) + protoBytes(3, "memory.\n")));
        records.push_back(protoBytes(18, protoInteger(1, 1)));
        return records;
    }

private slots:
    void aWandbFolderGivesHistoryOutputAndGpuMetrics() {
        const Folder folder;
        const std::string run = "wandb/run-20260301_100000-abc/";
        folder.write(run + "run-abc.wandb", wandbFile(wandbRun()));
        folder.write(run + "files/output.log", "torch.OutOfMemoryError: CUDA out of memory.\n");
        folder.write(run + "logs/debug.log", stampAt(0) + " ERROR ConnectionError: retrying\n");
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"steps":{"last":3000,"median_seconds":2},"attempts":[{"status":"failed"}],
            "incidents":[{"category":"oom"}],"sources":[{"format":"wandb"}],"passed_over":[{"count":2}],"problems":[]})");
    }

    void wandbRowsThatAllHoldAnEvaluationAreEpochs() {
        std::vector<std::string> records{protoBytes(17, wandbStamp(17, -3000))};
        for (int row = 0; row < 5; ++row) {
            records.push_back(protoBytes(2, wandbItem(1, "train/loss", 2.5) +
                                                wandbItem(1, "val/loss", 2.6) +
                                                wandbItem(1, "_step", row) +
                                                wandbItem(1, "_timestamp", origin + 3000 * row)));
        }
        COMPARE_JSON(reportOfText(wandbFile(records)), R"({"steps":{"unit":"epochs","last":4}})");
    }

    void aDamagedWandbBlockCostsThatBlockAlone() {
        std::string file = wandbFile(wandbRun());
        file.at(20'000) ^= 1;
        COMPARE_JSON(reportOfText(file),
                     R"({"steps":{"last":3000},"incidents":[{"category":"oom"}],"problems":[{}]})");
    }

    void tensorBoardScalarsOfEveryTypeAreRead_data() {
        QTest::addColumn<QByteArray>("tensor");
        const auto add = [](const char* name, std::uint64_t type, const std::string& value) {
            QTest::newRow(name) << QByteArray::fromStdString(protoInteger(1, type) + value);
        };
        add("float as bytes", 1, protoBytes(4, std::string("\0\0\0\x40", 4)));
        add("float as a list", 1, protoBytes(5, std::string("\0\0\0\x40", 4)));
        add("double", 2, protoBytes(6, std::string("\0\0\0\0\0\0\0\x40", 8)));
        add("int64", 9, protoBytes(10, "\x02"));
        add("half", 19, protoBytes(4, std::string("\0\x40", 2)));
        add("bfloat16", 14, protoBytes(13, "\x80\x80\x01"));
    }

    void tensorBoardScalarsOfEveryTypeAreRead() {
        QFETCH(const QByteArray, tensor);
        const Folder folder;
        const auto run =
            openRun(folder.write("events", linesOf(1, 5, [&](int i) {
                                     return tensorBoardEvent(origin + 3 * i, i, "Loss/train",
                                                             protoBytes(8, tensor.toStdString()));
                                 })));
        QCOMPARE(*run->history().attempts.at(0).steps.back().logged->loss, 2'000'000'000);
    }

    void theTrainersEventsShowEvaluationAndTheEnd() {
        const auto losses = [](int first, int last, int shift) {
            return linesOf(first, last, [&](int i) {
                return scalarEvent(origin + 2 * i + shift, i, "train/loss");
            });
        };
        COMPARE_JSON(
            reportOfText(losses(1, 10, 0) + scalarEvent(origin + 50, 10, "eval/runtime", 30) +
                         losses(11, 20, 30) + scalarEvent(origin + 70, 20, "train/total_flos")),
            R"({"states":{"eval":30},"attempts":[{"status":"completed"}],"slowdowns":[]})");
    }

    void mlflowGivesStepsAndHowTheRunEnded() {
        const Folder folder;
        const auto metric = [](int every) {
            return linesOf(1, 20 / every, [&](int i) {
                return fmt::format("{}000 2.5 {}\n", origin + 3 * i * every, i * every);
            });
        };
        folder.write(
            "mlruns/0/ab/meta.yaml",
            fmt::format("end_time: {}000\nlifecycle_stage: active\nstart_time: {}000\nstatus: 4\n",
                        origin + 61, origin));
        folder.write("mlruns/0/ab/metrics/train/loss", metric(1));
        folder.write("mlruns/0/ab/metrics/val_loss", metric(10));
        folder.write("mlruns/0/ab/params/lr", "0.1");
        COMPARE_JSON(
            reportOfPath(folder.path()),
            R"({"steps":{"last":20,"median_seconds":3},"attempts":[{"status":"failed"}],"problems":[]})");
    }

    void aClockThatJumpsBackByDecadesOverflowsNothing() {
        const Folder folder;
        folder.write(
            "mlruns/0/ab/meta.yaml",
            fmt::format("lifecycle_stage: active\nstart_time: {}000\nstatus: 1\n", origin));
        folder.write("mlruns/0/ab/metrics/loss", linesOf(1, 20, [](int i) {
                         return fmt::format("{}500 2.5 {}\n",
                                            origin + 3 * i - (i > 10 ? 700'000'000 : 0), i);
                     }));
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(report, R"({"steps":{"median_seconds":3}})");
        VERIFY_CONTAINS(report["problems"].dump(), "far from the rest of the run");
    }

    void sacctsJsonOfOldAndNewReleasesAgree() {
        const auto report = [](std::string_view state, std::string_view start) {
            return withoutPlaces(reportOfText(fmt::format(
                R"({{"jobs":[{{"job_id":7,"name":"t","nodes":"n[1-2]","state":{{"current":{}}},
                "time":{{"submission":1772359000,"start":{},"end":1772362800}},"tres":{{"allocated":[{{"type":"gres","name":"gpu","count":16}}]}}}}]}})",
                state, start)));
        };
        const Json old = report(R"("TIMEOUT")", "1772359200");
        COMPARE_JSON(
            old,
            R"({"run":{"gpus":16},"states":{"queued":200},"attempts":[{"status":"timeout","job_id":"7"}]})");
        QCOMPARE(
            differences(old["attempts"], report(R"(["TIMEOUT"])",
                                                R"({"set":true,"number":1772359200})")["attempts"]),
            QString());
    }

    void checkpointFoldersAreEvidenceOfSaves() {
        const Folder folder;
        folder.write("train.log", linesOf(1, 25, [](int i) {
                                      return fmt::format("{} step {} loss 2.5\n", stampAt(2 * i),
                                                         i);
                                  }) + "RuntimeError: boom\n");
        for (const char* name :
             {"out/checkpoint-10/model.safetensors", "out/checkpoint-20/model.safetensors",
              "out/checkpoint-900/model.safetensors"}) {
            folder.write(name, "weights");
        }
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(
            report,
            R"({"checkpoints":{"saves":2},"steps":{"discarded":5},"verdict":{"last_checkpoint":20}})");
        VERIFY_CONTAINS(report["notes"].dump(), "estimate");
    }

    void codeEnvironmentsAndWeightsAreNotLogs() {
        const Folder folder;
        folder.write("events.jsonl", Log().start(0).steps(0, 1, 3).text());
        folder.write("src/model.py",
                     "Traceback (most recent call last):\nValueError: in a doctest\n");
        folder.write("src/run.sh", "srun python train.py\n");
        folder.write("venv/pyvenv.cfg", "home = /usr\n");
        folder.write("venv/lib/a/notes.txt", "RuntimeError: x\n");
        folder.write("model_best.pth.tar", "not an archive");
        COMPARE_JSON(reportOfPath(folder.path()),
                     R"({"incidents":[],"problems":[],"sources":[{}],"passed_over":[{},{},{}]})");
    }
};

BADPUT_SUITE(RunFolderTest)

} // namespace badput::test

#include "run_folder_test.moc"
