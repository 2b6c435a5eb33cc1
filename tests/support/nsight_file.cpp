#include "tests/support/nsight_file.h"

#include <fmt/format.h>

#include <fstream>

namespace badput::test {
namespace {

Path created(const Path& path) {
    const std::ofstream file(path);
    return path;
}

/// Each device is driven by a process of its own.
std::int64_t globalId(int device, int thread) {
    return (std::int64_t{500} + device) * (1 << 24) + thread;
}

} // namespace

NsightFile::NsightFile(const Path& path) : database_(created(path), Database::Mode::WriteNew) {
    constexpr std::string_view gpuColumns =
        R"(start, "end", deviceId, streamId, correlationId, globalPid)";
    database_.execute(fmt::format(R"(
        CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL({0}, demangledName, shortName);
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY({0}, bytes, copyKind);
        CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE({0}, graphId);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, "end", globalTid, correlationId, nameId);
        CREATE TABLE NVTX_EVENTS(start, "end", eventType, text, textId, globalTid);
        CREATE TABLE TARGET_INFO_GPU(id, name, busLocation);
        CREATE TABLE TARGET_INFO_SYSTEM_ENV(name, value);
        CREATE TABLE TARGET_INFO_SESSION_START_TIME(utcEpochNs);
        INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES({1});
        INSERT INTO StringIds VALUES(1, 'API_KEY={2}');
        INSERT INTO TARGET_INFO_GPU VALUES(0, 'NVIDIA H200', '0000:1a:00.0'), (1, 'NVIDIA H200', '0000:1b:00.0');
        INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES('Hostname', 'gpu-3'),
            ('DeviceEnvironment', 'MY_RANK=9;API_KEY={2};RANK=5;WORLD_SIZE=16');)",
                                  gpuColumns, startTime, secret));
}

std::int64_t NsightFile::stringId(std::string_view text) {
    database_.prepare("INSERT INTO StringIds VALUES(?, ?)").run(++nextId_, text);
    return nextId_;
}

NsightFile& NsightFile::kernel(std::string_view name, std::int64_t start, std::int64_t end,
                               std::optional<std::int64_t> launched, int device, int thread) {
    const std::int64_t id = stringId(name);
    database_.prepare("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES(?, ?, ?, 7, ?, ?, ?, ?)")
        .run(start, end, device, id, globalId(device, 0), id, id);
    if (launched) {
        database_.prepare("INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES(?, ?, ?, ?, ?)")
            .run(*launched, *launched + 1, globalId(device, thread), id,
                 stringId("cudaLaunchKernel"));
    }
    return *this;
}

NsightFile& NsightFile::copy(std::int64_t start, std::int64_t end) {
    return execute(
        fmt::format("INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES({}, {}, 0, 8, 0, {}, 4096, 1)",
                    start, end, globalId(0, 0)));
}

NsightFile& NsightFile::graph(std::int64_t start, std::int64_t end) {
    return execute(
        fmt::format("INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES({}, {}, 0, 7, 0, {}, 2)",
                    start, end, globalId(0, 0)));
}

NsightFile& NsightFile::range(std::string_view name, std::int64_t start,
                              std::optional<std::int64_t> end, int device) {
    database_.prepare("INSERT INTO NVTX_EVENTS VALUES(?, ?, 59, NULL, ?, ?)")
        .run(start, end, stringId(name), globalId(device, 1));
    return *this;
}

NsightFile& NsightFile::execute(const std::string& sql) {
    database_.execute(sql);
    return *this;
}

} // namespace badput::test
