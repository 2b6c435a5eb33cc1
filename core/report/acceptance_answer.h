#pragma once

#include "core/analysis/decisions/acceptance.h"
#include "core/report/answer.h"

namespace badput {

Answer answerAcceptance(const Report& report, const Criteria& criteria, const RankEvidence& ranks);
/// Of such an answer. A criterion without enough data is an error, since the check does not pass.
std::string asJunit(const Answer& acceptance);

} // namespace badput
