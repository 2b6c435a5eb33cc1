#pragma once

#include "core/analysis/goodput/report.h"
#include "core/report/answer.h"

namespace badput {

/// Sets each of the others beside the first. It does not pass if one's result is more than
/// `mostRegression` below the first's. Throws `Error`.
Answer answerComparison(std::span<const Report* const> reports,
                        std::optional<Share> mostRegression);

} // namespace badput
