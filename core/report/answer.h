#pragma once

#include "core/report/document.h"
#include "core/report/json_values.h"

namespace badput {

/// What a question about a run comes to, for people and for programs.
struct Answer {
    Document document;
    JsonValue json;
    bool passed = true;
};

} // namespace badput
