#pragma once

#include "core/model/record_sink.h"
#include "core/store/case_writer.h"
#include "core/store/row_pool.h"

#include <future>
#include <map>
#include <set>

namespace badput {

/// Keeps each source's first problems by line, whichever thread finds them first.
class ProblemList {
public:
    void add(Problem problem);
    std::vector<Problem> sorted() const;

private:
    mutable std::mutex mutex_;
    std::map<SourceId, std::set<Problem>> bySource_;
};

/// One thread's way into a case file. Holds about `poolRows` bulk records at most.
class StoreSink : public RecordSink {
public:
    StoreSink(CaseWriter& writer, ProblemList& problems, std::size_t poolRows);

    void add(const StepRecord& step) override;
    void add(const MetricRecord& metric) override;
    void add(const SpanRecord& span) override;
    void add(Excerpt excerpt) override;
    void add(Problem problem) override;
    Facts& facts() override { return facts_; }
    void pause() override;

    void finish();

private:
    void finishPacking();

    template <class Row>
    void addTo(RowPool<Row>& pool, const Row& row);

    CaseWriter* writer_;
    ProblemList* problems_;
    std::size_t poolRows_;
    RowPool<StepRecord> steps_;
    RowPool<MetricRecord> metrics_;
    RowPool<SpanRecord> spans_;
    std::optional<SourceId> spanSource_;
    Facts facts_;
    std::vector<Excerpt> excerpts_;
    RowPool<SpanRecord>
        fullSpans_; ///< Packed meanwhile, since only one thread can read an Nsight export.
    std::future<void> packing_;
};

} // namespace badput
