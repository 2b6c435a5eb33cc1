#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace badput {

/// The value that `fraction` of the way through the sorted values would give, rounding down.
/// Reorders `values`, which must not be empty.
template <class T>
T quantileInPlace(std::vector<T>& values, double fraction) {
    const auto index =
        static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, values.begin() + index);
    return values[static_cast<std::size_t>(index)];
}

/// `values` must not be empty.
template <class T>
T median(std::vector<T> values) {
    const T lower = quantileInPlace(values, 0.5);
    if (values.size() % 2 == 1) {
        return lower;
    }
    const T upper = *std::min_element(values.begin() + std::ssize(values) / 2, values.end());
    return lower + (upper - lower) / 2;
}

/// So many values fix a level far better than any threshold needs. It is 1 for most runs, and
/// otherwise a prime, which no logging or checkpoint period is a multiple of.
constexpr std::size_t sampleStride(std::size_t count) {
    if (count < 100'000) {
        return 1;
    }
    return count < 500'000 ? 7 : 23;
}

inline std::vector<double> evenSample(const std::vector<double>& values) {
    std::vector<double> sample;
    for (std::size_t i = 0; i < values.size(); i += sampleStride(values.size())) {
        sample.push_back(values[i]);
    }
    return sample;
}

template <class T>
void sortUnique(std::vector<T>& values) {
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
}

/// Sorts records by content and drops repeats, so that neither order nor duplicates matter.
/// Of two equal records the one from the earlier line stays.
template <class Record, class ContentOf>
void sortByContent(std::vector<Record>& records, ContentOf contentOf) {
    std::ranges::sort(records, [&](const Record& a, const Record& b) {
        const auto order = contentOf(a) <=> contentOf(b);
        return order != 0 ? order < 0 : a.where < b.where;
    });
    records.erase(std::ranges::unique(records, {}, contentOf).begin(), records.end());
}

} // namespace badput
