#include "core/words/explanation.h"

#include "core/model/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

Explanation quoted(const Report& report, Explanation explanation) {
    std::map<SourceLine, std::optional<std::string>> lines;
    for (const Evidence& evidence : explanation.evidence) {
        lines.try_emplace(evidence.where);
    }
    if (report.file != nullptr) {
        readingCase(report.file->path(), [&] { report.file->quote(lines); });
    }
    for (Evidence& evidence : explanation.evidence) {
        evidence.file = report.fileOf(evidence.where.source);
        if (const auto& line = lines[evidence.where]; line && !evidence.sharesLine) {
            evidence.text = *line;
            evidence.verbatim = true;
        }
    }
    return explanation;
}

std::string describeCulprits(const Explanation& cause) {
    constexpr std::size_t mostHosts = 4;
    std::vector<std::string> parts;
    if (!cause.hosts.empty()) {
        const auto shown = std::span(cause.hosts).first(std::min(cause.hosts.size(), mostHosts));
        const std::size_t more = cause.hosts.size() - shown.size();
        parts.push_back(fmt::format("{}{}", fmt::join(shown, ", "),
                                    more > 0 ? fmt::format(" and {} more", more) : ""));
    }
    if (!cause.ranks.empty()) {
        parts.push_back(formatRanks(cause.ranks));
    }
    return fmt::format("{}", fmt::join(parts, " · "));
}

} // namespace badput
