#pragma once

#include "app/options.h"

namespace badput::app {

/// Nothing if help or the version was asked for, and has been printed. Throws `UsageError`.
std::optional<Command> parseCommandLine(std::vector<std::string> arguments);

} // namespace badput::app
