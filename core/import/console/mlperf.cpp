#include "core/import/console/mlperf.h"

#include "core/import/text/json_row.h"
#include "core/import/text/scanning.h"

#include <cmath>

namespace badput {

namespace {

class MlperfReader : public FrameworkReader {
public:
    explicit MlperfReader(const ReaderContext& context) : writer_(context.writer) {}

    void readMarked(const ParsedLine& line) override {
        const nlohmann::json event = parseRow(textAfter(line.text, ":::MLLOG ").value_or(""));
        const auto time = timeAt(event, "time_ms");
        if (!time) {
            writer_->skip("the MLLOG record is cut off or has no time_ms; the others were kept");
            return;
        }
        const std::string key = textAt(event, "key");
        // Each node clears its cache at its own time, before the launch.
        if (key != "cache_clear") {
            const Time local = writer_->clock().readUtc(time->time, writer_->where().line);
            writer_->recordTimestamp(local, key == "init_start");
            readEvent(key, event, local);
        }
    }

    void serialize(ReaderState& state) override { state(evalBegan_, stepsLogged_); }

private:
    /// Benchmarks of language models put their tokens or samples in place of the epoch. No real
    /// epoch is so high, and both are whole multiples of what a step holds.
    std::optional<StepNumber> stepOfEpochNumber(const nlohmann::json& event) const {
        constexpr double mostEpochs = 10'000;
        const double count = numberAt(event, "metadata.epoch_num").value_or(0);
        const double batch = writer_->number("global_batch").value_or(0);
        for (const double each : {batch * writer_->number("seq_len").value_or(0), batch}) {
            if (count > mostEpochs && each > 0 && std::fmod(count, each) == 0) {
                return asStep(count / each);
            }
        }
        return std::nullopt;
    }

    void beginEvaluation(const nlohmann::json& event, std::optional<StepNumber> step, Time time) {
        const auto samples = numberAt(event, "metadata.samples_count");
        const auto batch = writer_->number("global_batch");
        step = step || !samples || !batch ? step : asStep(std::floor(*samples / *batch));
        step = step ? step : stepOfEpochNumber(event);
        if (step > 0 && !stepsLogged_) {
            writer_->add(LoggedStep{*step, time});
        }
        evalBegan_ = time;
    }

    void readEvent(const std::string& key, const nlohmann::json& event, Time time) {
        const auto step = asStep(numberAt(event, "metadata.step"));
        const auto stepDone = asStep(numberAt(event, "metadata.step_num"));
        if (key == "init_start") {
            writer_->markLaunchBanner({key, time});
        } else if (key == "global_batch_size" || key == "max_sequence_length") {
            writer_->set(key == "global_batch_size" ? "global_batch" : "seq_len",
                         numberAt(event, "value"));
        } else if (key == "submission_benchmark") {
            writer_->set("name", textAt(event, "value"));
        } else if (key == "run_start") {
            writer_->beginTraining({}, time);
        } else if (key == "epoch_start") {
            // Data may be staged between the start of the run and that of its first epoch.
            writer_->beginTraining(stepDone, time);
        } else if (key == "block_start") {
            const bool isFirst = numberAt(event, "metadata.first_epoch_num") == 0.0;
            writer_->beginTraining(step || !isFirst ? step : 0, time);
            stepsLogged_ = false;
        } else if (const auto each = asDuration(numberAt(event, "value.train_step_time"));
                   each && step && textAt(event, "metadata.step").ends_with(".0")) {
            // A block's mean has the same key, but no step of its own.
            LoggedStep logged{*step + 1, time, each};
            logged.more.loss = asLoss(numberAt(event, "value.reduced_train_loss"));
            writer_->add(logged);
            stepsLogged_ = true;
        } else if (key == "train_loss" && stepDone) {
            LoggedStep logged{*stepDone, time};
            logged.more.loss = asLoss(numberAt(event, "value"));
            writer_->add(logged);
            stepsLogged_ = true;
        } else if (key == "save_start" || key == "save_stop") {
            const PauseStage stage = key == "save_stop" ? PauseStage::Ends : PauseStage::Begins;
            writer_->add(LoggedPause{PauseKind::Save, stage, time, {}, stepDone});
        } else if (key == "eval_start") {
            beginEvaluation(event, step, time);
        } else if (key == "eval_stop" && evalBegan_ && evalBegan_ <= time) {
            writer_->addPhase("eval", {*std::exchange(evalBegan_, std::nullopt), time}, step);
        } else if (key == "run_stop") {
            writer_->finish(textAt(event, "metadata.status") == "success" ? Status::Completed
                                                                          : Status::Failed,
                            time);
        }
    }

    LaunchWriter* writer_;
    std::optional<Time> evalBegan_;
    bool stepsLogged_ = false; ///< One by one, since the block began.
};

} // namespace

const FrameworkReaderKind mlperfReader{"mlperf", ":::MLLOG ", makeReader<MlperfReader>};

} // namespace badput
