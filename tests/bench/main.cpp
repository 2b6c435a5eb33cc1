#include "tests/bench/benches.h"

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
    using namespace badput;
    benchmark::Initialize(&argc, argv);
    if (argc > 2 || (argc == 2 && !std::filesystem::is_regular_file(argv[1]))) {
        std::cerr << "usage: packaging/bench [EVENTS.jsonl] [--benchmark_filter=REGEX]\n";
        return 2;
    }
    // The benchmarks clear the cache, which must not be the user's.
    const TemporaryFile name = TemporaryFile::scratch();
    const Path cache = name.path().string() + ".cache";
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
    if (argc == 2) {
        bench::registerImportBenches(argv[1]);
    }
    bench::registerLogBenches();
    bench::registerTraceBenches();
    bench::registerDetectionBenches();
    benchmark::RunSpecifiedBenchmarks();
    std::filesystem::remove_all(cache);
    return 0;
}
