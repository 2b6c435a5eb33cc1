#pragma once

#include "core/analysis/history/history.h"

/// Cites records as evidence. The text is the record as stored, until its source line replaces it.
namespace badput {

Evidence cite(const Fault& fault, std::string note);
Evidence cite(const JobRecord& job, std::string note);
Evidence cite(const Phase& phase, std::string note);
Evidence cite(const JobStep& step, std::string note);

/// Adds nothing for a record that does not exist.
template <class Record>
void citeIfAny(Cause& cause, const Record* record, std::string note) {
    if (record != nullptr) {
        cause.evidence.push_back(cite(*record, std::move(note)));
    }
}

} // namespace badput
