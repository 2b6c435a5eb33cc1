#include "core/import/traces/chrome_header.h"

#include "core/import/reading/json_objects.h"
#include "core/import/traces/nsight_common.h"
#include "core/io/patterns.h"
#include "core/model/limits.h"

#include <nlohmann/json.hpp>

namespace badput {
namespace {

using nlohmann::json;

json objectAfter(std::string_view text, std::size_t from) {
    text.remove_prefix(std::min(text.find('{', from), text.size()));
    const json object =
        json::parse(text.substr(0, JsonObjectScanner().endOfObject(text)), nullptr, false);
    return object.is_object() ? object : json::object();
}

std::optional<int> rankNumberIn(const json& object, const char* key) {
    const json value = object.is_object() ? object.value(key, json()) : json();
    return value.is_number_integer() && value >= 0 && value <= limits::highestRank + 1
               ? std::optional(value.get<int>())
               : std::nullopt;
}

std::string textIn(const json& object, const char* key) {
    const json value = object.is_object() ? object.value(key, json("")) : json("");
    return value.is_string() ? value.get<std::string>() : value.dump();
}

/// A kernel's device may match no id in the list; all the GPUs of a host are alike.
std::string gpuNameIn(std::string_view text) {
    const std::size_t list = text.find(R"("deviceProperties")");
    const bool any = list != std::string_view::npos && text.find('{', list) < text.find(']', list);
    return any ? textIn(objectAfter(text, list), "name") : "";
}

} // namespace

std::string wholeRankList(std::string_view text) {
    static const RE2 list(R"(\[\s*\d{1,7}(?:\s*,\s*\d{1,7})*\s*\])");
    return matches(text, list) ? std::string(text) : std::string();
}

void readChromeHeader(std::string_view text, SourceId source, const std::set<int>& devices,
                      Facts& facts) {
    static const RE2 baseTime(R"re("baseTimeNanoseconds"\s*:\s*"?(\d{1,19}))re", RE2::Latin1);
    static const RE2 hostName(R"re("host_name"\s*:\s*"([\w.-]*)")re", RE2::Latin1);
    static const RE2 simulated(R"("simulated"\s*:\s*true)", RE2::Latin1);
    const json job = objectAfter(text, text.find(R"("distributedInfo")"));

    TraceFileRecord file{source, {}, rankNumberIn(job, "rank"), {}, {}, true};
    if (std::int64_t base = 0;
        contains(text, baseTime, &base) && Time(Duration(base)) < limits::latestTime) {
        file.base = Duration(base);
    }
    contains(text, hostName, &file.host);
    if (contains(text, simulated)) {
        facts.settings.push_back({"simulated", "true", std::nullopt, Origin::Trace, {source, 0}});
    }

    std::vector<TraceGpuRecord> gpus;
    gpus.reserve(devices.size());
    for (const int device : devices) {
        gpus.push_back({source, 0, device, gpuNameIn(text), {}, {}, {}});
    }
    addTraceFile(file, std::move(gpus),
                 devices.empty() ? std::nullopt : rankNumberIn(job, "world_size"), facts);

    for (const json& group : job.value("pg_config", json::array())) {
        facts.traceGroups.push_back({source, 0, textIn(group, "pg_name"), textIn(group, "pg_desc"),
                                     wholeRankList(textIn(group, "ranks")),
                                     rankNumberIn(group, "pg_size")});
    }
}

} // namespace badput
