#include "core/io/input.h"
#include "core/io/line_reader.h"
#include "core/io/subprocess.h"
#include "tests/bench/benches.h"

#include <simdjson.h>
#include <sys/resource.h>

namespace badput::bench {
namespace {

/// The baseline: one thread reads every number of every line, and keeps nothing.
void bareSimdjson(benchmark::State& state, const Path& events) {
    while (state.KeepRunning()) {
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
    countBytes(state, events);
}

} // namespace

void countBytes(benchmark::State& state, const Path& events) {
    state.counters["MB"] =
        benchmark::Counter(static_cast<double>(std::filesystem::file_size(events)) / 1e6,
                           benchmark::Counter::kIsIterationInvariantRate);
}

/// The whole command, as a process of its own so that its memory can be read.
void timeReport(benchmark::State& state, const Path& events, bool cached) {
    const TemporaryFile log = TemporaryFile::scratch();
    const auto run = [&] {
        Progress progress;
        if (runProgram({BADPUT_BINARY, "report", events.string(), "--format", "json"}, log.path(),
                       progress) != 0) {
            state.SkipWithError("badput report failed");
        }
    };
    run();
    while (state.KeepRunning()) {
        if (!cached) {
            state.PauseTiming();
            std::filesystem::remove_all(cacheFolder());
            state.ResumeTiming();
        }
        run();
    }
    if (!cached) {
        countBytes(state, events);
        rusage usage{};
        getrusage(RUSAGE_CHILDREN, &usage);
        state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
        state.counters["case_percent"] =
            100 *
            static_cast<double>(std::filesystem::directory_iterator(cacheFolder())->file_size()) /
            static_cast<double>(std::filesystem::file_size(events));
    }
}

void registerImportBenches(const Path& events) {
    for (auto* bench :
         {benchmark::RegisterBenchmark("bare_simdjson", bareSimdjson, events),
          benchmark::RegisterBenchmark("import_and_report", timeReport, events, false),
          benchmark::RegisterBenchmark("report_again", timeReport, events, true)}) {
        bench->UseRealTime()
            ->Unit(benchmark::kMillisecond)
            ->Iterations(1)
            ->Repetitions(7)
            ->DisplayAggregatesOnly();
    }
}

} // namespace badput::bench
