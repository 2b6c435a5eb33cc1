#pragma once

#include "core/analysis/goodput/report.h"

namespace badput {

/// The questions that a post-mortem must answer, each in a few sentences.

/// How the run ended and how far it got. Like the next, it is of the whole run.
std::string whatHappened(const Report& report);

/// The costliest failure before the one that the verdict is about, of those with another cause that
/// is known; or null.
const IncidentReport* earlierFailureOf(const Report& report);

/// A slowdown that is large enough to be told beside a failure; or empty.
std::string describeLargeSlowdown(const Report& report);

/// Which step a restart would begin from, and what that loses; empty if the run completed.
std::string whatIsSaved(const Report& report);

std::string whatItCost(const Report& report);

/// The largest losses, named as in the waterfall, and their main causes; or empty.
std::string whereTimeWent(const Report& report);

/// Whether a restart with no change would work; empty if the run needs none.
std::string whatARestartDoes(const Report& report);

/// What Badput proposes, the most urgent first.
std::vector<ActionItem> proposedActions(const Report& report);

/// For Slurm.
std::string excludeOption(const std::vector<std::string>& hosts);

} // namespace badput
