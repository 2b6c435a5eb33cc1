#pragma once

#include "app/options.h"
#include "core/run/run.h"

namespace badput::app {

struct OpenedInput {
    std::shared_ptr<const Run> run;
    Report report;
};

/// Opens the run, reports on the window that was asked for, and lists its problems on stderr.
OpenedInput openInput(const InputOptions& input);

} // namespace badput::app
