#pragma once

#include "core/model/progress.h"
#include "core/model/records.h"
#include "core/rules/mappings.h"

/// Helps the user write a mapping for a log that Badput does not know.
namespace badput {

struct MappingProposal {
    Mapping mapping;
    std::vector<std::string> keys;  ///< Of its JSON or CSV rows.
    std::vector<std::string> lines; ///< A few that look like steps.
};

/// Guesses from the names of keys and the words of lines. Throws `Error`.
MappingProposal proposeMapping(const Path& file, Progress& progress);

struct MappingTrial {
    std::vector<StepRecord> steps; ///< Those at the start of the file.
    std::string problem;           ///< Why there are none, or the first line that was skipped.
    bool estimated = false;
};

MappingTrial tryMapping(const Path& file, const Mapping& mapping, Progress& progress);

} // namespace badput
