#pragma once

#include "core/analysis/history/history.h"

/// What telemetry showed, as bytes that a case file can keep.
namespace badput {

/// All that a finding's diagnosis depends on, besides the facts.
std::string keyOfDiagnosis(const Finding& undiagnosed);

std::string packDiagnosis(const Finding& finding);
void unpackDiagnosis(std::string_view bytes, Finding& finding);

std::string packUtilisation(const Utilisation& utilisation);
Utilisation unpackUtilisation(std::string_view bytes);

} // namespace badput
