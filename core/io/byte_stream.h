#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace badput {

class ByteStream {
public:
    ByteStream() = default;
    ByteStream(const ByteStream&) = delete;
    ByteStream& operator=(const ByteStream&) = delete;
    virtual ~ByteStream() = default;

    /// Returns 0 only at the end. Damage throws `Error`, once all before it has been returned.
    virtual std::size_t read(std::span<char> into) = 0;

    /// Whether more may be written after what now seems to be the end.
    virtual bool stillGrowing() const { return false; }
};

using ByteStreamPtr = std::unique_ptr<ByteStream>;

ByteStreamPtr decodeGzip(ByteStreamPtr compressed);
ByteStreamPtr decodeZstd(ByteStreamPtr compressed);
/// The text must begin with a byte-order mark.
ByteStreamPtr decodeUtf16(ByteStreamPtr text);

} // namespace badput
