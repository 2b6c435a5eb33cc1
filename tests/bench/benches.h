#pragma once

#include "core/io/files.h"

#include <benchmark/benchmark.h>

namespace badput::bench {

void registerImportBenches(const Path& events);
void registerDetectionBenches();
/// Imports `events` in a process of its own, whose peak memory is then the largest of any so far.
void timeReport(benchmark::State& state, const Path& events, bool cached);
void countBytes(benchmark::State& state, const Path& events);
void registerTraceBenches();
void registerLogBenches();

} // namespace badput::bench
