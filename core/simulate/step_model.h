#pragma once

#include "core/simulate/random.h"
#include "core/simulate/scenario.h"

namespace badput {

/// One synchronous step: it lasts as long as its slowest rank works, plus the transfer. In seconds.
struct SimulatedStep {
    std::vector<double> compute;
    std::vector<double> data;
    double duration = 0;
    std::vector<double> costs; ///< What each planned slowdown added.
    double warmupCost = 0;
    double asyncSaveCost = 0;
};

/// How strong a slowdown is at a step, from 0 to 1.
double strengthAt(const PlannedSlowdown& slowdown, StepNumber step);

/// `sinceStart` counts the steps that this attempt has already run.
void simulateStep(const Scenario& scenario, StepNumber step, StepNumber sinceStart, bool saving,
                  Random& random, SimulatedStep& result);

} // namespace badput
