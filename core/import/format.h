#pragma once

#include "core/io/input.h"
#include "core/io/line_reader.h"
#include "core/model/record_sink.h"

#include <span>

namespace badput {

/// One kind of input file. It sets either `readBlock` or `readFile`.
struct Format {
    /// Public: reports show it in `sources`.
    std::string_view name;
    /// Decides from the start of the content, after decompression.
    bool (*recognises)(std::string_view head) = nullptr;
    /// For formats whose lines stand alone, so that all cores can share one file.
    RecordCounts (*readBlock)(const LineBlock&, SourceId, RecordSink&) = nullptr;
    /// For the others. `counts` is kept if it throws `Error` part of the way through.
    void (*readFile)(Input&, SourceId, RecordSink&, RecordCounts& counts) = nullptr;
};

/// Throws `Error`, saying what the file seems to be and what to do, if no format fits.
const Format& recogniseFormat(std::string_view head);

} // namespace badput
