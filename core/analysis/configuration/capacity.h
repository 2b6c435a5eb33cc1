#pragma once

#include "core/model/derived.h"

namespace badput {

enum class MfuInput : std::uint8_t {
    Gpus,
    GpusFromStart,
    Peak,
    Tokens,
    ActiveParams,
    Flops,
    Steps
};

/// What the user must still give before MFU is known.
struct MissingForMfu {
    std::vector<MfuInput> inputs;
    std::string gpu; ///< As given, like the precision; either may be why the peak is missing.
    std::string precision;

    bool empty() const { return inputs.empty(); }
};

/// What one set of settings implies: the hardware's peak and the model's work.
struct Capacity {
    /// Adds the values that it works out to `given`.
    explicit Capacity(Settings given);

    Settings settings;
    std::optional<double> gpus;
    std::optional<double> peakFlops; ///< Of one GPU, a second.
    std::optional<double> price;     ///< Of one GPU, an hour.
    std::string formula;             ///< How a step's FLOPs are counted, or empty.

    bool omitsAttention = false; ///< The formula does, since the shape of the model is unknown.
    bool flopsFromLog = false;   ///< They are the framework's own count, and not a formula's.
    std::optional<double> formulaOverLog; ///< The ratio of the two counts, where both are known.

    std::optional<double> plannedTokens() const { return tokensPerStep_; }
    bool hasFixedFlops() const { return flopsPerStep_.has_value(); }
    std::optional<double> tokensOf(const JobStep& step) const;
    std::optional<double> flopsOf(const JobStep& step) const;
    bool knowsFlops(bool stepsHaveTokens) const;
    MissingForMfu missingForMfu(bool stepsHaveTokens) const;

private:
    void findPeak();
    void findFlops();
    void preferLoggedFlops();

    std::optional<double> flopsPerStep_;
    std::optional<double> flopsPerToken_;
    std::optional<double> tokensPerStep_;
    std::optional<double> replicas_;
    double ranksPerReplica_ = 1;
};

} // namespace badput
