#pragma once

#include <algorithm>
#include <future>

namespace badput {

/// A stable sort for what is out of order only locally, as a trace's spans are. Only the parts of
/// two halves that overlap are merged, and the largest halves are sorted side by side.
template <class Iterator, class Less>
// NOLINTNEXTLINE(misc-no-recursion)
void sortRuns(const Iterator& first, const Iterator& last, const Less& less) {
    constexpr std::ptrdiff_t smallest = 256;
    constexpr std::ptrdiff_t worthAThread = 400'000;
    if (last - first <= smallest) {
        if (!std::is_sorted(first, last, less)) {
            std::stable_sort(first, last, less);
        }
        return;
    }
    const Iterator middle = first + (last - first) / 2;
    std::future<void> early;
    if (last - first > worthAThread) {
        early = std::async(std::launch::async, sortRuns<Iterator, Less>, first, middle,
                           std::cref(less));
    } else {
        sortRuns(first, middle, less);
    }
    sortRuns(middle, last, less);
    if (early.valid()) {
        early.get();
    }
    std::inplace_merge(std::upper_bound(first, middle, *middle, less), middle,
                       std::lower_bound(middle, last, *(middle - 1), less), less);
}

} // namespace badput
