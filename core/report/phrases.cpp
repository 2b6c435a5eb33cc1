#include "core/report/phrases.h"

#include "core/model/text.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {
namespace {

std::string dotted(const std::vector<std::string>& parts) {
    return fmt::format("{}", fmt::join(parts, " · "));
}

} // namespace

std::string describeRun(const Report& report) {
    std::vector<std::string> parts;
    const std::string gpu = report.settings.text("gpu");
    if (const auto gpus = report.settings.number("gpus")) {
        parts.push_back(formatAmount(*gpus) + (gpu.empty() ? " GPUs" : " × " + gpu));
    } else if (!gpu.empty()) {
        parts.push_back(gpu);
    }
    for (const auto& [key, name] : {std::pair{"tp", "TP"}, {"pp", "PP"}, {"dp", "DP"}, {"cp", "CP"}, {"ep", "EP"}}) {
        if (const double degree = report.settings.number(key).value_or(1); degree > 1) {
            parts.push_back(fmt::format("{} {}", name, degree));
        }
    }
    parts.push_back(formatDuration(report.window.length()));
    return dotted(parts);
}

std::string runTitle(const Report& report) {
    return report.title + (report.simulated() ? " (simulated)" : "");
}

std::string describeGoodput(const Report& report) {
    const Goodput& goodput = report.goodput;
    return fmt::format("Goodput {} = infra {} × framework {} × model (MFU) {}", formatPercent(goodput.total),
                       formatPercent(goodput.infra), formatPercent(goodput.framework),
                       formatPercent(goodput.model));
}

std::string describeAmount(const Report& report, const Amount& amount) {
    std::vector<std::string> parts{formatDuration(amount.time)};
    if (const auto hours = report.gpuHoursOf(amount)) {
        parts.push_back(formatAmount(*hours) + " GPU-h");
    }
    if (const auto cost = report.costOf(amount)) {
        parts.push_back(formatMoney(*cost));
    }
    return dotted(parts);
}

std::string describeBasis(const Loss& loss) {
    return fmt::format("{}{}{}", nameOf(loss.basis), loss.basisNote.empty() ? "" : ": ", loss.basisNote);
}

std::string describeCulprits(const Cause& cause) {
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
    return dotted(parts);
}

std::string describeOrigin(const Report& report, const Setting& setting) {
    static constexpr std::array names{"assumed", "worked out from the others", "table of GPU peaks",
                                      "trace",   "run record",                 "set by you"};
    const char* name = names.at(indexOf(setting.origin));
    return setting.where ? fmt::format("{}, {}", name,
                                       formatPlace(report.fileOf(setting.where->source), setting.where->line))
                         : name;
}

std::string describeSources(const Report& report) {
    RecordCounts counts;
    std::int64_t unread = 0;
    for (const Source& source : report.sources) {
        counts += source.counts;
        unread += source.counts.records == 0 ? 1 : 0;
    }
    std::vector<std::string> parts{formatCount(std::ssize(report.sources) - unread, "source"),
                                   formatCount(counts.records, "record")};
    if (counts.skipped > 0) {
        parts.push_back(formatCount(counts.skipped, "record") + " skipped");
    }
    if (unread > 0) {
        parts.push_back(formatCount(unread, "file") + " not read");
    }
    return dotted(parts);
}

std::string describeProblem(const ReportedProblem& problem) {
    return problem.file.empty()
               ? problem.message
               : fmt::format("{}: {}", formatPlace(problem.file, problem.where.line), problem.message);
}

} // namespace badput
