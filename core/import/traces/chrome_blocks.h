#pragma once

#include "core/io/line_reader.h"

namespace badput {

/// Where the first event at or after `from` begins, or `npos`.
std::size_t findChromeEvent(std::string_view text, std::size_t from);

/// Cuts the events of a Chrome trace into blocks, each a spare byte and then whole events.
/// The last block holds the last event and whatever follows it.
class ChromeBlocks {
public:
    explicit ChromeBlocks(ByteStream& stream) : stream_(&stream) {}

    bool next(LineBlock& block);
    /// The text before the first event.
    const std::string& header() const { return header_; }

private:
    void fill(LineBlock& block);
    void takeHeader(LineBlock& block);

    ByteStream* stream_;
    std::string header_;
    std::string carried_;
    std::string damage_;
    std::int64_t nextLine_ = 1;
    bool started_ = false;
    bool ended_ = false;
    bool done_ = false;
};

} // namespace badput
