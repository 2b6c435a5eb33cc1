#pragma once

#include "core/analysis/goodput/report.h"

namespace badput {

enum class ReportFormat : std::uint8_t { Text, Json, Markdown, Csv };
template <>
struct Names<ReportFormat> {
    static constexpr std::array values{"text", "json", "md", "csv"};
};

std::string writeReport(const Report& report, ReportFormat format);

} // namespace badput
