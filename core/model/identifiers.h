#pragma once

#include "core/model/names.h"

#include <cstdint>

namespace badput {

using Rank = std::int32_t;
using StepNumber = std::int64_t;

enum class Status : std::uint8_t { Unknown, Completed, Cancelled, Timeout, Preempted, Failed };
template <>
struct Names<Status> {
    static constexpr std::array values{"unknown", "completed", "cancelled",
                                       "timeout", "preempted", "failed"};
};

} // namespace badput
