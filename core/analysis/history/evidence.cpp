#include "core/analysis/history/evidence.h"

#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {

Evidence cite(const Fault& fault, std::string note) {
    return {fault.record.where, std::move(note), fault.record.message};
}

Evidence cite(const JobRecord& job, std::string note) {
    return {job.where, std::move(note),
            fmt::format("job {} at {}", nameOf(job.event), formatTime(job.time, 3))};
}

Evidence cite(const Phase& phase, std::string note) {
    return {phase.where, std::move(note),
            fmt::format("{} from {} for {}", phase.name, formatTime(phase.range.begin, 3),
                        formatDuration(phase.range.length()))};
}

Evidence cite(const JobStep& step, std::string note) {
    return {step.where, std::move(note),
            fmt::format("step {} from {} for {}{}", step.number, formatTime(step.range.begin, 3),
                        formatDuration(step.range.length()),
                        step.ranks > 0 ? " on " + formatCount(step.ranks, "rank") : "")};
}

} // namespace badput
