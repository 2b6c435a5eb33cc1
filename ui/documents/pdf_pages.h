#pragma once

#include "core/report/document.h"
#include "ui/charts/slide.h"

namespace badput::ui {

/// On A4. No chart, table row or quotation is cut by a page's end, and no heading is left at one.
QByteArray writePdfPages(const Document& document,
                         const std::function<Slide(const Figure&)>& slideOf);

} // namespace badput::ui
