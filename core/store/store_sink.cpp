#include "core/store/store_sink.h"

#include "core/model/limits.h"
#include "core/model/secrets.h"
#include "core/store/case_texts.h"

#include <utility>

namespace badput {
namespace {

auto chunkOutput(CaseWriter& writer, ChunkKind kind) {
    return [&writer, kind](const PackedChunk& chunk) { writer.add(kind, chunk); };
}

} // namespace

void ProblemList::add(Problem problem) {
    const std::scoped_lock lock(mutex_);
    std::set<Problem>& kept = bySource_[problem.where.source];
    kept.insert(std::move(problem));
    if (kept.size() > limits::problemsPerSource) {
        kept.erase(std::prev(kept.end()));
    }
}

std::vector<Problem> ProblemList::sorted() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Problem> all;
    for (const auto& [source, problems] : bySource_) {
        all.insert(all.end(), problems.begin(), problems.end());
    }
    return all;
}

StoreSink::StoreSink(CaseWriter& writer, ProblemList& problems, std::size_t poolRows)
    : writer_(&writer), problems_(&problems), poolRows_(poolRows),
      steps_(chunkOutput(writer, ChunkKind::Steps)),
      metrics_(chunkOutput(writer, ChunkKind::Metrics)),
      spans_(chunkOutput(writer, ChunkKind::Spans)),
      fullSpans_(chunkOutput(writer, ChunkKind::Spans)) {}

void StoreSink::finishPacking() {
    if (packing_.valid()) {
        packing_.get();
    }
}

template <class Row>
void StoreSink::addTo(RowPool<Row>& pool, const Row& row) {
    if (pool.size() == mostChunkRows) {
        pool.reserve(poolRows_);
    }
    pool.add(row);
    if (pool.size() >= poolRows_ || pool.holdsNarrowChunk()) {
        pool.flush();
    }
}

void StoreSink::add(const StepRecord& step) {
    addTo(steps_, step);
}

void StoreSink::add(const MetricRecord& metric) {
    addTo(metrics_, metric);
}

void StoreSink::add(const SpanRecord& span) {
    // Traces are analysed one at a time, so a chunk holds the spans of one.
    if (spanSource_ != span.source) {
        spans_.flush();
        spanSource_ = span.source;
    }
    spans_.add(span);
    if (spans_.size() == mostChunkRows) {
        finishPacking();
        std::swap(spans_, fullSpans_);
        packing_ = std::async(std::launch::async, [this] { fullSpans_.flush(); });
    }
}

void StoreSink::add(Excerpt excerpt) {
    excerpts_.push_back({excerpt.where, withoutSecrets(std::move(excerpt.text))});
}

void StoreSink::add(Problem problem) {
    problems_->add({problem.where, withoutSecrets(std::move(problem.message))});
}

void StoreSink::pause() {
    maskFacts(facts_);
    writer_->add(std::exchange(facts_, {}));
    writer_->add(std::exchange(excerpts_, {}));
}

void StoreSink::finish() {
    pause();
    steps_.flush();
    metrics_.flush();
    spans_.flush();
    finishPacking();
}

} // namespace badput
