#pragma once

#include "core/model/records.h"

namespace badput {

/// Where importers put what they read. One sink serves one thread.
class RecordSink {
public:
    RecordSink() = default;
    RecordSink(const RecordSink&) = delete;
    RecordSink& operator=(const RecordSink&) = delete;
    virtual ~RecordSink() = default;

    virtual void add(const StepRecord& step) = 0;
    virtual void add(const MetricRecord& metric) = 0;
    virtual void add(const SpanRecord& span) = 0;
    virtual void add(Excerpt excerpt) = 0;
    virtual void add(Problem problem) = 0;
    /// Where every other kind of record is appended.
    virtual Facts& facts() = 0;
    /// A moment between records at which the sink may write out what it holds.
    virtual void pause() = 0;
};

} // namespace badput
