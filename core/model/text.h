#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace badput {

/// Whether a byte of UTF-8 is other than the first of its character.
constexpr bool continuesCharacter(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// Lets a hash table of strings be searched with a view.
struct TextHash : std::hash<std::string_view> {
    using is_transparent = void; // NOLINT(readability-identifier-naming)
};

std::string_view trimmed(std::string_view text);
/// ASCII letters only: keys and names of the formats are ASCII.
std::string lowercase(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// At most `limit` bytes and an ellipsis, cut between characters.
std::string shortened(std::string_view text, std::size_t limit);
/// A piece of input, as a message shows it.
std::string inQuotes(std::string_view text);
/// With control characters as spaces, so that text from a trace cannot drive a terminal.
std::string printable(std::string_view text);
/// "file:line", or the file alone for line 0.
std::string formatPlace(std::string_view file, std::int64_t line);
/// "Node7.cluster:9400" and "node7" are one host. An address keeps its dots.
std::string shortHost(std::string_view host);
/// One word of a command that the user can paste into a shell.
std::string shellWord(std::string_view text);

} // namespace badput
