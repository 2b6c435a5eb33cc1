#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace badput {

/// Reserves room in huge pages, where the system has them. Faulting in small pages one by one
/// otherwise costs more than filling them.
template <class T>
void reserveLarge(std::vector<T>& values, std::size_t count) {
    values.reserve(count);
#ifdef MADV_HUGEPAGE
    constexpr std::size_t hugePage = std::size_t{1} << 21U;
    void* start = values.data();
    if (std::size_t bytes = values.capacity() * sizeof(T);
        std::align(hugePage, hugePage, start, bytes) != nullptr) {
        madvise(start, bytes / hugePage * hugePage, MADV_HUGEPAGE);
    }
#endif
}

} // namespace badput
