#include "core/store/case_transfer.h"

#include "core/store/row_pool.h"

namespace badput {
namespace {

class FactMover {
public:
    FactMover(const Transfer& transfer, CaseWriter& writer)
        : from_(transfer.file), kept_(transfer.sources), writer_(&writer) {}

    void moveFacts() {
        Facts facts = from_.facts();
        forEachFactList(facts, [this]<class Record>(std::vector<Record>& records) {
            std::erase_if(records, [this](const Record& record) {
                return !keptAs(std::get<0>(Table<Record>::fields(record)));
            });
            for (Record& record : records) {
                SourceId& source = std::get<0>(Table<Record>::fields(record));
                source = keptAs(source)->id;
            }
        });
        writer_->add(facts);
        writer_->add(renumbered(from_.excerpts()));
    }

    std::vector<Problem> problems() const { return renumbered(from_.problems()); }

    template <class Row>
    void moveChunks(ChunkKind kind, Progress& progress) {
        RowPool<Row> pool([&](const PackedChunk& chunk) { writer_->add(kind, chunk); });
        for (const ChunkInfo& chunk : from_.chunks(kind)) {
            const auto kept = std::ranges::count_if(
                chunk.sources, [this](SourceId id) { return keptAs(id).has_value(); });
            if (kept == std::ssize(chunk.sources)) {
                PackedChunk packed = from_.packed(chunk);
                std::ranges::transform(chunk.sources, packed.info.sources.begin(),
                                       [this](SourceId id) { return keptAs(id)->id; });
                writer_->add(kind, packed);
            } else if (kept > 0) {
                for (RowBatch batch = from_.rows<Row>(chunk); Row & row : batch.rows) {
                    if (const auto source = keptAs(row.source)) {
                        row.source = source->id;
                        pool.add(row);
                    }
                }
                pool.flush();
            }
            progress.advance(0);
        }
    }

private:
    std::optional<KeptSource> keptAs(SourceId id) const {
        return indexOf(id) < kept_.size() ? kept_[indexOf(id)] : std::nullopt;
    }

    template <class Record>
    std::vector<Record> renumbered(std::vector<Record> records) const {
        std::erase_if(records, [this](const Record& record) {
            const auto source = keptAs(record.where.source);
            return !source || record.where.line >= source->untilLine;
        });
        for (Record& record : records) {
            record.where.source = keptAs(record.where.source)->id;
        }
        return records;
    }

    CaseFile from_;
    std::span<const std::optional<KeptSource>> kept_;
    CaseWriter* writer_;
};

} // namespace

std::vector<Problem> transferFacts(const Transfer& transfer, CaseWriter& writer,
                                   Progress& progress) {
    return readingCase(transfer.file, [&] {
        FactMover mover(transfer, writer);
        mover.moveFacts();
        mover.moveChunks<StepRecord>(ChunkKind::Steps, progress);
        mover.moveChunks<MetricRecord>(ChunkKind::Metrics, progress);
        mover.moveChunks<SpanRecord>(ChunkKind::Spans, progress);
        return mover.problems();
    });
}

} // namespace badput
