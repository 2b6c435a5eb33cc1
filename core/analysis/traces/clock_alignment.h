#pragma once

#include "core/analysis/traces/collectives.h"

namespace badput {

/// Gives each profile the offset that puts it on the first one's clock, without moving its times.
/// Profiles of one source share a clock. Traces with no collective in common are left alone.
void findClockOffsets(std::span<Profile> profiles, std::span<const ProfileComms> comms,
                      std::span<const CommGroup> groups);

} // namespace badput
