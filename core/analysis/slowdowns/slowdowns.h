#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Finds every slowdown, and charges each kept step's lost time to its findings.
/// docs/slowdowns.md has the method.
void findSlowdowns(History& history, const Derived& derived);

/// What to do about a finding, from resources/advice.json, by its reason or else its cause.
std::string adviceFor(const Finding& finding);

} // namespace badput
