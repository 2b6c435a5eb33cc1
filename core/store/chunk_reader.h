#pragma once

#include "core/store/chunk.h"

#include <memory>
#include <span>

namespace badput {

/// Decodes one column a few cells at a time, so that they stay in the processor's cache.
class ColumnReader {
public:
    std::string_view name() const { return name_; }

    /// Fills `cells` with the next ones, which the column must have.
    void read(std::span<std::int64_t> cells);

private:
    friend class ChunkReader;

    template <unsigned Width>
    void readValues(std::span<std::int64_t> cells);

    std::string_view name_;
    std::string_view nulls_; ///< Of the rows still to be read; empty if the column has none.
    const char* planes_ = nullptr;
    std::size_t planeSize_ = 0;
    std::uint64_t factor_ = 1;
    std::uint64_t value_ = 0;
    unsigned width_ = 0;
};

/// Checks a chunk's checksum and every length before trusting it. Throws `Error`.
class ChunkReader {
public:
    explicit ChunkReader(std::string_view packed);

    std::size_t rows() const { return rows_; }
    std::vector<std::string>& texts() { return texts_; }
    std::span<ColumnReader> columns() { return columns_; }

    /// Null for a column that is missing, which is the same as one that is all null.
    ColumnReader* find(std::string_view name);

private:
    std::string_view take(std::size_t count);
    std::uint64_t number(unsigned bytes);
    ColumnReader column();

    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be zeroed first.
    std::unique_ptr<char[]> raw_;
    std::string_view rest_;
    std::size_t rows_ = 0;
    std::vector<std::string> texts_;
    std::vector<ColumnReader> columns_;
};

/// All of it at once.
Chunk decodeChunk(std::string_view bytes);

[[noreturn]] void refuseDamagedChunk();

} // namespace badput
