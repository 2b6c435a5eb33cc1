#include "core/import/logs/megatron.h"

#include "core/import/logs/scanning.h"
#include "core/io/patterns.h"
#include "core/model/text.h"

#include <fmt/format.h>

#include <cmath>

namespace badput {
namespace {

constexpr std::string_view elapsedKey = "elapsed time per iteration (";

/// The number in "iteration 12/ 500".
std::optional<StepNumber> iterationIn(std::string_view text) {
    const std::string_view rest = trimmed(textAfter(text, "iteration ").value_or("").substr(0, 24));
    const std::size_t end = rest.find_first_not_of("0123456789");
    return end != std::string_view::npos && rest[end] == '/' ? asStep(leadingNumber(rest))
                                                             : std::nullopt;
}

} // namespace

MegatronDialect::MegatronDialect(LaunchWriter& writer)
    : Dialect(writer),
      timers_(writer, [this](std::string_view name, Duration length) { useTimer(name, length); }) {}

bool MegatronDialect::readCommon(const HeardLine& line) {
    return (state_.inArguments && readArgument(line.text)) || timers_.read(line) ||
           readStepOrPiece(line);
}

/// srun may cut a line anywhere, and label each piece.
bool MegatronDialect::readStepOrPiece(const HeardLine& line) {
    const bool whole = line.marked && holds(line.text, elapsedKey);
    if (!line.speaker.task) {
        return whole && readStep(line.text, line.time);
    }
    const auto piece = pieces_.empty() ? pieces_.end() : pieces_.find(*line.speaker.task);
    const bool begins =
        line.marked && (line.time || line.text.starts_with(" iter")) && iterationIn(line.text);
    if (piece == pieces_.end() && !begins) {
        if (line.text.size() < 56 && line.text.starts_with(" [2")) {
            pieces_[*line.speaker.task] = line.text;
        }
        return whole && readStep(line.text, line.time);
    }
    std::string joined;
    if (piece != pieces_.end()) {
        joined = std::move(piece->second);
        pieces_.erase(piece);
        if (line.time || (begins && iterationIn(joined))) {
            readStep(joined, {}); // It was all there was.
            joined.clear();
        }
    }
    const std::string_view text = joined.empty() ? line.text : joined.append(line.text);
    if (holds(text, elapsedKey) && trimmed(text).ends_with('|')) {
        return readStep(text, line.time);
    }
    if (iterationIn(text) && text.size() < 2000) {
        pieces_[*line.speaker.task] = text;
    }
    return begins;
}

bool MegatronDialect::readStep(std::string_view text, std::optional<Time> time) {
    const auto number = iterationIn(text);
    const std::string_view elapsed = textAfter(text, elapsedKey).value_or("");
    if (!number) {
        return false;
    }
    const auto each = asDuration(numberAfter(elapsed, "):"), elapsed.starts_with("ms") ? 1e-3 : 1);
    if (!each || !holds(elapsed, "|")) {
        writer().skip("the step's line is cut off; the others were kept");
        return true;
    }
    claim("megatron-log");
    if (!time) {
        if (const auto stamp = findStamp(text, 4)) {
            time = writer().clock().read(*stamp, writer().where().line);
        }
    }
    const auto previous = std::exchange(state_.lastStep, number);
    if (std::exchange(state_.evaluated, false) && time && previous && *number > *previous) {
        const Time begin = writer().launch().lastProgress.value_or(*time);
        const double spare =
            toSeconds(*time - begin) - toSeconds(*each) * static_cast<double>(*number - *previous);
        if (spare > 0) {
            writer().addPhase("eval", {begin, begin + fromSeconds(spare)}, previous);
        }
    }
    LoggedStep step{*number, time, each};
    const auto loss = numberAfter(elapsed, "lm loss:");
    step.more.loss = numberAfter(elapsed, "nan iterations:") > 0 && !loss
                         ? lossNotFinite
                         : asLoss(loss ? loss : numberAfter(elapsed, "loss:"));
    const auto actual = numberAfter(elapsed, "actual seqlen:");
    step.more.tokens = asTokens(numberAfter(elapsed, "global batch size:").value_or(0) *
                                actual.value_or(state_.sequenceLength.value_or(0)));
    writer().add(step);
    timers_.beginStep(*number, *each);
    return true;
}

bool MegatronDialect::readArgument(std::string_view text) {
    static const RE2 row(R"(  (\w+) (?:\.* )?(.*))", RE2::Latin1);
    std::string key;
    std::string value;
    if (holds(text, "end of arguments") || holds(text, "] datetime: ")) {
        endArguments();
    } else if (matches(text, row, &key, &value)) {
        useArgument(key, trimmed(value));
        return true;
    }
    return false;
}

void MegatronDialect::useArgument(std::string_view key, std::string_view value) {
    static const std::map<std::string_view, std::string_view> settings{
        {"num_layers", "layers"},
        {"hidden_size", "hidden"},
        {"seq_length", "seq_len"},
        {"world_size", "gpus"},
        {"expert_model_parallel_size", "ep"},
        {"virtual_pipeline_model_parallel_size", "virtual_stages"}};
    writer().addArgument(key, value);
    if (const auto setting = settings.find(key); setting != settings.end()) {
        writer().set(setting->second, value);
    } else if (key == "num_experts") {
        writer().set("experts", leadingNumber(value.substr(value.starts_with('[') ? 1 : 0)));
    } else if (key == "fp8" && value != "None" && value != "False") {
        state_.arguments["precision"] = "fp8";
    } else if ((key == "save" || key == "load" || key == "global_batch_size" ||
                key == "rampup_batch_size") &&
               value != "None") {
        state_.arguments[std::string(key)] = value;
    }
    state_.sequenceLength = key == "seq_length" ? leadingNumber(value) : state_.sequenceLength;
}

void MegatronDialect::endArguments() {
    auto& given = state_.arguments;
    state_.inArguments = false;
    writer().launch().experiment = given["save"].empty() ? given["load"] : given["save"];
    if (!given["precision"].empty()) {
        writer().set("precision", given["precision"]);
    }
    // During a ramp, each step's own line has its batch.
    if (given["rampup_batch_size"].empty()) {
        writer().set("global_batch", given["global_batch_size"]);
    }
}

void MegatronDialect::readLayout(std::string_view text) {
    writer().announce();
    state_ = {};
    claim("megatron-log");
    writer().set("gpus", numberAfter(text, "world size:"));
    for (const auto& [key, name] : {std::pair{"dp", "data"},
                                    {"cp", "context"},
                                    {"tp", "tensor-model"},
                                    {"pp", "pipeline-model"}}) {
        for (const char separator : {' ', '-'}) {
            writer().set(key,
                         numberAfter(text, fmt::format(" {}-parallel{}size:", name, separator)));
        }
    }
}

void MegatronDialect::readMark(std::string_view text) {
    const auto stamp = findStamp(textAfter(text, "] datetime: ").value_or(""), 0);
    if (!stamp) {
        return;
    }
    claim("megatron-log");
    writer().progress(writer().clock().read(*stamp, writer().where().line));
    if (holds(text, "before the start of training step")) {
        writer().beginTraining(state_.loaded.value_or(0));
    } else if (holds(text, "after training is done")) {
        writer().finish(Status::Completed);
    } else if (holds(text, "exiting program")) {
        const Status planned = holds(text, "minutes") ? Status::Timeout : Status::Completed;
        writer().finish(holds(text, "SIGTERM") ? Status::Preempted : planned);
    }
}

void MegatronDialect::readSave(const HeardLine& line) {
    const auto step = asStep(numberAfter(line.text, " iteration "));
    const Time time = timeOf(line);
    PhaseRecord* save = writer().findPhase("checkpoint_save", step);
    if (!step || holds(line.text, "local")) {
        return;
    }
    if (save == nullptr) {
        save = &writer().addPhase("checkpoint_save", {time, time}, step);
        save->ok = false;
    }
    if (holds(line.text, "saving")) {
        return;
    }
    // An asynchronous save blocks until it is scheduled, and counts once it has succeeded.
    const bool background = state_.lastStep > step || save->range.length() > Duration();
    const bool done = holds(line.text, "saved checkpoint");
    save->ok = save->ok || done;
    if (background && done) {
        save->durableAt = time;
    } else {
        save->range.end = std::max(save->range.end, time);
        writer().progress(time);
    }
}

void MegatronDialect::readLoad(const HeardLine& line) {
    static const RE2 folder(R"(checkpoint from (\S+))", RE2::Latin1);
    const auto step = asStep(numberAfter(line.text, " at iteration "));
    const char* name = step > 0 ? "checkpoint_load" : "load_weights";
    PhaseRecord* load = writer().findPhase(name);
    if (load == nullptr) {
        load = &writer().addPhase(name, {timeOf(line), timeOf(line)}, step);
    }
    load->ok = holds(line.text, "loaded");
    load->range.end = std::max(load->range.end, timeOf(line));
    if (load->ok && step > 0) {
        state_.loaded = step;
        contains(line.text, folder, &writer().launch().resumes);
    }
}

void MegatronDialect::useTimer(std::string_view name, Duration length) {
    if (name == "evaluate") {
        const Time begin = writer().launch().lastProgress.value_or(writer().lastStepEnd());
        writer().addPhase("eval", {begin, begin + length}, state_.lastStep);
        return;
    }
    PhaseRecord* phase =
        writer().findPhase(name == "load-checkpoint" ? "checkpoint_load" : "checkpoint_save");
    if (phase == nullptr || (name == "load-checkpoint" && std::exchange(state_.loadTimed, true))) {
        return;
    }
    // The timer starts before the first message, and stops after the last.
    if (phase->range.length() > Duration() && phase->range.length() < length) {
        phase->range.begin =
            std::clamp(phase->range.end - length,
                       std::min(writer().lastStepEnd(), phase->range.begin), phase->range.begin);
    }
    phase->range.end = std::max(phase->range.end, phase->range.begin + length);
    writer().progress(phase->range.end);
}

void MegatronDialect::readMarked(const HeardLine& line) {
    static const RE2 saving(
        R"([Ss]av(?:ing|ed) checkpoint (?:at|from) iteration|async checkpoint save)", RE2::Latin1);
    static const RE2 loading(R"(load(?:ing|ed) (?:\w+ )?checkpoint from .* at iteration)",
                             RE2::Latin1);
    const std::string_view text = line.text;
    if (holds(text, "using world size:")) {
        readLayout(text);
    } else if (holds(text, "-- arguments --")) {
        state_.inArguments = true;
    } else if (holds(text, "] datetime: ")) {
        readMark(text);
    } else if (contains(text, saving)) {
        readSave(line);
    } else if (contains(text, loading)) {
        readLoad(line);
    } else if (const auto latency = asDuration(numberAfter(text, "Latency(second):"))) {
        useTimer("save-checkpoint", *latency);
    } else if (const auto billions = numberAfter(text, "Total number of parameters in billions:")) {
        writer().set("params", std::round(*billions * 1e9));
    } else if (const auto count = numberAfter(text, "microbatches to constant")) {
        writer().set("microbatches", count);
    } else if (holds(text, "validation loss at iteration")) {
        state_.evaluated = writer().findPhase("eval", state_.lastStep) == nullptr;
    } else if (const auto type = textAfter(text, "using torch.")) {
        state_.arguments.try_emplace("precision", type->substr(0, type->find(' ')));
    }
}

void MegatronDialect::carry(ReaderState& state) {
    Dialect::carry(state);
    state(state_.arguments, state_.inArguments, state_.sequenceLength, state_.loaded,
          state_.lastStep, state_.evaluated, state_.loadTimed, timers_, pieces_);
}

} // namespace badput
