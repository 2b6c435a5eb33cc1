#include "core/import/text_lines.h"

#include "core/model/text.h"

namespace badput {

void forEachTextLine(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts,
                     const std::function<std::string(std::string_view, std::int64_t)>& visit) {
    LineReader reader(input);
    for (LineBlock block; reader.next(block);) {
        std::string_view rest = block.text();
        for (std::int64_t number = block.firstLine; !rest.empty(); ++number) {
            const std::string_view line = trimmed(takeLine(rest));
            if (std::string problem = line.empty() ? "" : visit(line, number); !problem.empty()) {
                ++counts.skipped;
                sink.add(Problem{{source, number}, std::move(problem)});
            }
        }
        if (!block.problem.empty()) {
            sink.add(Problem{{source, block.problemLine}, block.problem});
        }
    }
}

} // namespace badput
