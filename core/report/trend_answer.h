#pragma once

#include "core/analysis/goodput/report.h"
#include "core/report/answer.h"

namespace badput {

/// Goodput for each period or, with `over`, in a rolling window. A period that is not given suits
/// the run's length.
Answer answerTrend(const Report& report, std::optional<Duration> every,
                   std::optional<Duration> over);

/// Google's three goodputs and Meta's ETTR.
TextTable otherMeasuresTable(const Goodput& goodput);
JsonValue otherMeasuresJson(const Goodput& goodput);

} // namespace badput
