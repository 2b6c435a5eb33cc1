#pragma once

#include "core/analysis/goodput/report.h"
#include "core/report/document.h"

namespace badput {

/// The document that the person on call owes. `title` may be empty.
Document writePostMortem(const Report& report, const std::string& title);

} // namespace badput
