#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace badput {

constexpr std::int64_t nullCell = std::numeric_limits<std::int64_t>::min();
constexpr std::size_t mostChunkRows = std::size_t{1} << 16U;

struct Column {
    std::string name;
    std::vector<std::int64_t> cells;

    bool operator==(const Column&) const = default;
};

/// Named, nullable integer columns of one length, and the texts that some of them index.
struct Chunk {
    std::size_t rows = 0;
    std::vector<Column> columns;
    std::vector<std::string> texts;

    /// Null for a column that is missing, which is the same as one that is all null.
    const Column* find(std::string_view name) const;
};

/// The layout is described in docs/case-file.md.
std::string encodeChunk(Chunk chunk);
} // namespace badput
