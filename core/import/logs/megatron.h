#pragma once

#include "core/import/logs/dialect.h"
#include "core/import/logs/megatron_timers.h"

namespace badput {

/// Megatron-LM from 2021 on, and Megatron-DeepSpeed.
class MegatronDialect : public Dialect {
public:
    static constexpr std::string_view markers =
        R"(iteration +\d+/|elapsed time per iter|)"
        R"(using world size:|-- arguments --|\] datetime: |[Ss]av(?:ing|ed) checkpoint |)"
        R"(async checkpoint save|load(?:ing|ed) (?:\w+ )?checkpoint from|Checkpoint Save GB|)"
        R"(Total number of parameters in b|)"
        R"(number of microbatches to constant|validation loss at|using torch\.\w+ for param)";

    explicit MegatronDialect(LaunchWriter& writer);

    bool readCommon(const HeardLine& line) override;
    void readMarked(const HeardLine& line) override;
    void finish() { timers_.endTable(); }

    void carry(ReaderState& state) override;

private:
    bool readStepOrPiece(const HeardLine& line);
    bool readStep(std::string_view text, std::optional<Time> time);
    bool readArgument(std::string_view text);
    void useArgument(std::string_view key, std::string_view value);
    void endArguments();
    void readLayout(std::string_view text);
    void readMark(std::string_view text);
    void readSave(const HeardLine& line);
    void readLoad(const HeardLine& line);
    void useTimer(std::string_view name, Duration length);

    /// What holds for one launch.
    struct State {
        std::map<std::string, std::string, std::less<>> arguments;
        bool inArguments = false;
        std::optional<double> sequenceLength;
        std::optional<StepNumber> loaded;
        std::optional<StepNumber> lastStep;
        bool evaluated = false; ///< Since the last step, with no timer to say for how long.
        bool loadTimed = false;
    };

    State state_;
    MegatronTimers timers_;
    std::map<std::int32_t, std::string> pieces_; ///< Of step lines that srun cut, by task.
};

} // namespace badput
