#pragma once

#include "core/analysis/history/history.h"

namespace badput {

/// Looks at each incident beside the rest of the run: whether its fault lasted, and which warnings
/// and losses came before it.
void reviewIncidents(History& history);

} // namespace badput
