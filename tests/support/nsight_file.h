#pragma once

#include "core/io/sqlite.h"

namespace badput::test {

/// Writes a small database with the tables of an Nsight Systems export. Times are nanoseconds.
class NsightFile {
public:
    static constexpr std::int64_t startTime = 1'750'000'000'123'456'789;
    static constexpr std::string_view secret = "token-that-must-stay-out";

    explicit NsightFile(const Path& path);

    /// Launched at `launched` by thread `thread`, if that is given.
    NsightFile& kernel(std::string_view name, std::int64_t start, std::int64_t end,
                       std::optional<std::int64_t> launched = {}, int device = 0, int thread = 1);
    NsightFile& copy(std::int64_t start, std::int64_t end);
    NsightFile& graph(std::int64_t start, std::int64_t end);
    NsightFile& range(std::string_view name, std::int64_t start, std::optional<std::int64_t> end,
                      int device = 0);
    NsightFile& execute(const std::string& sql);

private:
    std::int64_t stringId(std::string_view text);

    Database database_;
    std::int64_t nextId_ = 100;
};

} // namespace badput::test
