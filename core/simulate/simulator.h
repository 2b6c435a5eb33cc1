#pragma once

#include "core/io/files.h"
#include "core/model/progress.h"
#include "core/simulate/truth.h"

#include <functional>

namespace badput {

/// Plays a scenario, and hands its events to `sink` in pieces of whole lines.
Truth simulate(const Scenario& scenario, const std::function<void(std::string_view)>& sink,
               Progress& progress);

/// The same, into a file or "-".
Truth simulateTo(const Scenario& scenario, const Path& target, Progress& progress);

/// The folder with the demo's events, which are written into the cache the first time.
Path prepareDemo(Progress& progress);

} // namespace badput
