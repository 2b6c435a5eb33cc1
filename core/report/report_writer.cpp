#include "core/report/report_writer.h"

#include "core/report/csv.h"
#include "core/report/json.h"
#include "core/report/summary.h"

namespace badput {

std::string writeReport(const Report& report, ReportFormat format) {
    switch (format) {
    case ReportFormat::Json: return reportAsJson(report);
    case ReportFormat::Csv: return waterfallAsCsv(report);
    case ReportFormat::Markdown: return toMarkdown(summarise(report));
    case ReportFormat::Text: break;
    }
    return toText(summarise(report));
}

} // namespace badput
