#include "core/import/metrics/wandb.h"

#include "core/import/console/console_reader.h"
#include "core/import/metrics/metric_names.h"
#include "core/import/metrics/protobuf.h"
#include "core/import/metrics/wandb_records.h"
#include "core/import/reading/gpu_samples.h"
#include "core/import/text/scanning.h"
#include "core/model/text.h"
#include "core/rules/dialect_files.h"

namespace badput {
namespace {

/// The fields of W&B's `Record` message that are read.
enum class WandbKind : std::uint8_t {
    History = 2,
    Output = 4,
    Stats = 7,
    RawOutput = 13,
    Run = 17,
    Exit = 18,
    Environment = 26,
};

void forEachWandbPart(std::string_view record,
                      const std::function<void(WandbKind, std::string_view)>& visit) {
    forEachProtoField(record, [&](const ProtoField& field) {
        if (field.isBytes && field.number <= static_cast<int>(WandbKind::Environment)) {
            visit(static_cast<WandbKind>(field.number), field.bytes);
        }
    });
}

/// Each item has a key or a path of keys, and its value as JSON.
void forEachWandbItem(
    std::string_view message, int number,
    const std::function<void(const std::string& key, std::string_view value)>& visit) {
    forEachProtoField(message, [&](const ProtoField& item) {
        std::string key;
        std::string_view value;
        forEachProtoField(item.number == number ? item.bytes : "", [&](const ProtoField& field) {
            if (field.number == 1 || field.number == 2) {
                key.append(key.empty() ? "" : ".").append(field.bytes);
            }
            value = field.number == 16 ? field.bytes : value;
        });
        if (!key.empty()) {
            visit(key, value);
        }
    });
}

std::optional<Time> wandbTime(double seconds) {
    const Time time(std::chrono::round<std::chrono::microseconds>(fromSeconds(seconds)));
    return isWallClock(time) && time < limits::latestTime ? std::optional(time) : std::nullopt;
}

std::optional<Time> wandbTime(std::string_view message, int number) {
    const std::string_view stamp = protoField(message, number).bytes;
    return wandbTime(static_cast<double>(protoField(stamp, 1).integer) +
                     static_cast<double>(protoField(stamp, 2).integer) / 1e9);
}

/// Output comes in the pieces that the program wrote, and two streams take turns.
class OutputJoiner {
public:
    /// The lines that this record completes. They last until the next call.
    std::string_view add(std::string_view output) {
        std::string& pending = pending_.at(protoField(output, 1).integer % 2);
        pending += protoField(output, 3).bytes;
        // A bar is complete although its line is not.
        const bool whole = pending.ends_with(']') && pending.starts_with('\r');
        const std::size_t end = whole || pending.size() > limits::lineBytes
                                    ? pending.size()
                                    : pending.find_last_of("\r\n") + 1;
        lines_.assign(pending, 0, end);
        pending.erase(0, end);
        return lines_;
    }

private:
    std::array<std::string, 2> pending_;
    std::string lines_;
};

std::optional<LoggedStep> stepOfHistory(std::string_view history, const ChosenMetrics& chosen) {
    LoggedStep step;
    bool marked = false;
    std::optional<StepNumber> number;
    forEachWandbItem(history, 1, [&](const std::string& key, std::string_view text) {
        const auto value = leadingNumber(text);
        marked = marked || key == chosen.marker;
        number = key == (chosen.step.empty() ? "_step" : chosen.step) ? asStep(value) : number;
        step.end = key == "_timestamp" ? wandbTime(value.value_or(0)) : step.end;
        if (value) {
            chosen.read(key, *value, step);
        }
    });
    step.number = number.value_or(0);
    return marked && number && step.end ? std::optional(step) : std::nullopt;
}

struct WandbSurvey {
    Survey console;
    ChosenMetrics chosen; ///< Without a marker if the steps are to come from the console.
    StepStyle style;
};

/// W&B's own `_step` counts the calls that log something, so a counter that the program logged
/// goes first, and then the console's step line.
std::vector<StepNumber> numbersOf(const std::vector<std::string>& rows,
                                  const ChosenMetrics& chosen) {
    std::vector<StepNumber> numbers;
    for (const std::string& row : rows) {
        if (const auto step = stepOfHistory(row, chosen)) {
            numbers.push_back(step->number);
        }
    }
    return numbers;
}

WandbSurvey surveyWandb(Input& input) {
    constexpr std::size_t mostText = std::size_t{4} << 20U;
    constexpr std::size_t mostRows = 500;
    MetricNames names;
    std::vector<std::string> rows;
    std::string text;
    previewRecords(input, [&](RecordStream& stream) {
        OutputJoiner output;
        WandbRecords records(stream);
        while (text.size() < mostText &&
               (rows.size() < mostRows || stream.taken() < std::int64_t{4 * mostText}) &&
               records.next() <= WandbRecords::Outcome::Damaged) {
            forEachWandbPart(records.record(), [&](WandbKind kind, std::string_view part) {
                if (kind == WandbKind::History && rows.size() < mostRows) {
                    forEachWandbItem(
                        rows.emplace_back(part), 1,
                        [&](const std::string& key, std::string_view value) {
                            names.add(key.starts_with('_') || !leadingNumber(value) ? "" : key);
                        });
                } else if (kind == WandbKind::Output || kind == WandbKind::RawOutput) {
                    text += output.add(part);
                }
            });
        }
    });
    ScannedText scanned;
    scanned.scan(text, 1);
    WandbSurvey survey{surveyLines(scanned.lines(), currentDialects()), names.choose(), {}};
    Survey& console = survey.console;
    if (numbersOf(rows, survey.chosen).empty()) {
        survey.chosen.step.clear();
    }
    const bool consoleCounts =
        console.sawSteps && (!console.inference || console.inference->unit == CounterUnit::Steps);
    if (console.sawSteps &&
        (survey.chosen.marker.empty() || (survey.chosen.step.empty() && consoleCounts) ||
         (console.main != nullptr && console.steps->style.scope == CounterScope::Run))) {
        survey.chosen = {};
        survey.style = console.steps->style;
    } else {
        console.steps.reset();
        console.inference.reset();
        console.sawSteps = !survey.chosen.marker.empty();
        survey.style = styleOfTracker(numbersOf(rows, survey.chosen));
    }
    console.console = true;
    console.banner = Pattern();
    return survey;
}

class WandbReader {
public:
    WandbReader(const WandbSurvey& survey, SourceId source, RecordSink& sink, RecordCounts& counts)
        : chosen_(&survey.chosen), sink_(&sink), counts_(&counts),
          writer_(source, sink, counts, survey.style), console_(survey.console, writer_) {
        writer_.launch().showsStart = true;
    }

