#pragma once

#include "core/report/document.h"
#include "ui/common/session.h"

namespace badput::ui {

/// The content of a file that holds a document with its charts. On the GUI thread only.
std::string renderDocument(Document document, DocumentFormat format, const Results& results,
                           bool anonymous);

} // namespace badput::ui
