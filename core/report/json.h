#pragma once

#include "core/analysis/goodput/report.h"

namespace badput {

/// The keys are public: docs/commands.md.
std::string reportAsJson(const Report& report);

} // namespace badput
