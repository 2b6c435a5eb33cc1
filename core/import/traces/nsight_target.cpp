#include "core/import/traces/nsight_target.h"

#include "core/model/limits.h"
#include "core/model/text.h"

#include <fmt/format.h>

namespace badput {
namespace {

template <class Value, class... Parameters>
std::optional<Value> lookUp(const Database& database, std::string_view table,
                            std::string_view column, std::string_view condition = "1",
                            const Parameters&... parameters) {
    if (!database.hasTable(table) || !database.hasColumn(table, column)) {
        return std::nullopt;
    }
    return database.value<Value>(
        fmt::format("SELECT {} FROM {} WHERE {}", column, table, condition), parameters...);
}

JobVariables readVariables(const Database& database) {
    JobVariables kept;
    if (database.hasTable("META_DATA_CAPTURE")) {
        Statement row = database.prepare(
            "SELECT value FROM META_DATA_CAPTURE WHERE name = 'PROCESS_0:ENVIRONMENT_VARIABLE'");
        while (row.next()) {
            kept.consider(row.get<std::string_view>());
        }
    }
    const std::string joined = lookUp<std::string>(database, "TARGET_INFO_SYSTEM_ENV", "value",
                                                   "name = 'DeviceEnvironment'")
                                   .value_or("");
    for (const std::string_view assignment : split(joined, ';')) {
        kept.consider(assignment);
    }
    return kept;
}

TraceGpuRecord describeGpu(const Database& database, NsightGpu gpu) {
    const int id = nsightGpuId(database, gpu);
    const auto property = [&](std::string_view column) {
        return lookUp<std::string>(database, "TARGET_INFO_GPU", column, "id = ?", id).value_or("");
    };
    TraceGpuRecord record;
    record.process = gpu.process;
    record.device = gpu.device;
    record.name = property("name");
    record.pci = property("busLocation");
    return record;
}

} // namespace

NsightClock readNsightClock(const Database& database) {
    const auto within = [](std::optional<Duration> value, Duration most) {
        return value && *value >= Duration() && *value <= most ? value : std::nullopt;
    };
    const Duration latest = limits::latestTime.time_since_epoch();
    NsightClock clock;
    for (const std::string_view table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
        clock.shift =
            within(lookUp<Duration>(database, table, "value", "name = 'EXPORT_CONFIG_TIME_SHIFT'"),
                   latest)
                .value_or(clock.shift);
    }
    clock.origin = Time(
        within(lookUp<Duration>(database, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs"), latest)
            .value_or(clock.shift));
    clock.length =
        within(lookUp<Duration>(database, "ANALYSIS_DETAILS", "duration"), limits::longestDuration);
    return clock;
}

int nsightGpuId(const Database& database, NsightGpu gpu) {
    constexpr std::int64_t processesPerMachine = 1 << 24;
    return lookUp<int>(database, "TARGET_INFO_CUDA_DEVICE", "gpuId", "pid = ? AND cudaId = ?",
                       gpu.process % processesPerMachine, gpu.device)
        .value_or(gpu.device);
}

void readNsightTarget(const Database& database, SourceId source, const std::set<NsightGpu>& gpus,
                      Facts& facts) {
    std::vector<TraceGpuRecord> records;
    records.reserve(gpus.size());
    for (const NsightGpu gpu : gpus) {
        records.push_back(describeGpu(database, gpu));
    }
    TraceFileRecord file;
    file.source = source;
    file.host =
        lookUp<std::string>(database, "TARGET_INFO_SYSTEM_ENV", "value", "name = 'Hostname'")
            .value_or("");
    addNsightCapture(file, readVariables(database), std::move(records), facts);
}

} // namespace badput
