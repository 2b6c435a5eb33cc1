#include "core/store/chunk.h"

#include "core/model/error.h"
#include "core/model/secrets.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <span>

namespace badput {
namespace {

using Cells = std::vector<std::int64_t>;

constexpr unsigned mostPower = 9;

/// Divides by the largest power of ten that leaves every cell whole, and returns that power.
/// A template, because dividing by a constant is several times faster than by a variable.
template <unsigned Power = mostPower, std::int64_t Divisor = 1'000'000'000>
unsigned removePowerOfTen(Cells& cells) {
    if constexpr (Power == 0) {
        return 0;
    } else {
        for (auto cell = cells.begin(); cell != cells.end(); ++cell) {
            const std::int64_t quotient = *cell / Divisor;
            if (quotient * Divisor != *cell) {
                std::for_each(cells.begin(), cell, [](std::int64_t& done) { done *= Divisor; });
                return removePowerOfTen<Power - 1, Divisor / 10>(cells);
            }
            *cell = quotient;
        }
        return Power;
    }
}

struct Survey {
    bool varies = false;
    bool hasNulls = false;
};

/// Without comparisons, which the vector units of plain x86-64 lack for 64 bits.
Survey surveyOf(std::span<const std::int64_t> cells) {
    static_assert(nullCell == std::numeric_limits<std::int64_t>::min());
    const auto first = static_cast<std::uint64_t>(cells.front());
    std::uint64_t changedBits = 0;
    std::uint64_t lowestBits = 0; // Only a null has the highest bit as its lowest.
    for (const std::int64_t cell : cells) {
        const auto bits = static_cast<std::uint64_t>(cell);
        changedBits |= bits ^ first;
        lowestBits |= bits & (0 - bits);
    }
    return {changedBits != 0, lowestBits >> 63U != 0};
}

/// Replaces each cell by its zigzag difference from the one before; returns the bytes they need.
unsigned takeDifferences(Cells& cells) {
    thread_local Cells differences;
    differences.resize(cells.size());
    const std::int64_t* const from = cells.data();
    std::int64_t* const to = differences.data();
    const std::size_t count = cells.size();
    std::uint64_t allBits = 0;
    to[0] = 0;
    for (std::size_t i = 1; i < count; ++i) {
        const std::uint64_t difference =
            static_cast<std::uint64_t>(from[i]) - static_cast<std::uint64_t>(from[i - 1]);
        const std::uint64_t zigzag = (difference << 1U) ^ (0 - (difference >> 63U));
        allBits |= zigzag;
        to[i] = static_cast<std::int64_t>(zigzag);
    }
    cells.swap(differences);
    return (static_cast<unsigned>(std::bit_width(allBits)) + 7) / 8;
}

class ChunkWriter {
public:
    explicit ChunkWriter(std::size_t rows) { raw_.reserve(16 * rows); }

    void number(std::uint64_t value, unsigned bytes) {
        for (unsigned i = 0; i < bytes; ++i) {
            raw_.push_back(static_cast<char>(value >> (8 * i)));
        }
    }

    void text(std::string_view value) {
        number(value.size(), 4);
        raw_ += value;
    }

    void column(Column& column) {
        Cells& cells = column.cells;
        text(column.name);
        const auto [varies, hasNulls] = surveyOf(cells);
        if (!varies) {
            cells.resize(1); // It takes the same bytes, and one cell is quicker to go over.
        }
        number(hasNulls ? 1 : 0, 1);
        if (hasNulls) {
            plane(cells, [](std::int64_t cell) { return static_cast<char>(cell == nullCell); });
            std::erase(cells, nullCell);
        }
        number(removePowerOfTen(cells), 1);
        number(static_cast<std::uint64_t>(cells.front()), 8);
        const unsigned width = takeDifferences(cells);
        number(width, 1);
        for (unsigned shift = 0; shift < 8 * width; shift += 8) {
            plane(cells, [shift](std::int64_t cell) {
                return static_cast<char>(static_cast<std::uint64_t>(cell) >> shift);
            });
        }
    }

    std::string compress() {
        thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(
            ZSTD_createCCtx(), &ZSTD_freeCCtx);
        ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
        ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
        // Planes are mostly noise, in which a larger table finds only useless matches, slowly.
        ZSTD_CCtx_setParameter(context.get(), ZSTD_c_hashLog, 10);
        ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setPledgedSrcSize(context.get(), raw_.size());
        std::string packed(ZSTD_compressBound(raw_.size()) + 16 * planeEnds_.size(), 0);
        ZSTD_outBuffer out{packed.data(), packed.size(), 0};
        ZSTD_inBuffer in{raw_.data(), 0, 0};
        const auto compressUpTo = [&](std::size_t end, ZSTD_EndDirective directive) {
            in.size = end;
            if (ZSTD_compressStream2(context.get(), &out, &in, directive) != 0) {
                throw Error("a chunk could not be compressed");
            }
        };
        // A block for each plane gives each its own entropy table.
        for (const std::size_t end : planeEnds_) {
            compressUpTo(end, ZSTD_e_flush);
        }
        compressUpTo(raw_.size(), ZSTD_e_end);
        packed.resize(out.pos);
        return packed;
    }

private:
    template <class ByteOf>
    void plane(const Cells& cells, ByteOf byteOf) {
        constexpr std::size_t worthOwnBlock = 1000;
        raw_.resize(raw_.size() + cells.size());
        std::ranges::transform(cells, raw_.end() - std::ssize(cells), byteOf);
        if (cells.size() >= worthOwnBlock) {
            planeEnds_.push_back(raw_.size());
        }
    }

    std::string raw_;
    std::vector<std::size_t> planeEnds_;
};

} // namespace

const Column* Chunk::find(std::string_view name) const {
    const auto column = std::ranges::find(columns, name, &Column::name);
    return column == columns.end() ? nullptr : &*column;
}

std::string encodeChunk(Chunk chunk) {
    std::erase_if(chunk.columns, [](const Column& column) {
        return std::ranges::all_of(column.cells, [](auto cell) { return cell == nullCell; });
    });
    ChunkWriter writer(chunk.rows);
    writer.number(chunk.rows, 4);
    writer.number(chunk.texts.size(), 4);
    for (std::string& text : chunk.texts) {
        // Masking here looks at each text of a trace once, however many spans share it.
        writer.text(withoutSecrets(std::move(text)));
    }
    writer.number(chunk.columns.size(), 1);
    for (Column& column : chunk.columns) {
        writer.column(column);
    }
    return writer.compress();
}

} // namespace badput
