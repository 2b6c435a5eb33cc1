#pragma once

#include <atomic>
#include <exception>
#include <future>
#include <thread>
#include <vector>

namespace badput {

inline unsigned coreCount() {
    return std::max(1U, std::thread::hardware_concurrency());
}

/// Runs `work(failed)` on `count` threads and waits. When one throws, `failed` is set so that the
/// others can stop early, and the exception is thrown again here.
template <class Work>
void runOnThreads(unsigned count, const Work& work) {
    std::atomic<bool> failed = false;
    std::vector<std::future<void>> threads;
    threads.reserve(count);
    for (unsigned i = 0; i < count; ++i) {
        threads.push_back(std::async(std::launch::async, [&] {
            try {
                work(failed);
            } catch (...) {
                failed = true;
                throw;
            }
        }));
    }
    for (auto& thread : threads) {
        thread.get();
    }
}

} // namespace badput
