#pragma once

#include <sys/mman.h>

#include <memory>
#include <vector>

namespace badput {

/// Reserves room for a vector that may take many megabytes. Filling fresh memory in small pages
/// would be a fifth of the time that it takes to open a long run, so it asks for huge ones.
template <class T>
void reserveLarge(std::vector<T>& items, std::size_t count) {
    items.reserve(count);
#ifdef MADV_HUGEPAGE
    constexpr std::size_t hugePage = std::size_t{2} << 20U;
    void* first = static_cast<void*>(items.data());
    std::size_t bytes = items.capacity() * sizeof(T);
    if (bytes >= 4 * hugePage && std::align(hugePage, hugePage, first, bytes) != nullptr) {
        madvise(first, bytes / hugePage * hugePage, MADV_HUGEPAGE);
    }
#endif
}

} // namespace badput
