#pragma once

#include "core/model/parallel.h"

namespace badput {

/// Calls `work(first, end)` for slices that tile `count` items, on all cores if they are many.
template <class Work>
void inSlices(std::size_t count, const Work& work) {
    constexpr std::size_t worthAThread = 50'000;
    const auto slices = std::min<std::size_t>(coreCount(), count / worthAThread);
    if (slices < 2) {
        work(std::size_t{0}, count);
        return;
    }
    std::atomic<std::size_t> next = 0;
    runOnThreads(static_cast<unsigned>(slices), [&](const std::atomic<bool>& /*failed*/) {
        const std::size_t slice = next++;
        work(count * slice / slices, count * (slice + 1) / slices);
    });
}

/// `valueOf` each item, likewise.
template <class Items, class ValueOf>
std::vector<double> seriesFrom(const Items& items, const ValueOf& valueOf) {
    std::vector<double> values(items.size());
    inSlices(items.size(), [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            values[i] = valueOf(items[i]);
        }
    });
    return values;
}

} // namespace badput
