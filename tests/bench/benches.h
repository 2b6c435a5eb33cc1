#pragma once

#include "core/io/files.h"

namespace badput::bench {

void registerDetectionBenches();
void registerTraceBenches();
void registerLogBenches();

// The parts of targets.py that need C++. Each baseline runs on one thread, and keeps nothing.

/// Reads every number of every line with simdjson.
void passOverLines(const Path& events);

/// Reads every member and argument of every event with simdjson.
void passOverTrace(const Path& trace);

/// Reads every column of every row.
void scanTables(const Path& file);

/// A simulated step is about 2,900 spans in 0.9 MB.
void writeTrace(const Path& file, int rank, int steps);

/// A Megatron job's output, of about 8 kB a step.
void writeConsoleLog(const Path& file, std::int64_t steps);

/// Prints the seconds to the first full picture, then the 95th percentiles, in milliseconds, of a
/// frame and of a new range's waterfall.
void timeWindow(const Path& run);

} // namespace badput::bench
