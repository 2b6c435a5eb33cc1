#pragma once

#include "core/analysis/history/history.h"
#include "core/store/case_file.h"

namespace badput {

/// Compares each finding's suspects with their peers in the telemetry and by their labels, to say
/// why they were slow; and takes the run's utilisation.
/// Returns what it worked out that the file does not keep yet, by key.
std::map<std::string, std::string> diagnoseSlowdowns(History& history, const CaseFile& file,
                                                     std::span<const Source> sources);

} // namespace badput
