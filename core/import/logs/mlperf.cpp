#include "core/import/logs/mlperf.h"

#include "core/import/logs/json_row.h"
#include "core/import/logs/scanning.h"

namespace badput {

bool MlperfDialect::readCommon(const HeardLine& line) {
    const auto text = textAfter(line.text, ":::MLLOG ");
    if (!text) {
        return false;
    }
    claim("mlperf-log");
    const nlohmann::json event = parseRow(*text);
    const auto time = timeAt(event, "time_ms");
    if (!time) {
        writer().skip("the MLLOG record is cut off or has no time_ms; the others were kept");
        return true;
    }
    const std::string key = textAt(event, "key");
    // Each node clears its cache at its own time, before the launch.
    if (key != "cache_clear") {
        const Time local = writer().clock().readUtc(time->time, writer().where().line);
        writer().notice(local, key == "init_start");
        readEvent(key, event, local);
    }
    return true;
}

void MlperfDialect::readEvent(const std::string& key, const nlohmann::json& event, Time time) {
    auto step = asStep(numberAt(event, "metadata.step"));
    if (key == "init_start") {
        writer().announce();
    } else if (key == "global_batch_size" || key == "max_sequence_length") {
        writer().set(key == "global_batch_size" ? "global_batch" : "seq_len",
                     numberAt(event, "value"));
    } else if (key == "submission_benchmark") {
        writer().set("name", textAt(event, "value"));
    } else if (key == "run_start") {
        writer().beginTraining({});
    } else if (key == "block_start") {
        writer().beginTraining(step);
        stepsLogged_ = false;
    } else if (const auto each = asDuration(numberAt(event, "value.train_step_time"));
               each && step && textAt(event, "metadata.step").ends_with(".0")) {
        // A block's mean has the same key, but no step of its own.
        LoggedStep logged{*step + 1, time, each};
        logged.more.loss = asLoss(numberAt(event, "value.reduced_train_loss"));
        writer().add(logged);
        stepsLogged_ = true;
    } else if (key == "eval_start") {
        const auto samples = numberAt(event, "metadata.samples_count");
        const auto batch = writer().number("global_batch");
        step = step || !samples || !batch ? step : asStep(std::floor(*samples / *batch));
        if (step > 0 && !stepsLogged_) {
            writer().add({*step, time});
        }
        evalBegan_ = time;
    } else if (key == "eval_stop" && evalBegan_ && evalBegan_ <= time) {
        writer().addPhase("eval", {*std::exchange(evalBegan_, std::nullopt), time}, step);
    } else if (key == "run_stop") {
        writer().finish(textAt(event, "metadata.status") == "success" ? Status::Completed
                                                                      : Status::Failed);
    }
}

void MlperfDialect::carry(ReaderState& state) {
    Dialect::carry(state);
    state(evalBegan_, stepsLogged_);
}

} // namespace badput
