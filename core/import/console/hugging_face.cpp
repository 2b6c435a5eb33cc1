#include "core/import/console/hugging_face.h"

#include "core/import/text/scanning.h"
#include "core/rules/field_template.h"

#include <cmath>

namespace badput {
namespace {

class HuggingFaceReader : public FrameworkReader {
public:
    explicit HuggingFaceReader(const ReaderContext& context)
        : writer_(context.writer), needed_(!context.hasStepLines) {}

    void readMarked(const ParsedLine& line) override {
        if (!needed_) {
            return;
        }
        const auto number = [&](const char* place) {
            return writtenNumber(FieldTemplate(place).find(line.text).value_or(""));
        };
        const auto epoch = number("'epoch': {}");
        if (const auto runtime = number("{'train_runtime': {}")) {
            readClosingLine(*runtime, number("'train_steps_per_second': {}"), epoch, line);
        } else if (holds(line.text, "{'eval_")) {
            evaluating_ += losses_ > 0 ? number("'eval_runtime': {}").value_or(0) : 0;
        } else if (epoch) {
            readLoss(*epoch, line);
        } else if (const auto steps = number("optimization steps = {}")) {
            steps_ = *steps;
            writer_->beginTraining(0, line.time);
        } else if (holds(line.text, "Training completed")) {
            addLastStep();
        } else {
            epochs_ = number("Num Epochs = {}").value_or(epochs_);
        }
    }

    void serialize(ReaderState& state) override {
        state(epochs_, steps_, lastEpoch_, losses_, lossesHaveTimes_, firstEpochs_, evaluating_);
    }

private:
    void readLoss(double epoch, const ParsedLine& line) {
        if (firstEpochs_.size() < 2 && (firstEpochs_.empty() || epoch > firstEpochs_.back())) {
            firstEpochs_.push_back(epoch);
        }
        lastEpoch_ = epoch;
        ++losses_;
        lossesHaveTimes_ = line.time.has_value();
        // With a limit on the steps, the Trainer rounds the number of epochs up.
        const double perEpoch = epochs_ > 0 ? steps_ / epochs_ : 0;
        const auto step = asStep(std::round(epoch * perEpoch));
        if (step > 0 && perEpoch == std::floor(perEpoch) && static_cast<double>(*step) < steps_) {
            writer_->add(LoggedStep{*step, line.time});
        }
    }

    /// LLaMA-Factory's own log has timestamps, and no closing line. This message begins with a
    /// line break, so its timestamp is on an earlier line.
    void addLastStep() {
        if (const auto last = asStep(steps_);
            last > 0 && lossesHaveTimes_ && lastEpoch_ + 1 > epochs_) {
            writer_->add(LoggedStep{*last, writer_->now()});
            writer_->finish(Status::Completed, {});
        }
    }

    /// The rounded pace gives the steps only roughly. If the last step printed a loss, they are a
    /// whole multiple of the lines of losses.
    double refinedByLosses(double steps, double runtime, std::optional<double> epoch) const {
        constexpr double roundingOfRate = 0.0005;
        const double multiple = losses_ > 0 ? losses_ * std::round(steps / losses_) : 0;
        const bool fits = multiple > 0 && epoch == lastEpoch_ &&
                          std::abs(multiple - steps) <= roundingOfRate * runtime;
        return fits ? multiple : steps;
    }

    /// The pace in this line is of all planned steps, although a resumed run did only the last.
    void readClosingLine(double runtime, std::optional<double> rate, std::optional<double> epoch,
                         const ParsedLine& line) {
        constexpr double slowestPreciseRate = 0.025; // It is printed with three decimals.
        const double byRate = rate >= slowestPreciseRate ? runtime * *rate : 0;
        const double steps = steps_ > 0 ? steps_ : refinedByLosses(byRate, runtime, epoch);
        const double first = firstEpochs_.size() == 2 ? 2 * firstEpochs_[0] - firstEpochs_[1] : 0;
        const bool resumed = epoch > 0.0 && first > 0.05 * *epoch && first < *epoch;
        const bool stoppedEarly = epoch && epochs_ > 0 && *epoch + 1 <= epochs_;
        const auto before = asStep(resumed ? std::round(steps * first / *epoch) : 0);
        const auto last = asStep(std::round(stoppedEarly ? steps * *epoch / epochs_ : steps));
        if (before && last > before) {
            writer_->beginTraining(before, {});
            runtime -= evaluating_ < runtime ? evaluating_ : 0;
            writer_->add(LoggedStep{*last, line.time,
                                    asDuration(runtime / static_cast<double>(*last - *before))});
            writer_->finish(Status::Completed, line.time);
        }
        firstEpochs_.clear();
        epochs_ = steps_ = losses_ = evaluating_ = 0;
    }

    LaunchWriter* writer_;
    bool needed_;
    double epochs_ = 0; ///< As planned, like `steps_`.
    double steps_ = 0;
    double lastEpoch_ = 0;
    double losses_ = 0;     ///< The lines that had one.
    double evaluating_ = 0; ///< In seconds, which the runtime on the closing line includes.
    bool lossesHaveTimes_ = false;
    std::vector<double> firstEpochs_; ///< Of the first two lines of losses.
};

} // namespace

const FrameworkReaderKind huggingFaceReader{
    "hugging-face",
    R"(\{'(?:loss|train_runtime|eval_loss)': |Num Epochs = |Total optimization steps = |Training completed\. Do)",
    makeReader<HuggingFaceReader>};

} // namespace badput
