#pragma once

#include "core/io/files.h"
#include "core/report/figure.h"

#include <functional>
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

using Document =
    std::vector<std::variant<Heading, Paragraph, Bullets, Quotation, TextTable, Figure>>;

/// Gives the address of a figure's picture. If it is empty, figures are left out.
using DrawFigure = std::function<std::string(const Figure&)>;

enum class DocumentFormat : std::uint8_t { Html, Pdf, Markdown };
template <>
struct Names<DocumentFormat> {
    static constexpr std::array values{"html", "pdf", "md"};
};

/// By the file's extension. Throws `UsageError` for any other.
DocumentFormat documentFormatOf(const Path& file);

std::string toText(const Document& document);
std::string toMarkdown(const Document& document, const DrawFigure& draw = {});

} // namespace badput
