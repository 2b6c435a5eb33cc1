#pragma once

#include "core/model/error.h"
#include "core/model/records.h"
#include "core/store/chunk.h"

#include <span>
#include <unordered_map>

/// Turns bulk records into chunks and back.
namespace badput {

/// `TraceSteps` are derived from spans, and `PlacedSteps` from steps on other clocks; the rest are
/// facts.
enum class ChunkKind : std::uint8_t { Steps, Metrics, Spans, TraceSteps, PlacedSteps };
template <>
struct Names<ChunkKind> {
    static constexpr std::array values{"steps", "metrics", "spans", "trace_steps", "placed_steps"};
};

struct ChunkInfo {
    std::int64_t id = 0;
    TimeRange range; ///< From the earliest start to the latest end.
    std::int64_t rows = 0;
    /// The blob's `source` column indexes this, so that a blob can move between case files.
    std::vector<SourceId> sources;
};

inline std::int64_t rowsIn(std::span<const ChunkInfo> chunks) {
    std::int64_t rows = 0;
    for (const ChunkInfo& chunk : chunks) {
        rows += chunk.rows;
    }
    return rows;
}

struct PackedChunk {
    ChunkInfo info;
    std::string bytes;
};

/// Records, with the texts that they borrow.
template <class Row>
struct RowBatch {
    std::vector<Row> rows;
    std::vector<std::string> texts;
};

/// Calls `visit(name, member)` for each column. The names are part of the case file format.
template <class Row, class Visit>
void forEachColumn(Visit visit) {
    visit("start", &Row::start);
    visit("source", &Row::source);
    visit("line", &Row::line);
    if constexpr (std::same_as<Row, StepRecord>) {
        visit("duration", &Row::duration);
        visit("step", &Row::step);
        visit("rank", &Row::rank);
        visit("compute", &Row::compute);
        visit("data", &Row::data);
        visit("comm", &Row::comm);
        visit("tokens", &Row::tokens);
        visit("loss", &Row::loss);
    } else if constexpr (std::same_as<Row, MetricRecord>) {
        visit("name", &Row::name);
        visit("value", &Row::value);
        visit("host", &Row::host);
        visit("gpu_index", &Row::gpuIndex);
        visit("pci", &Row::pci);
        visit("rank", &Row::rank);
    } else {
        visit("duration", &Row::duration);
        visit("kind", &Row::kind);
        visit("name", &Row::name);
        visit("detail", &Row::detail);
        visit("process", &Row::process);
        visit("device", &Row::device);
        visit("lane", &Row::lane);
        visit("correlation", &Row::correlation);
        visit("bytes", &Row::bytes);
        visit("value", &Row::value);
        visit("operation", &Row::operation);
        visit("group", &Row::group);
    }
}

namespace detail {

/// Numbers values in order of first appearance.
template <class Key, class Stored>
class LocalIds {
public:
    explicit LocalIds(std::vector<Stored>& values) : values_(&values) {}

    std::int64_t operator()(Key key) {
        if (values_->empty() || key != lastKey_) {
            const auto [entry, added] = ids_.try_emplace(key, std::ssize(*values_));
            if (added) {
                values_->emplace_back(key);
            }
            lastKey_ = key;
            lastId_ = entry->second;
        }
        return lastId_;
    }

private:
    std::vector<Stored>* values_;
    std::unordered_map<Key, std::int64_t> ids_;
    Key lastKey_{};
    std::int64_t lastId_ = 0;
};

/// The texts of the rows must be interned, so that equal ones have one address.
struct CellWriter {
    LocalIds<SourceId, SourceId> sourceIds;
    std::vector<std::string>* texts = nullptr;
    std::unordered_map<const char*, std::int64_t> textIds{};

    std::int64_t operator()(SourceId source) { return sourceIds(source); }
    std::int64_t operator()(std::string_view text) {
        if (text.empty()) {
            return nullCell;
        }
        const auto [entry, added] = textIds.try_emplace(text.data(), std::ssize(*texts));
        if (added) {
            texts->emplace_back(text);
        }
        return entry->second;
    }
    std::int64_t operator()(Duration duration) const { return duration.count(); }
    std::int64_t operator()(Time time) const { return time.time_since_epoch().count(); }
    std::int64_t operator()(SpanKind kind) const { return static_cast<std::int64_t>(kind); }
    std::int64_t operator()(std::int64_t value) const { return value; }
    template <class T>
    std::int64_t operator()(Maybe<T> value) const {
        return value ? (*this)(*value) : nullCell;
    }
};

struct CellReader {
    std::span<const SourceId> sources;
    std::span<const std::string> texts;

