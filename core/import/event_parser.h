#pragma once

#include "core/import/step_shapes.h"
#include "core/model/record_sink.h"

namespace badput {

struct EventResult {
    bool wellFormed = false; ///< It was one valid JSON object.
    bool typed = false;      ///< It had a "type".
    bool stored = false;
    bool citable = false; ///< Evidence may quote its line.
    bool zoneless = false;
    std::string problem;
};

/// Turns one JSON object into records. `LineBlock::padding` bytes after it must be readable.
/// If it is a step, `shapes` learns it.
EventResult parseEvent(std::string_view json, SourceLine where, RecordSink& sink,
                       StepShapes& shapes);

} // namespace badput
