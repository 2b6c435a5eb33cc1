#include "core/import/logs/torchtitan.h"

#include "core/import/logs/scanning.h"
#include "core/io/patterns.h"
#include "core/model/text.h"

namespace badput {

bool TitanDialect::readCommon(const HeardLine& line) {
    const auto rest = line.time ? textAfter(line.text, "step: ") : std::nullopt;
    if (!rest || holds(line.text, "validate step") || !holds(*rest, " loss: ") ||
        !(holds(*rest, " tps: ") || holds(*rest, " wps: "))) {
        return false;
    }
    const auto number = asStep(leadingNumber(*rest));
    if (!number) {
        return false;
    }
    claim("torchtitan-log");
    LoggedStep step{*number, line.time};
    // Pipeline stages other than the last print a negative placeholder.
    if (const auto loss = numberAfter(*rest, " loss:"); !(loss < 0)) {
        step.more.loss = asLoss(loss);
    }
    writer().add(step);
    lastStep_ = writer().launch().lastStep;
    return true;
}

void TitanDialect::readMesh(std::string_view text) {
    static const RE2 lists(R"(with \[(.*)\], \[(.*)\])", RE2::Latin1);
    static const RE2 assignment(R"((\w+)=(\d+))", RE2::Latin1);
    std::map<std::string, double> sizes;
    std::string names;
    std::string numbers;
    if (contains(text, lists, &names, &numbers)) {
        std::erase_if(names, [](char c) { return c == '\'' || c == ' '; });
        const auto values = split(numbers, ',');
        for (std::size_t i = 0; const std::string_view name : split(names, ',')) {
            sizes[std::string(name)] =
                i < values.size() ? leadingNumber(values[i++]).value_or(1) : 1;
        }
    } else {
        re2::StringPiece rest(text.data(), text.size());
        for (double size = 0; RE2::FindAndConsume(&rest, assignment, &names, &size);) {
            sizes[names] = size;
        }
    }
    std::map<std::string, double> degrees{{"dp", 1}, {"tp", 1}, {"pp", 1}, {"cp", 1}};
    double gpus = 1;
    for (const auto& [name, size] : sizes) {
        if (const auto axis = degrees.find(name.substr(0, 2)); axis != degrees.end()) {
            axis->second *= size;
            gpus *= size;
        }
    }
    writer().set("gpus", gpus);
    for (const auto& [axis, degree] : degrees) {
        writer().set(axis, degree);
    }
}

void TitanDialect::readSettings(std::string_view text) {
    static const RE2 gpu(R"(CUDA capacity: (.*) with )", RE2::Latin1);
    static const RE2 option(R"((\w+)=([^,()]+))", RE2::Latin1);
    std::string name;
    if (contains(text, gpu, &name)) {
        writer().set("gpu", name);
    } else if (holds(text, "Trainer is initialized")) {
        writer().set("global_batch", numberAfter(text, "global batch size"));
        writer().set("seq_len", numberAfter(text, "sequence length"));
        for (const char* key : {"local batch size", "global batch size", "sequence length"}) {
            writer().addArgument(key, settingText(numberAfter(text, key).value_or(0)));
        }
    } else if (holds(text, "ModelArgs(")) {
        re2::StringPiece rest(text.data(), text.size());
        for (std::string value; RE2::FindAndConsume(&rest, option, &name, &value);) {
            writer().addArgument(name, value);
            if (name == "dim" || name == "n_layers") {
                writer().set(name == "dim" ? "hidden" : "layers", value);
            }
        }
    } else if (holds(text, " total parameters")) {
        writer().set("params", groupedNumberAfter(text, "size:"));
    } else if (holds(text, "Total parameter count")) {
        writer().set("active_params", groupedNumberAfter(text, "active"));
    } else if (holds(text, "Using pipeline schedule")) {
        writer().set("microbatches", numberAfter(text, " with"));
        const auto stages = numberAfter(text, "microbatches and");
        const auto ranks = writer().number("pp");
        writer().set("virtual_stages", stages && ranks ? std::optional(*stages / *ranks) : stages);
    } else if (const auto folder = textAfter(text, "saved to ")) {
        writer().launch().experiment = trimmed(*folder);
    }
}

void TitanDialect::extend(const std::string& name, TimeRange range) {
    PhaseRecord* phase = writer().findPhase(name, lastStep_);
    phase = phase != nullptr ? phase : &writer().addPhase(name, range, lastStep_);
    phase->range = phase->range.unitedWith(range);
    phase->ok = true;
    writer().progress(range.end);
}

void TitanDialect::readCheckpoint(const HeardLine& line) {
    const Time time = timeOf(line);
    const std::string name = holds(line.text, "oading") ? "checkpoint_load" : "checkpoint_save";
    if (holds(line.text, "Finished")) {
        static const RE2 seconds(R"(in ([\d.]+) seconds)", RE2::Latin1);
        double length = 0;
        contains(line.text, seconds, &length);
        extend(name, {time - asDuration(length).value_or(Duration()), time});
    } else if (writer().findPhase(name, lastStep_) == nullptr) {
        writer().addPhase(name, {time, time}, lastStep_).ok = false;
    }
}

void TitanDialect::beginTraining(const HeardLine& line, StepNumber first) {
    writer().progress(timeOf(line));
    if (PhaseRecord* load = writer().findPhase("checkpoint_load")) {
        // Starting from a base model's weights is no restart.
        load->name = first > 1 ? load->name : "load_weights";
        load->step = first - 1;
    }
    writer().beginTraining(first - 1);
}

void TitanDialect::readMarked(const HeardLine& line) {
    const std::string_view text = line.text;
    if (!line.time) {
        return;
    }
    if (holds(text, "Starting job: ")) {
        claim("torchtitan-log");
        writer().announce();
        lastStep_.reset();
    } else if (name().empty()) {
        return; // Its other lines are in words that any program might use.
    } else if (holds(text, "device mesh with")) {
        readMesh(text);
    } else if (const auto first = asStep(numberAfter(text, "Training starts at step"))) {
        beginTraining(line, *first);
    } else if (holds(text, "ing the checkpoint")) {
        readCheckpoint(line);
    } else if (holds(text, "validate step:")) {
        const PhaseRecord* save = writer().findPhase("checkpoint_save", lastStep_);
        extend("eval",
               {std::min(save != nullptr ? save->range.end : writer().lastStepEnd(), *line.time),
                *line.time});
    } else if (holds(text, "Training completed")) {
        // The last save prints no end of its own.
        if (PhaseRecord* save = writer().findPhase("checkpoint_save", lastStep_);
            save != nullptr && !save->ok) {
            extend("checkpoint_save", {save->range.begin, *line.time});
        }
        writer().finish(Status::Completed);
    } else {
        readSettings(text);
    }
}

void TitanDialect::carry(ReaderState& state) {
    Dialect::carry(state);
    state(lastStep_);
}

} // namespace badput
