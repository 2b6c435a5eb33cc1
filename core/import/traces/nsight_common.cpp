#include "core/import/traces/nsight_common.h"

#include "core/io/decimal.h"
#include "core/io/patterns.h"
#include "core/model/limits.h"

#include <algorithm>

namespace badput {
namespace {

/// Strongest first.
constexpr std::array<std::string_view, 5> rankVariables{"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                                        "PMI_RANK", "SLURM_PROCID"};
constexpr std::array<std::string_view, 4> otherVariables{"LOCAL_RANK", "PMI_LOCAL_RANK",
                                                         "WORLD_SIZE", "CUDA_VISIBLE_DEVICES"};

} // namespace

void setNsightThread(SpanRecord& span, std::int64_t globalTid) {
    span.process = globalTid / threadsPerProcess;
    span.lane = globalTid % threadsPerProcess;
}

std::string_view nsightCopyName(std::int64_t kind) {
    switch (kind) {
    case 1: return "Copy, host to device";
    case 2: return "Copy, device to host";
    case 8: return "Copy, device to device";
    case 10: return "Copy, peer to peer";
    case 11:
    case 12:
    case 13: return "Copy, unified memory";
    default: return "Copy";
    }
}

void JobVariables::consider(std::string_view assignment) {
    static const RE2 form(R"re((\w+)="?([\w,/-]*)"?)re");
    std::string key;
    std::string value;
    if (matches(assignment, form, &key, &value) &&
        (std::ranges::count(rankVariables, key) + std::ranges::count(otherVariables, key) > 0)) {
        values.try_emplace(key, value);
    }
}

std::optional<int> JobVariables::number(std::string_view key) const {
    const auto variable = values.find(key);
    const auto parsed = variable == values.end() ? std::nullopt : Decimal::parse(variable->second);
    const std::int64_t value = parsed ? parsed->times10(0).value_or(-1) : -1;
    return value >= 0 && value <= limits::highestRank ? std::optional(static_cast<int>(value))
                                                      : std::nullopt;
}

void addTraceFile(const TraceFileRecord& file, std::vector<TraceGpuRecord> gpus,
                  std::optional<int> worldSize, Facts& facts) {
    const auto addSetting = [&](const char* key, std::string value) {
        facts.settings.push_back(
            {key, std::move(value), std::nullopt, Origin::Trace, {file.source, 0}});
    };
    if (worldSize > 0) {
        addSetting("gpus", std::to_string(*worldSize));
    }
    for (TraceGpuRecord& gpu : gpus) {
        gpu.source = file.source;
        gpu.host = file.host;
        gpu.rank = file.rank;
        if (!gpu.name.empty()) {
            addSetting("gpu", gpu.name);
        }
        facts.traceGpus.push_back(std::move(gpu));
    }
    facts.traceFiles.push_back(file);
}

void addNsightCapture(TraceFileRecord file, const JobVariables& variables,
                      std::vector<TraceGpuRecord> gpus, Facts& facts) {
    for (const auto& [key, value] : variables.values) {
        facts.variables.push_back({file.source, key, value});
    }
    // The variables are the launched command's. With several GPUs that was a launcher.
    for (const std::string_view key : rankVariables) {
        if (gpus.size() <= 1 && !file.rank) {
            file.rank = variables.number(key);
        }
    }
    addTraceFile(file, std::move(gpus), variables.number("WORLD_SIZE"), facts);
}

} // namespace badput
