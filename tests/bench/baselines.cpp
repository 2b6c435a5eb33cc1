#include "core/io/input.h"
#include "core/io/line_reader.h"
#include "core/io/sqlite.h"
#include "tests/bench/benches.h"

#include <benchmark/benchmark.h>
#include <simdjson.h>

namespace badput::bench {

void passOverLines(const Path& events) {
    Progress progress;
    Input input(events, progress);
    LineReader reader(input);
    simdjson::ondemand::parser parser;
    for (LineBlock block; reader.next(block);) {
        for (std::string_view rest = block.text(); !rest.empty();) {
            const std::string_view line = takeLine(rest);
            simdjson::ondemand::document record =
                parser.iterate(line, line.size() + LineBlock::padding);
            for (auto field : record.get_object()) {
                benchmark::DoNotOptimize(field.value().get_double());
            }
        }
    }
}

void passOverTrace(const Path& trace) {
    static simdjson::ondemand::parser parser;
    const simdjson::padded_string text = simdjson::padded_string::load(trace.string());
    simdjson::ondemand::document document = parser.iterate(text);
    for (auto event : document["traceEvents"]) {
        for (auto member : event.get_object()) {
            simdjson::ondemand::value value = member.value();
            if (value.type() == simdjson::ondemand::json_type::object) {
                for (auto argument : value.get_object()) {
                    benchmark::DoNotOptimize(argument.value().get_int64());
                }
            } else if (value.type() == simdjson::ondemand::json_type::string) {
                benchmark::DoNotOptimize(value.get_string());
            } else {
                benchmark::DoNotOptimize(value.get_double());
            }
        }
    }
}

void scanTables(const Path& file) {
    const Database database(file, Database::Mode::Input);
    for (Statement table =
             database.prepare("SELECT name, sql FROM sqlite_master WHERE type = 'table'");
         table.next();) {
        const auto columns = std::ranges::count(table.get<std::string_view>(1), ',') + 1;
        for (Statement row = database.prepare("SELECT * FROM " + table.get<std::string>(0));
             row.next();) {
            for (int column = 0; column < columns; ++column) {
                benchmark::DoNotOptimize(row.get<std::int64_t>(column));
            }
        }
    }
}

} // namespace badput::bench
