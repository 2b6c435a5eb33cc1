#pragma once

#include "core/model/observations.h"

#include <map>

namespace badput {

/// The metrics of an experiment tracker that tell of steps.
struct ChosenMetrics {
    std::string marker; ///< It is logged with each step: the loss or, without one, any other.
    std::string loss;
    std::string step; ///< A better counter than the tracker's own.
    std::string length;
    double secondsPerUnit = 1;
    std::string evaluation;       ///< It is logged after each evaluation.
    bool alwaysEvaluated = false; ///< An evaluation's result comes with each loss.
    CounterUnit counts = CounterUnit::Steps;

    /// Takes the value if `name` is the loss or the length.
    void read(std::string_view name, double value, LoggedStep& logged) const;
    /// The evaluation that this value of `evaluation` tells of.
    LoggedPause evaluationEnding(Time time, double value) const;
    /// Only the Hugging Face Trainer's closing values have this name.
    static bool closesRun(std::string_view name) { return name.ends_with("total_flos"); }
};

/// Chooses them by their names, and by how often each is logged.
class MetricNames {
public:
    void add(std::string_view name, std::int64_t count = 1);
    ChosenMetrics choose() const;

private:
    std::map<std::string, std::int64_t, std::less<>> counts_;
};

/// The style of a tracker's steps, from the first few numbers. One file is one process, so a
/// counter that goes back to its start is no restart.
StepStyle styleOfTracker(std::span<const StepNumber> numbers);

} // namespace badput
