#include "core/io/text_output.h"
#include "core/model/units.h"
#include "core/run/run.h"
#include "tests/bench/benches.h"

#include <fmt/format.h>
#include <unistd.h>

namespace badput::bench {
namespace {

void viewConsoleLog(benchmark::State& state, const std::string& search) {
    const TemporaryFile log = TemporaryFile::scratch();
    writeConsoleLog(log.path(), state.range(0));
    Progress progress;
    const auto run = Run::open(std::vector{log.path()}, {}, progress);
    while (state.KeepRunning()) {
        benchmark::DoNotOptimize(run->log({{}, run->history().window.middle(), search}, progress));
    }
}

} // namespace

/// Each step has its line, twelve timers, and a line from each of 64
/// ranks.
void writeConsoleLog(const Path& file, std::int64_t steps) {
    TextOutput output(file);
    output.write(" 0: using world size: 64, data-parallel size: 64\n");
    for (std::int64_t step = 1; step <= steps; ++step) {
        const std::string stamp =
            formatTime(Time(std::chrono::seconds(1'770'000'000 + 2 * step)), 6);
        std::string text = fmt::format("63:  [{}] iteration {:8}/ 9000000 | consumed samples: "
                                       "{:12} | elapsed time per iteration (ms): 1999.{} | "
                                       "learning rate: 5.148401E-05 | global batch size:   336 | "
                                       "lm loss: 2.{:06}E+00 | grad norm: 0.128 |\n"
                                       "63: (min, max) time across ranks (ms):\n",
                                       stamp, step, 336 * step, step % 10, step * 7919 % 1'000'000);
        for (int timer = 0; timer < 12; ++timer) {
            text += fmt::format(
                "63:     timer-{:02} ...............................: (473.16, 503.{:02})\n", timer,
                (step + timer) % 100);
        }
        for (int rank = 0; rank < 64; ++rank) {
            text += rank % 2 == 0
                        ? fmt::format("{0:2}: [Rank {0}] (after {1} iterations) memory (MB) | "
                                      "allocated: 4327.91 | max allocated: 43476.05\n",
                                      rank, step)
                        : fmt::format("{0:2}: [rank{0}]:{1} - \x1b[32mINFO\x1b[0m - loader: shard "
                                      "{2} of /data/fineweb/part-{0:05}.bin is ready\n",
                                      rank, stamp, step);
        }
        output.write(text);
    }
    output.finish();
}

void registerLogBenches() {
    for (auto* bench :
         {benchmark::RegisterBenchmark("log_page", viewConsoleLog, ""),
          benchmark::RegisterBenchmark("log_search", viewConsoleLog, "shard 123456 of")}) {
        bench->Arg(250'000)->UseRealTime()->Unit(benchmark::kMillisecond)->Iterations(1);
    }
}

} // namespace badput::bench
