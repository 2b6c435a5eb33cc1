#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace badput {

/// The standard distributions differ between libraries; these give one run for one seed everywhere.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    double uniform(double low, double high) {
        return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11U), -53);
    }
    /// Both ends included.
    int integer(int low, int high) {
        return low + static_cast<int>(engine_() % static_cast<std::uint64_t>(high - low + 1));
    }
    bool chance(double probability) { return uniform(0, 1) < probability; }

    /// Close to standard normal: the sum of eight uniform bytes, from one draw.
    double normal() {
        int sum = 0;
        std::uint64_t bits = engine_();
        for (int i = 0; i < 8; ++i, bits >>= 8U) {
            sum += static_cast<int>(bits & 0xFFU);
        }
        return (sum - 1020) / 209.02;
    }

private:
    std::mt19937_64 engine_;
};

} // namespace badput
