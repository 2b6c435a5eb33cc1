#pragma once

#include "core/analysis/goodput/report.h"
#include "core/report/data_table.h"

/// What traces show, as tables for documents and the window. They borrow from their arguments.
namespace badput {

DataTable profileTable(const TraceResults& traces);
DataTable kernelTable(const TraceResults& traces);
DataTable groupTable(const TraceResults& traces);
DataTable collectiveTable(const TraceResults& traces, const Collectives& collectives);

struct IdleGap {
    std::size_t profile = 0;
    const ActivityExample* example = nullptr;
};
/// Longest first.
std::vector<IdleGap> idleGaps(const TraceResults& traces);
DataTable gapTable(const TraceResults& traces, const std::vector<IdleGap>& gaps);

/// "+1.2 ms ± 4 µs", or how else the profile's clock stands to the others'.
std::string describeAlignment(const Profile& profile);
/// "3 (ranks 0–7)"
std::string describeGroup(const CommGroup& group);
std::string_view titleOf(Reach reach);

void addTraceSections(const Report& report, Document& document);

} // namespace badput
