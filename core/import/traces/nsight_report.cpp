#include "core/import/traces/nsight_report.h"

#include "core/import/traces/nsight_sqlite.h"
#include "core/io/subprocess.h"
#include "core/model/text.h"

#include <fmt/format.h>

#include <fstream>

namespace badput {
namespace {

bool isNsightReport(std::string_view head) {
    return head.starts_with("NVIDIA Tegra Profiler Report");
}

std::string lastLineOf(const Path& log) {
    std::ifstream in(log);
    std::string last;
    for (std::string line; std::getline(in, line);) {
        if (!trimmed(line).empty()) {
            last = trimmed(line);
        }
    }
    return shortened(last, 300);
}

void readNsightReport(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts) {
    // nsys goes by the extension, and the file may have been renamed or compressed.
    Path report = std::filesystem::absolute(input.asFile());
    std::optional<TemporaryFile> link;
    if (report.extension() != ".nsys-rep" && report.extension() != ".qdrep") {
        link = TemporaryFile::scratch(".nsys-rep");
        std::filesystem::remove(link->path());
        std::filesystem::create_symlink(report, link->path());
        report = link->path();
    }
    const TemporaryFile exported = TemporaryFile::scratch(".sqlite");
    const TemporaryFile log = TemporaryFile::scratch();
    const auto exitCode = runProgram({"nsys", "export", "--type", "sqlite", "--include-json=true",
                                      "--force-overwrite=true", "--output",
                                      exported.path().string(), report.string()},
                                     log.path(), input.progress());
    const std::string command = fmt::format("nsys export --type sqlite --include-json=true {}",
                                            shellWord(input.path().string()));
    if (!exitCode) {
        throw Error(fmt::format("is an Nsight Systems report, and nsys is not on the PATH. Where "
                                "it is installed, run this and open the .sqlite file: {}",
                                command));
    }
    std::error_code ignored;
    if (*exitCode != 0 || std::filesystem::file_size(exported.path(), ignored) == 0) {
        throw Error(fmt::format("nsys could not export it (exit {}: {}). With an nsys at least as "
                                "new as the one that captured it, run: {}",
                                *exitCode, lastLineOf(log.path()), command));
    }
    readNsightDatabase(exported.path(), source, sink, counts, input.progress());
}

} // namespace

const Format nsightReportFormat{"nsight-report", isNsightReport, nullptr, readNsightReport};

} // namespace badput