    LaunchWriter& writer() { return writer_; }

    void read(WandbKind kind, std::string_view part) {
        switch (kind) {
        case WandbKind::History:
            if (auto step = stepOfHistory(part, *chosen_)) {
                step->end = see(step->end);
                writer_.add(*step);
            }
            break;
        case WandbKind::Output:
        case WandbKind::RawOutput: readOutput(part); break;
        case WandbKind::Stats: readStats(part); break;
        case WandbKind::Run:
            host_ = protoField(part, 13).bytes;
            began_ = began_ ? began_ : see(wandbTime(part, 17));
            break;
        case WandbKind::Environment:
            if (const std::string_view gpu = protoField(part, 18).bytes; !gpu.empty()) {
                writer_.set("gpu", gpu);
            }
            break;
        case WandbKind::Exit: readExit(part); break;
        }
    }

    void finish() { console_.finish(); }

private:
    std::optional<Time> see(std::optional<Time> time) {
        if (time) {
            time = writer_.clock().readUtc(*time, writer_.where().line);
            writer_.recordTimestamp(*time);
        }
        return time;
    }

    void readOutput(std::string_view part) {
        scanned_.scan(output_.add(part), writer_.where().line);
        if (scanned_.lines().empty()) {
            return;
        }
        const auto time = see(wandbTime(part, 2));
        console_.prepare(scanned_.lines(), prepared_);
        for (const ScannedLine& line : scanned_.lines()) {
            console_.read(line, prepared_, time ? time : writer_.now());
            if (writer_.takeCitation()) {
                sink_->add(Excerpt{writer_.where(), shortened(line.text, limits::excerptBytes)});
                writer_.moveTo(writer_.where().line +
                               1); // One record may hold several cited lines.
            }
        }
    }

