#pragma once

#include "core/io/files.h"
#include "core/model/progress.h"

#include <optional>
#include <vector>

namespace badput {

/// Runs a program from the PATH, with no shell, and sends what it prints to `log`.
/// Returns its exit code, or nothing if there is no such program. Cancelling kills it.
std::optional<int> runProgram(std::vector<std::string> arguments, const Path& log,
                              Progress& progress);

} // namespace badput
