#pragma once

#include "core/import/console/framework_reader.h"

namespace badput {

/// The report that LSF writes into a job's output file, before or after the output. It gives what
/// sacct gives for Slurm: when the job ran, where, and how it ended.
extern const FrameworkReaderKind lsfReader;

} // namespace badput
