#include "core/import/metrics/metric_names.h"

#include "core/import/inference/step_style.h"
#include "core/import/text/scanning.h"
#include "core/rules/field_names.h"

namespace badput {

void ChosenMetrics::read(std::string_view name, double value, LoggedStep& logged) const {
    if (name == loss) {
        logged.more.loss = asLoss(value);
    } else if (name == length) {
        logged.each = asDuration(value, secondsPerUnit);
    }
}

LoggedPause ChosenMetrics::evaluationEnding(Time time, double value) const {
    const auto seconds = evaluation.ends_with("runtime") ? asDuration(value) : std::nullopt;
    return {PauseKind::Eval, seconds ? PauseStage::Ends : PauseStage::Mentioned, time, seconds};
}

void MetricNames::add(std::string_view name, std::int64_t count) {
    constexpr std::size_t mostNames = 20'000;
    if (const auto known = counts_.find(name); known != counts_.end()) {
        known->second += count;
    } else if (counts_.size() < mostNames && !name.empty()) {
        counts_.emplace(name, count);
    }
}

ChosenMetrics MetricNames::choose() const {
    const auto best = [&](auto fitOf) {
        std::int64_t most = 0;
        for (const auto& [name, count] : counts_) {
            most = fitOf(normalName(name)) > 0 ? std::max(most, count) : most;
        }
        // A good name does not make up for being logged only once an epoch.
        std::pair<std::string, std::pair<int, std::int64_t>> found;
        for (const auto& [name, count] : counts_) {
            const std::pair score(fitOf(normalName(name)), count);
            if (score.first > 0 && 2 * count > most && score > found.second) {
                found = {name, score};
            }
        }
        return found.first;
    };
    const auto named = [&](NameKind kind) {
        return best([kind](const std::string& name) { return fitOfName(kind, name); });
    };
    ChosenMetrics chosen;
    chosen.loss = named(NameKind::Loss);
    chosen.length = named(NameKind::StepLength);
    chosen.secondsPerUnit = unitInName(normalName(chosen.length)).value_or(1);
    chosen.step = best([](const std::string& name) { return fitOfName(NameKind::Step, name) - 1; });
    chosen.marker = chosen.loss.empty() ? chosen.length : chosen.loss;
    if (chosen.marker.empty()) {
        chosen.marker = best([](const std::string& name) {
            const bool other = fitOfName(NameKind::Evaluation, name) > 0 || holds(name, "_vs_") ||
                               name.starts_with("system_") || name == "hp_metric";
            return other ? 0 : 1;
        });
    }
    // One that is logged with each step says nothing of pauses.
    const auto timesLogged = [this](const std::string& name) {
        return counts_.contains(name) ? counts_.at(name) : 0;
    };
    chosen.evaluation = best([](const std::string& name) {
        const int fit = name.ends_with("runtime") ? 2 : 1;
        return fitOfName(NameKind::Evaluation, name) > 0 && !holds(name, "_vs_") ? fit : 0;
    });
    chosen.alwaysEvaluated =
        !chosen.loss.empty() && timesLogged(chosen.evaluation) == timesLogged(chosen.loss);
    if (!chosen.evaluation.ends_with("runtime") &&
        2 * timesLogged(chosen.evaluation) > timesLogged(chosen.marker)) {
        chosen.evaluation.clear();
    }
    chosen.counts =
        normalName(chosen.marker).starts_with("epoch_") ? CounterUnit::Epochs : CounterUnit::Steps;
    return chosen;
}

StepStyle styleOfTracker(std::span<const StepNumber> numbers) {
    StepStyle style;
    style.scope = CounterScope::Stage;
    learnStride(style, numbers);
    return style;
}

} // namespace badput
