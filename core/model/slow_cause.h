#pragma once

#include "core/model/names.h"

#include <cstdint>

namespace badput {

/// Why a kept step took longer than it need have.
enum class SlowCause : std::uint8_t {
    Warmup,
    Straggler,
    DataStall,
    Network,
    Pause,
    AsyncSave,
    StageImbalance,
    LoadImbalance,
    Unexplained,
};
template <>
struct Names<SlowCause> {
    static constexpr std::array values{"warmup",          "straggler",      "data_stall",
                                       "network",         "pause",          "async_save",
                                       "stage_imbalance", "load_imbalance", "unexplained_slowdown"};
};

} // namespace badput