    /// As in "gpu.3.temp".
    void readStats(std::string_view part) {
        const auto time = see(wandbTime(part, 2));
        forEachWandbItem(time ? part : "", 3, [&](const std::string& key, std::string_view value) {
            const auto words = split(key, '.');
            if (words.size() == 3 && words[0] == "gpu" && gpuIndexIn(words[1])) {
                const MetricRecord sample{*time,
                                          {},
                                          0,
                                          host_,
                                          gpuIndexIn(words[1]),
                                          {},
                                          {},
                                          writer_.where().line,
                                          writer_.where().source};
                counts_->records +=
                    addGpuSample(sample, "wandb." + std::string(words[2]), value, *sink_) ? 1 : 0;
            }
        });
    }

    void readExit(std::string_view part) {
        constexpr std::uint64_t interruptedByUser = 255;
        const std::uint64_t code = protoField(part, 1).integer;
        if (protoField(part, 3).integer != 0) {
            return; // The run is to be continued by another process.
        }
        const Status failure = code == interruptedByUser ? Status::Cancelled : Status::Failed;
        writer_.finish(code == 0 ? Status::Completed : failure, {});
        // A program that ends the run in a `finally` block reports 0 whatever happened.
        writer_.launch().endInferred = code == 0;
    }

    const ChosenMetrics* chosen_;
    RecordSink* sink_;
    RecordCounts* counts_;
    LaunchWriter writer_;
    ConsoleReader console_;
    OutputJoiner output_;
    ScannedText scanned_;
    ConsoleReader::Prepared prepared_;
    std::string host_;
    std::optional<Time> began_;
};

void readWandb(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts) {
    using enum WandbRecords::Outcome;
    const WandbSurvey survey = surveyWandb(input);
    WandbReader reader(survey, source, sink, counts);
    LaunchWriter& writer = reader.writer();
    RecordStream stream(input);
    WandbRecords records(stream);
    for (auto outcome = records.next(); outcome != Ended; outcome = records.next()) {
        if (outcome == Record) {
            forEachWandbPart(records.record(), std::bind_front(&WandbReader::read, &reader));
        } else {
            writer.skip(outcome == Damaged ? "the records here are damaged; the others were kept"
                                           : "the file is cut off here; all before it was kept");
        }
        writer.takeCitation();
        writer.moveTo(writer.where().line + 1);
        if (outcome == CutOff) {
            break;
        }
    }
    reader.finish();
    if (!writer.close(input.path())) {
        throw Error("is a W&B run that logged nothing; open the job's own output");
    }
    if (auto inference = survey.console.inference) {
        inference->where = {source, 0};
        sink.facts().inferences.push_back(*inference);
    } else if (!survey.chosen.marker.empty() && survey.chosen.step.empty()) {
        // Nobody evaluates after every step, so such rows are those of epochs.
        const CounterUnit unit =
            survey.chosen.alwaysEvaluated ? CounterUnit::Epochs : survey.chosen.counts;
        sink.facts().inferences.push_back({{source, 0}, survey.chosen.marker, "step=_step", unit});
    }
}

bool isWandb(std::string_view head) {
    return head.starts_with(wandbMagic);
}

} // namespace

const Format wandbFormat{"wandb", isWandb, nullptr, readWandb, nullptr, {.binary = true}};

} // namespace badput
