#pragma once

#include "core/analysis/goodput/report.h"

namespace badput {

/// One of the figures that the window and the slide lead with. None is ever unknown.
struct HeadlineFigure {
    std::string name;
    std::string value;
    std::string note{}; ///< Such as the range that the value could have.
    Layer layer = Layer::None;
    std::string sign{}; ///< That joins it to the figure before, in an equation.
};

std::vector<HeadlineFigure> headlineFigures(const Report& report);

/// In one line: the goodput or, for a trace alone, its step.
std::string describeHeadline(const Report& report);

/// The time that no log covers, and the range that the leading figure could have; or empty.
std::string describeUncovered(const Report& report);

/// That the steps which count as kept may be lost, where saves are not visible; or empty.
std::string describeUnsaved(const Report& report);

/// The time that the job was without GPUs, and so cost nothing; or empty.
std::string describeDelay(const Report& report);
/// The start of a sentence about time in which the state of the job is unknown.
std::string describeUnknownTime(const Report& report, Duration time);

} // namespace badput
