#pragma once

#include "core/io/sqlite.h"
#include "core/model/records.h"

#include <map>

namespace badput {

/// Reads the communicator and message size that NCCL attaches to its NVTX ranges.
class NcclPayloads {
public:
    explicit NcclPayloads(const Database& database);

    /// From the span's JSON detail or else from `binary`. The span borrows from this until the next
    /// call.
    void describe(SpanRecord& span, std::int64_t domain, std::string_view binary);
    /// Adds the communicators that were seen.
    void addGroups(SourceId source, Facts& facts) const;

private:
    struct Field {
        std::string name;
        std::size_t offset = 0;
        std::size_t bytes = 0;
    };

    std::string decode(std::int64_t domain, std::string_view binary) const;

    std::map<std::pair<std::int64_t, std::uint64_t>, std::vector<Field>> schemas_;
    std::map<std::pair<std::int64_t, std::string>, std::optional<int>> sizes_;
    std::string decoded_;
};

} // namespace badput
