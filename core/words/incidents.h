#pragma once

#include "core/words/causes.h"

namespace badput {

std::string_view titleOf(Category category);
std::string_view titleOf(Persistence persistence);
std::string_view titleOf(FailureGroup group);
/// Its title without the place.
std::string kindOf(const Incident& incident);

/// Whether it is an exception of the program, for which nothing suggests that its host is to blame.
bool isErrorOfProgram(const Incident& incident);
/// "GPU fell off the bus on node7"
std::string titleOf(const Incident& incident);
/// Whether its time comes from an error or a last step that has no timestamp.
bool isTimeEstimated(const Report& report, const Incident& incident);
/// Whether its time means anything, as a date or counted from the start of a log without a clock.
bool isTimeKnown(const Report& report, const Incident& incident);
/// "2026-03-01 10:00:00", with "about" if it is an estimate, or "unknown".
std::string describeTime(const Report& report, const Incident& incident);
/// Short enough for the timeline.
std::string labelOf(const Incident& incident);
Explanation explain(const Report& report, const Incident& incident);

std::string titleOf(const Story::Part& part);
std::string titleOf(const Story::Moment& moment);
/// Of hosts, versions and arguments.
std::vector<std::string> describeChanges(const RestartChanges& change);
/// Its text and, if it is on no incident any more, what else the user had said.
std::string describeNote(const PlacedNote& placed);

} // namespace badput
