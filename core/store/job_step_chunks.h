#pragma once

#include "core/io/sqlite.h"
#include "core/model/derived.h"

/// Job steps come by the million, so they too are kept in chunks. The table `job_steps` repeats
/// them for other programs.
namespace badput {

void writeJobSteps(const Database& database, std::span<const JobStep> steps);
std::vector<JobStep> readJobSteps(const Database& database);

} // namespace badput
