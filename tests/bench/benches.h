#pragma once

#include "core/io/files.h"

#include <benchmark/benchmark.h>

namespace badput::bench {

void registerImportBenches(const Path& events);
void registerDetectionBenches();

} // namespace badput::bench
