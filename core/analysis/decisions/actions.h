#pragma once

#include "core/analysis/goodput/report.h"

namespace badput {

struct Action {
    std::string what;
    Amount gain;
    std::string basis;
};

/// Each is priced alone, so their gains do not add up. The largest comes first.
std::vector<Action> rankActions(const Report& report);

} // namespace badput
