#pragma once

#include <string>
#include <variant>
#include <vector>

/// A document of plain texts. Each writer escapes them for its own format.
namespace badput {

struct Heading {
    std::string text;
    int level = 2;
};

struct Paragraph {
    std::string text;
};

struct Bullets {
    std::vector<std::string> items;
};

/// A line from an input, shown as it is.
struct Quotation {
    std::string caption;
    std::string text;
};

struct TextTable {
    std::vector<std::vector<std::string>> rows; ///< The first is the header.
    std::string alignment;                      ///< 'l' or 'r' for each column.
};

using Document = std::vector<std::variant<Heading, Paragraph, Bullets, Quotation, TextTable>>;

std::string toText(const Document& document);
std::string toMarkdown(const Document& document);

} // namespace badput
