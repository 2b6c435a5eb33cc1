#include "core/import/logs/cited_lines.h"

#include "core/import/logs/console_line.h"
#include "core/io/line_reader.h"
#include "core/model/limits.h"
#include "core/model/text.h"

namespace badput {

void readCitedLines(Input& input, SourceId source, RecordSink& sink,
                    const std::function<std::optional<Time>()>& now,
                    const std::function<bool(std::string_view, std::int64_t)>& read) {
    LineReader reader(input);
    std::array<std::string_view, 3> recent;
    std::array<std::string, 3> copies;
    std::string plain;
    std::int64_t keptUpTo = 0;
    std::int64_t keepUntil = 0;
    for (LineBlock block; reader.next(block);) {
        if (now) {
            sink.facts().logBlocks.push_back({{source, block.firstLine}, block.offset, now()});
        }
        std::string_view rest = block.text();
        for (std::int64_t number = block.firstLine; !rest.empty(); ++number) {
            recent = {recent[1], recent[2], takeLine(rest)};
            keepUntil = read(withoutColour(recent[2], plain), number) ? number + 2 : keepUntil;
            for (keptUpTo = std::max(keptUpTo, number - 3);
                 number <= keepUntil && keptUpTo < number;) {
                const std::string_view text =
                    recent.at(static_cast<std::size_t>(++keptUpTo - number + 2));
                sink.add(Excerpt{{source, keptUpTo},
                                 shortened(withoutColour(text, plain), limits::excerptBytes)});
            }
        }
        if (!block.problem.empty()) {
            sink.add(Problem{{source, block.problemLine}, block.problem});
        }
        copies = {std::string(recent[0]), std::string(recent[1]), std::string(recent[2])};
        recent = {copies[0], copies[1], copies[2]};
        sink.pause();
    }
}

} // namespace badput
