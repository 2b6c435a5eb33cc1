#pragma once

#include "core/report/document.h"

namespace badput {

/// For HTML and XML, in text and in attributes.
std::string escapeMarkup(std::string_view text);
/// One page that needs no network and runs no script.
std::string toHtml(const Document& document, const DrawFigure& draw);

} // namespace badput
