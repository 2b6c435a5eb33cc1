#pragma once

#include "core/analysis/decisions/criteria.h"
#include "core/analysis/goodput/report.h"
#include "core/analysis/views/rank_table.h"

namespace badput {

enum class Outcome : std::uint8_t { Pass, Fail, NotEnoughData };
template <>
struct Names<Outcome> {
    static constexpr std::array values{"pass", "fail", "not_enough_data"};
};

struct Judgement {
    std::string criterion;
    Outcome outcome = Outcome::NotEnoughData;
    std::string required;
    std::string measured; ///< Or what is missing.
};

/// What the criteria need beyond the report. Each is asked for only if one does.
struct RankEvidence {
    std::function<RankTable()> table;
    std::function<std::vector<Rank>()> withTelemetry;
};

/// One run of nccl-tests.
struct FabricTest {
    SourceLine where;
    std::vector<std::string> hosts;
    std::vector<const FabricRecord*> rows;
    double best = 0;
    bool wrong = false;
};

std::vector<FabricTest> fabricTestsOf(const History& history);
std::vector<Judgement> judge(const Report& report, const Criteria& criteria,
                             const RankEvidence& ranks);

} // namespace badput
