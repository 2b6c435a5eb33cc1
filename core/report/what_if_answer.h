#pragma once

#include "core/analysis/decisions/changes.h"
#include "core/analysis/goodput/report.h"
#include "core/report/answer.h"

namespace badput {

/// The replay, the time to finish, and the best checkpoint interval. Throws `Error`.
Answer answerWhatIf(const Report& report, const Changes& changes);

} // namespace badput
