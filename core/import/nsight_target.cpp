#include "core/import/nsight_target.h"

#include "core/io/decimal.h"
#include "core/model/limits.h"
#include "core/model/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace badput {
namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

/// Strongest first.
constexpr std::array<std::string_view, 5> rankVariables{"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                                        "PMI_RANK", "SLURM_PROCID"};
/// With `rankVariables`, all that is kept of the environment: the rest may hold secrets.
constexpr std::array<std::string_view, 4> jobVariables{"LOCAL_RANK", "PMI_LOCAL_RANK", "WORLD_SIZE",
                                                       "CUDA_VISIBLE_DEVICES"};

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

void keepIfListed(std::string_view assignment, Variables& kept) {
    static const RE2 form(R"re((\w+)="?([\w,/-]*)"?)re");
    std::string key;
    std::string value;
    if (RE2::FullMatch({assignment.data(), assignment.size()}, form, &key, &value) &&
        (std::ranges::count(rankVariables, key) + std::ranges::count(jobVariables, key) > 0)) {
        kept.try_emplace(key, value);
    }
}

Variables readVariables(const Database& database) {
    Variables kept;
    if (database.hasTable("META_DATA_CAPTURE")) {
        Statement row = database.prepare(
            "SELECT value FROM META_DATA_CAPTURE WHERE name = 'PROCESS_0:ENVIRONMENT_VARIABLE'");
        while (row.next()) {
            keepIfListed(row.get<std::string_view>(), kept);
        }
    }
    const std::string joined = lookUp<std::string>(database, "TARGET_INFO_SYSTEM_ENV", "value",
                                                   "name = 'DeviceEnvironment'")
                                   .value_or("");
    for (const std::string_view assignment : split(joined, ';')) {
        keepIfListed(assignment, kept);
    }
    return kept;
}

std::optional<int> numberIn(const Variables& variables, std::string_view key) {
    const auto variable = variables.find(key);
    const auto number =
        variable == variables.end() ? std::nullopt : Decimal::parse(variable->second);
    const std::int64_t value = number ? number->times10(0).value_or(-1) : -1;
    return value >= 0 && value <= limits::highestRank ? std::optional(static_cast<int>(value))
                                                      : std::nullopt;
}

TraceGpuRecord describeGpu(const Database& database, NsightGpu gpu) {
    // Events carry the CUDA ordinal, which need not be the id in the table of GPUs.
    constexpr std::int64_t processesPerMachine = 1 << 24;
    const int id =
        lookUp<int>(database, "TARGET_INFO_CUDA_DEVICE", "gpuId", "pid = ? AND cudaId = ?",
                    gpu.process % processesPerMachine, gpu.device)
            .value_or(gpu.device);
    const auto property = [&](std::string_view column) {
        return lookUp<std::string>(database, "TARGET_INFO_GPU", column, "id = ?", id).value_or("");
    };
    TraceGpuRecord record;
    record.process = gpu.process;
    record.device = gpu.device;
    record.name = property("name");
    record.pci = property("busLocation");
    record.host =
        lookUp<std::string>(database, "TARGET_INFO_SYSTEM_ENV", "value", "name = 'Hostname'")
            .value_or("");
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

void readNsightTarget(const Database& database, SourceId source, const std::set<NsightGpu>& gpus,
                      Facts& facts) {
    const Variables variables = readVariables(database);
    for (const auto& [key, value] : variables) {
        facts.variables.push_back({source, key, value});
    }
    const auto addSetting = [&](const char* key, std::string value) {
        facts.settings.push_back({key, std::move(value), std::nullopt, Origin::Trace, {source, 0}});
    };
    if (const int worldSize = numberIn(variables, "WORLD_SIZE").value_or(0); worldSize > 0) {
        addSetting("gpus", std::to_string(worldSize));
    }
    for (const NsightGpu gpu : gpus) {
        TraceGpuRecord record = describeGpu(database, gpu);
        record.source = source;
        // The variables are the launched command's. With several GPUs that was a launcher.
        for (const std::string_view key : rankVariables) {
            if (gpus.size() == 1 && !record.rank) {
                record.rank = numberIn(variables, key);
            }
        }
        if (!record.name.empty()) {
            addSetting("gpu", record.name);
        }
        facts.traceGpus.push_back(std::move(record));
    }
}

} // namespace badput
