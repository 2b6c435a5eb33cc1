#include "core/analysis/traces/busy_times.h"

namespace badput {

void BusyTimes::Union::add(TimeRange range) {
    length += range.end > end ? range.end - std::max(range.begin, end) : Duration();
    end = std::max(end, range.end);
}

BusyTimes::Union& BusyTimes::Union::operator+=(const Union& later) {
    length += later.length;
    end = std::max(end, later.end);
    return *this;
}

void BusyTimes::add(std::span<const WorkRecord> records, bool hostOnly) {
    for (const WorkRecord& record : records) {
        const bool kernel = record.kind == SpanKind::Kernel;
        if (!isIdle(record.activity) && (kernel || hostOnly)) {
            all_.add(record.range());
            (isComm(record.activity) ? comm_ : compute_).add(record.range());
            kernels_ += kernel ? 1 : 0;
            kernelTime_ += kernel ? record.duration : Duration();
        }
    }
}

BusyTimes BusyTimes::following() const {
    BusyTimes next;
    next.all_.end = all_.end;
    next.comm_.end = comm_.end;
    next.compute_.end = compute_.end;
    return next;
}

BusyTimes& BusyTimes::operator+=(const BusyTimes& later) {
    all_ += later.all_;
    comm_ += later.comm_;
    compute_ += later.compute_;
    kernels_ += later.kernels_;
    kernelTime_ += later.kernelTime_;
    return *this;
}

void BusyTimes::writeTo(Profile& profile) const {
    profile.kernels = kernels_;
    profile.kernelTime = kernelTime_;
    profile.busyTime = all_.length;
    profile.commTime = comm_.length;
    profile.exposedCommTime = all_.length - compute_.length;
}

} // namespace badput
