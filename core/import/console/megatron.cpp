#include "core/import/console/megatron.h"

#include "core/import/console/megatron_timers.h"
#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/model/text.h"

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

class MegatronReader : public FrameworkReader {
public:
    explicit MegatronReader(const ReaderContext& context)
        : writer_(context.writer), readStep_(context.readStep), timers_(*context.writer) {}

    bool readEarly(const ParsedLine& line) override {
        return (inArguments_ && readArgument(line.text)) || timers_.read(line) ||
               (line.speaker.task && readPiece(line));
    }

    void readMarked(const ParsedLine& line) override {
        if (holds(line.text, "using world size:")) {
            given_.clear();
            sequenceLength_.reset();
        } else if (holds(line.text, "-- arguments --")) {
            inArguments_ = true;
        } else if (const auto type = textAfter(line.text, "using torch.")) {
            given_.try_emplace("precision", type->substr(0, type->find(' ')));
        } else if (const auto latency = asDuration(numberAfter(line.text, "Latency(second):"))) {
            writer_->setPauseLength(PauseKind::Save, *latency);
        }
    }

    bool beforeStep(LoggedStep& step, std::string_view text) override {
        const std::string_view values = textAfter(text, elapsedKey).value_or("");
        if (!step.each || !holds(values, "|")) {
            writer_->skip("the step's line is cut off; the others were kept");
            return false;
        }
        if (!step.more.loss && numberAfter(values, "nan iterations:") > 0) {
            step.more.loss = lossNotFinite;
        }
        const auto actual = numberAfter(values, "actual seqlen:");
        step.more.tokens = asTokens(numberAfter(values, "global batch size:").value_or(0) *
                                    actual.value_or(sequenceLength_.value_or(0)));
        return true;
    }

    void afterStep(const LoggedStep& step) override { timers_.beginStep(step.number, *step.each); }
    void finish() override { timers_.endTable(); }
    void serialize(ReaderState& state) override {
        state(given_, inArguments_, sequenceLength_, timers_, pieces_);
    }

private:
    /// srun may cut a line anywhere, and label each piece. Returns whether it took the line.
    bool readPiece(const ParsedLine& line) {
        const auto piece = pieces_.empty() ? pieces_.end() : pieces_.find(*line.speaker.task);
        const bool whole = line.isStep && trimmed(line.text).ends_with('|');
        const bool begins =
            line.isStep || (line.text.size() < longestFirstPiece &&
                            (line.text.starts_with(" [2") || line.text.starts_with(" iter")));
        if (piece == pieces_.end() && (whole || !begins)) {
            return false;
        }
        std::string joined;
        if (piece != pieces_.end()) {
            joined = std::move(piece->second);
            pieces_.erase(piece);
            if (line.time || (begins && iterationIn(joined) && iterationIn(line.text))) {
                readStep_(std::exchange(joined, {}), {}); // It was all there was.
            }
        }
        const std::string_view text = joined.empty() ? line.text : joined.append(line.text);
        if (holds(text, elapsedKey) && trimmed(text).ends_with('|')) {
            return readStep_(text, line.time);
        }
        if ((iterationIn(text) || (begins && text.size() < longestStamp)) &&
            text.size() < longestStepLine) {
            pieces_[*line.speaker.task] = text;
        }
        return line.isStep;
    }

    bool readArgument(std::string_view text) {
        static const RE2 row(R"(  (\w+) (?:\.* )?(.*))", RE2::Latin1);
        std::string key;
        std::string value;
        if (holds(text, "end of arguments") || holds(text, "] datetime: ")) {
            endArguments();
        } else if (matches(text, row, &key, &value) && !text.starts_with("  File \"")) {
            // Another rank's traceback may be written into the middle of the table.
            const std::string_view rest = trimmed(value);
            const std::size_t end = std::min(rest.find("  "), rest.find("Traceback (most"));
            useArgument(key, rest.substr(0, end));
            return end == std::string_view::npos;
        }
        return false;
    }

    void useArgument(std::string_view key, std::string_view value) {
        static const std::map<std::string_view, std::string_view> settings{
            {"num_layers", "layers"},
            {"hidden_size", "hidden"},
            {"seq_length", "seq_len"},
            {"world_size", "gpus"},
            {"expert_model_parallel_size", "ep"},
            {"virtual_pipeline_model_parallel_size", "virtual_stages"}};
        writer_->addArgument(key, value);
        if (const auto setting = settings.find(key); setting != settings.end()) {
            writer_->set(setting->second, value);
        } else if (key == "num_experts") {
            writer_->set("experts", leadingNumber(value.substr(value.starts_with('[') ? 1 : 0)));
        } else if ((key == "fp8" || key == "fp4") && value != "None" && value != "False") {
            given_["precision"] = key;
        } else if ((key == "save" || key == "load" || key == "global_batch_size" ||
                    key == "rampup_batch_size") &&
                   value != "None") {
            given_[std::string(key)] = value;
        }
        sequenceLength_ = key == "seq_length" ? leadingNumber(value) : sequenceLength_;
    }

    void endArguments() {
        inArguments_ = false;
        writer_->launch().experiment = given_["save"].empty() ? given_["load"] : given_["save"];
        if (!given_["precision"].empty()) {
            writer_->set("precision", given_["precision"]);
        }
        // During a ramp, each step's own line has its batch.
        if (given_["rampup_batch_size"].empty()) {
            writer_->set("global_batch", given_["global_batch_size"]);
        }
    }

    static constexpr std::size_t longestStamp = 56;
    /// A piece that is longer than this has enough of the line to be known for a step.
    static constexpr std::size_t longestFirstPiece = 200;
    static constexpr std::size_t longestStepLine = 2000;

    LaunchWriter* writer_;
    ReadStep readStep_;
    std::map<std::string, std::string, std::less<>>
        given_; ///< The arguments that settings come from.
    bool inArguments_ = false;
    std::optional<double> sequenceLength_;
    MegatronTimers timers_;
    std::map<std::int32_t, std::string> pieces_; ///< Of step lines that srun cut, by task.
};

} // namespace

const FrameworkReaderKind megatronReader{
    "megatron",
    R"(using world size:|-- arguments --|Checkpoint Save GB|using torch\.\w+ for param)",
    makeReader<MegatronReader>};

} // namespace badput
