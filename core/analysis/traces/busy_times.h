#pragma once

#include "core/model/call_sites.h"

namespace badput {

/// Counts one GPU's kernels and the time that they fill, in which those that overlap count once.
class BusyTimes {
public:
    /// `records` are in order of start, and come after those that were added before.
    void add(std::span<const WorkRecord> records, bool hostOnly);
    /// An empty sum for the records that follow, which does not count again what these have filled.
    BusyTimes following() const;
    BusyTimes& operator+=(const BusyTimes& later);
    void writeTo(Profile& profile) const;

private:
    struct Union {
        Duration length{};
        Time end = Time::min();

        void add(TimeRange range);
        Union& operator+=(const Union& later);
    };

    Union all_;
    Union comm_;
    Union compute_;
    std::int64_t kernels_ = 0;
    Duration kernelTime_{};
};

} // namespace badput