    template <class T>
    static const T& lookUp(std::span<const T> values, std::int64_t cell) {
        if (cell < 0 || cell >= std::ssize(values)) {
            throw Error("a chunk refers to something that it does not hold");
        }
        return values[static_cast<std::size_t>(cell)];
    }

    template <class T>
    void operator()(std::int64_t cell, T& value) const {
        if constexpr (std::same_as<T, SourceId>) {
            value = lookUp(sources, cell);
        } else if constexpr (std::same_as<T, std::string_view>) {
            value = cell == nullCell ? std::string_view() : lookUp(texts, cell);
        } else if constexpr (std::same_as<T, Time>) {
            value = Time(Duration(cell));
        } else {
            value = static_cast<T>(cell);
        }
    }
    template <class T>
    void operator()(std::int64_t cell, Maybe<T>& value) const {
        value = cell == nullCell ? Maybe<T>() : Maybe<T>(static_cast<T>(cell));
    }
};

/// Columns are moved a few rows at a time, so that the rows stay in the processor's cache.
constexpr std::size_t rowsPerPass = 256;

} // namespace detail

/// `pieces` are laid end to end. They must hold at least one row.
template <class Row>
PackedChunk packRows(std::span<const std::span<const Row>> pieces) {
    PackedChunk packed;
    Chunk chunk;
    for (const auto piece : pieces) {
        chunk.rows += piece.size();
    }
    forEachColumn<Row>([&](const char* name, auto /*member*/) {
        chunk.columns.push_back({name, {}});
        chunk.columns.back().cells.reserve(chunk.rows);
    });
    std::array<std::int64_t, detail::rowsPerPass> cells{};
    detail::CellWriter writer{detail::LocalIds<SourceId, SourceId>(packed.info.sources),
                              &chunk.texts};
    TimeRange range{Time::max(), Time::min()};
    std::ptrdiff_t written = 0;
    for (auto rest : pieces) {
        while (!rest.empty()) {
            const auto rows = rest.first(std::min(rest.size(), detail::rowsPerPass));
            auto column = chunk.columns.begin();
            forEachColumn<Row>([&](const char* /*name*/, auto member) {
                std::ranges::transform(rows, cells.begin(),
                                       [&](const Row& row) { return writer(row.*member); });
                std::vector<std::int64_t>& all = (column++)->cells;
                const auto added = std::span(cells).first(rows.size());
                // A column stays empty for as long as it has been all null.
                if (!all.empty() || std::ranges::count(added, nullCell) < std::ssize(added)) {
                    all.resize(static_cast<std::size_t>(written), nullCell);
                    all.insert(all.end(), added.begin(), added.end());
                }
            });
            for (const Row& row : rows) {
                range = range.unitedWith({row.start, row.end()});
            }
            written += std::ssize(rows);
            rest = rest.subspan(rows.size());
        }
    }
    packed.info.range = range;
    packed.info.rows = written;
    packed.bytes = encodeChunk(std::move(chunk));
    return packed;
}

/// Hands the rows to `visit` a few at a time, and returns the texts that they borrow.
template <class Row, class Visit>
std::vector<std::string> visitRows(const PackedChunk& packed, Visit visit) {
    Chunk chunk = decodeChunk(packed.bytes);
    const detail::CellReader reader{packed.info.sources, chunk.texts};
    std::vector<const Column*> columns;
    forEachColumn<Row>(
        [&](const char* name, auto /*member*/) { columns.push_back(chunk.find(name)); });
    std::vector<Row> rows;
    for (std::size_t first = 0; first < chunk.rows; first += detail::rowsPerPass) {
        rows.resize(std::min(detail::rowsPerPass, chunk.rows - first));
        auto next = columns.begin();
        forEachColumn<Row>([&](const char* /*name*/, auto member) {
            if (const Column* column = *next++) {
                for (std::size_t index = first; Row & row : rows) {
                    reader(column->cells[index++], row.*member);
                }
            }
        });
        visit(std::span<const Row>(rows));
    }
    return std::move(chunk.texts);
}

template <class Row>
RowBatch<Row> unpackRows(const PackedChunk& packed) {
    RowBatch<Row> batch;
    batch.texts = visitRows<Row>(packed, [&](std::span<const Row> rows) {
        batch.rows.insert(batch.rows.end(), rows.begin(), rows.end());
    });
    return batch;
}

} // namespace badput
