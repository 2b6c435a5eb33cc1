#pragma once

#include "core/model/records.h"

#include <map>

/// What the exports of Nsight Systems have in common.
namespace badput {

/// A global id holds the thread in its low 24 bits, and the process and machine above them.
constexpr std::int64_t threadsPerProcess = 1 << 24;

void setNsightThread(SpanRecord& span, std::int64_t globalTid);
std::string_view nsightCopyName(std::int64_t kind);

struct NsightGpu {
    std::int64_t process = 0;
    int device = 0;

    auto operator<=>(const NsightGpu&) const = default;
};

/// The rank and job variables. The rest of an environment may hold secrets.
struct JobVariables {
    std::map<std::string, std::string, std::less<>> values;

    /// Keeps `KEY=value` if the key is listed.
    void consider(std::string_view assignment);
    std::optional<int> number(std::string_view key) const;
};

/// Adds a trace, its GPUs and the settings that they imply.
void addTraceFile(const TraceFileRecord& file, std::vector<TraceGpuRecord> gpus,
                  std::optional<int> worldSize, Facts& facts);

/// The same, with the rank and the size of the job taken from `variables`.
void addNsightCapture(TraceFileRecord file, const JobVariables& variables,
                      std::vector<TraceGpuRecord> gpus, Facts& facts);

} // namespace badput
