#pragma once

#include "core/analysis/traces/gpu_work.h"

/// What the host was doing while its GPU idled.
namespace badput {

/// When the launching threads waited for data, and when any thread collected garbage.
class HostWaits {
public:
    HostWaits(const Trace& trace, const ProcessWork& process);

    bool empty() const { return garbage_.empty() && data_.empty(); }
    /// Why the GPU idles at `from`, and until when. `from` must never go back.
    std::pair<Time, Activity> next(Time from, Time until);

private:
    std::deque<TimeRange> garbage_;
    std::deque<TimeRange> data_;
};

/// Names the innermost host spans that cover most of each idle example.
void explainGaps(const Trace& trace, const ProcessWork& process,
                 std::vector<ActivityExample>& examples);

} // namespace badput
