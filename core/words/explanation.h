#pragma once

#include "core/analysis/goodput/report.h"

namespace badput {

/// What every kind of cause is turned into for a reader.

struct Evidence {
    SourceLine where;
    std::string note; ///< What it shows.
    std::string text; ///< The source line or, where that was not kept, the record as stored.
    std::string file{};
    bool verbatim = false;
    std::optional<SpanPlace> span{};
    bool sharesLine = false; ///< With other records, so the part that was kept may be theirs.
};

/// Why something was lost, in words, with what proves it.
struct Explanation {
    std::string title;
    std::string text;
    std::string advice{};
    std::vector<std::string> hosts{};
    std::vector<Rank> ranks{};
    std::vector<Evidence> evidence{};
    std::span<const PeerSeries> series{};
};

/// With each piece of evidence named by its file, and replaced by its line where that is stored.
Explanation quoted(const Report& report, Explanation explanation);

Evidence cite(const Fault& fault, std::string note);
Evidence cite(const JobRecord& job, std::string note);
Evidence cite(const Phase& phase, std::string note);
Evidence cite(const JobStep& step, std::string note);

/// Adds nothing for a record that does not exist.
template <class Record>
void citeIfAny(Explanation& explanation, const Record* record, std::string note) {
    if (record != nullptr) {
        explanation.evidence.push_back(cite(*record, std::move(note)));
    }
}

/// node026 · rank 212, or empty.
std::string describeCulprits(const Explanation& cause);

} // namespace badput
