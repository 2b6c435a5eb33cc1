#include "core/import/logs/cluster_accounting.h"

#include "core/import/logs/sacct.h"
#include "core/import/logs/sacct_json.h"
#include "core/io/files.h"
#include "core/model/logged_jobs.h"
#include "core/model/slurm_lists.h"

namespace badput {
namespace {

SacctFilter filterOf(Facts logs, std::span<const Source> sources) {
    for (LaunchRecord& log : logs.launches) {
        if (log.jobId.empty()) {
            log.jobId = jobIdInFileName(sources[indexOf(log.where.source)].name);
        }
    }
    return std::bind_front(&LoggedJobs::mayInclude, LoggedJobs(logs.jobs, logs.launches));
}

} // namespace

bool isClusterAccounting(const Source& source) {
    return (source.format == sacctFormat.name || source.format == sacctJsonFormat.name) &&
           stateOf(source.path).size > largestAccountingOfOneRun;
}

void readClusterAccounting(Input& input, Source& source, const Facts& logs,
                           std::span<const Source> sources, RecordSink& sink) {
    const bool alone = std::ranges::none_of(sources, [](const Source& other) {
        return other.counts.records > 0 && !isClusterAccounting(other);
    });
    readAllocations(source.format == sacctFormat.name ? forEachSacctRow : forEachSacctJsonRow,
                    input, source.id, sink, source.counts,
                    alone ? SacctFilter() : filterOf(logs, sources));
}

} // namespace badput
