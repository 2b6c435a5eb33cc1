#include "core/analysis/configuration/capacity.h"

#include "core/analysis/configuration/gpu_peaks.h"
#include "core/model/text.h"

#include <fmt/format.h>

namespace badput {
Capacity::Capacity(Settings given) : settings(std::move(given)) {
    const auto degree = [&](std::string_view key) { return settings.number(key).value_or(1); };
    ranksPerReplica_ = degree("tp") * degree("pp") * degree("cp");
    replicas_ = settings.number("dp");
    // Expert parallelism is counted inside dp by some frameworks and beside it by others.
    if (replicas_ && settings.number("tp") && settings.number("pp") && degree("ep") == 1) {
        settings.values.try_emplace("gpus",
                                    Setting{*replicas_ * ranksPerReplica_, Origin::Derived, {}});
    }
    gpus = settings.number("gpus");
    price = settings.number("price_per_gpu_hour");
    findPeak();
    findFlops();
    preferLoggedFlops();
}

void Capacity::findPeak() {
    const GpuPeaks* gpu = findGpu(settings.text("gpu"));
    if (gpu != nullptr && !settings.number("peak_tflops")) {
        const std::string usual = gpu->tflops.contains("bf16") ? "bf16" : "fp16";
        settings.values.try_emplace("precision", Setting{usual, Origin::Assumed, {}});
        const auto peak = gpu->tflops.find(normalisePrecision(settings.text("precision")));
        if (peak != gpu->tflops.end()) {
            settings.values["peak_tflops"] = {peak->second, Origin::GpuTable, {}};
        }
    }
    if (const auto tflops = settings.number("peak_tflops")) {
        peakFlops = *tflops * 1e12;
    }
}

void Capacity::findFlops() {
    const auto batch = settings.number("global_batch");
    const auto sequence = settings.number("seq_len");
    if (batch && sequence) {
        tokensPerStep_ = *batch * *sequence;
    }
    flopsPerStep_ = settings.number("flops_per_step");
    if (flopsPerStep_) {
        formula = "flops_per_step";
        return;
    }
    const bool sparse = settings.number("experts") > 1 || settings.number("active_params");
    const std::string_view paramsKey = sparse ? "active_params" : "params";
    const auto params = settings.number(paramsKey);
    if (!params) {
        return;
    }
    double perToken = 6 * *params;
    formula = fmt::format("6 x {}", paramsKey);
    const auto layers = settings.number("layers");
    const auto hidden = settings.number("hidden");
    if (layers && hidden && sequence && settings.text("attention") != "none") {
        settings.values.try_emplace("attention", Setting{"full", Origin::Assumed, {}});
        const double factor = settings.text("attention") == "causal" ? 6 : 12;
        perToken += factor * *layers * *hidden * *sequence;
        formula = fmt::format("({} + {} x layers x hidden x seq_len)", formula, factor);
    } else {
        omitsAttention = settings.text("attention") != "none";
    }
    flopsPerToken_ = perToken;
    formula += tokensPerStep_ ? " x global_batch x seq_len" : " x tokens";
    if (tokensPerStep_) {
        flopsPerStep_ = perToken * *tokensPerStep_;
        settings.values["flops_per_step"] = {*flopsPerStep_, Origin::Derived, {}};
    }
}

/// The log's own count gives way to a model that the user described. Otherwise the lower of the two
/// counts is used, because each can be too high: the formula counts attention in full, and some
/// frameworks count recomputation, which MFU leaves out.
void Capacity::preferLoggedFlops() {
    const auto logged = settings.number(loggedWorkKey);
    if (!logged || !gpus) {
        return;
    }
    const double flops = *logged * 1e12 * *gpus;
    formulaOverLog = flopsPerStep_ ? std::optional(*flopsPerStep_ / flops) : std::nullopt;
    const bool described = std::ranges::any_of(
        std::array{"flops_per_step", "params", "active_params", "attention"}, [&](const char* key) {
            const Setting* setting = settings.find(key);
            return setting != nullptr && setting->origin >= Origin::RunRecord;
        });
    if (described || formulaOverLog.value_or(1) < 1) {
        return;
    }
    flopsFromLog = true;
    omitsAttention = false;
    flopsPerStep_ = flops;
    formula = fmt::format("{} x gpus", loggedWorkKey);
    settings.values["flops_per_step"] = {flops, Origin::Derived, {}};
    settings.values.erase("attention");
}

std::optional<double> Capacity::tokensOf(const JobStep& step) const {
    if (step.jobTokens) {
        return static_cast<double>(*step.jobTokens);
    }
    if (tokensPerStep_ || !step.rankTokens) {
        return tokensPerStep_;
    }
    // The ranks of one replica see the same tokens. A lone reporter speaks for the job.
    const double replicas = replicas_.value_or(std::max(1.0, step.ranks / ranksPerReplica_));
    return static_cast<double>(*step.rankTokens) * (step.ranks == 1 ? 1 : replicas);
}

std::optional<double> Capacity::flopsOf(const JobStep& step) const {
    if (flopsPerStep_ || !flopsPerToken_) {
        return flopsPerStep_;
    }
    const auto tokens = tokensOf(step);
    return tokens ? std::optional(*tokens * *flopsPerToken_) : std::nullopt;
}

bool Capacity::knowsFlops(bool stepsHaveTokens) const {
    return flopsPerStep_ || (flopsPerToken_ && stepsHaveTokens);
}

MissingForMfu Capacity::missingForMfu(bool stepsHaveTokens) const {
    MissingForMfu missing{{}, settings.text("gpu"), settings.text("precision")};
    if (!gpus) {
        missing.inputs.push_back(MfuInput::Gpus);
    }
    if (!peakFlops) {
        missing.inputs.push_back(MfuInput::Peak);
    }
    if (!knowsFlops(stepsHaveTokens) && settings.find(loggedWorkKey) == nullptr) {
        const MfuInput ofModel =
            settings.number("experts") > 1 ? MfuInput::ActiveParams : MfuInput::Flops;
        missing.inputs.push_back(flopsPerToken_ ? MfuInput::Tokens : ofModel);
    }
    return missing;
}

} // namespace badput
