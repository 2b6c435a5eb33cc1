#include "core/report/search.h"

#include "core/model/text.h"
#include "core/model/units.h"
#include "core/words/incidents.h"
#include "core/words/losses.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

namespace badput {

namespace {

bool mentions(std::string_view heading, const Explanation& cause, const std::string& query) {
    std::string all =
        fmt::format("{} {} {} {} {}", heading, cause.title, cause.text, fmt::join(cause.hosts, " "),
                    cause.ranks.empty() ? "" : formatRanks(cause.ranks));
    for (const Evidence& evidence : cause.evidence) {
        all += ' ' + evidence.text;
    }
    return lowercase(all).find(query) != std::string::npos;
}

void findSteps(const History& history, std::string query, std::vector<SearchHit>& hits) {
    static const RE2 stepQuery(R"((?:step\s*)?(\d{1,15}))");
    std::erase(query, ',');
    StepNumber number = 0;
    if (!RE2::FullMatch(query, stepQuery, &number)) {
        return;
    }
    forEachStep(history, history.window, [&](const Attempt& /*attempt*/, const Step& step) {
        if (step.first() <= number && number <= step.last) {
            hits.push_back(
                {fmt::format("Step {}{}", formatCount(number), step.kept ? "" : " (discarded)"),
                 formatTime(step.range.begin),
                 {},
                 step.range});
        }
    });
}

} // namespace

std::vector<SearchHit> search(const Report& report, std::string_view query) {
    constexpr std::size_t mostHits = 100;
    const std::string wanted = lowercase(trimmed(query));
    std::vector<SearchHit> hits;
    findSteps(*report.history, wanted, hits);
    for (const IncidentReport& entry : report.incidents) {
        if (const Explanation words = explain(report, *entry.incident);
            mentions(nameOf(entry.incident->category), words, wanted)) {
            hits.push_back({words.title,
                            "Incident, time: " + describeTime(report, *entry.incident),
                            {{}, {}, entry.index},
                            {}});
        }
    }
    for (const Loss* loss : wanted.empty() ? std::vector<const Loss*>() : largestLosses(report)) {
        for (std::size_t i = 0; const Occurrence& found : report.occurrencesOf(*loss)) {
            if (const Explanation words = explain(report, found);
                mentions(titleOf(*loss), words, wanted)) {
                hits.push_back(
                    {words.title,
                     fmt::format("{}, {}", titleOf(*loss), formatDuration(found.amount.time)),
                     {loss->id, i},
                     {}});
            }
            ++i;
        }
    }
    hits.resize(std::min(hits.size(), mostHits));
    return hits;
}

std::vector<Evidence> largestInstances(const Report& report, const Loss& loss, std::size_t most) {
    std::vector<Evidence> instances;
    for (const Occurrence& occurrence : report.occurrencesOf(loss)) {
        if (report.split && loss.layer() >= Layer::Model) {
            std::ranges::copy_if(explain(report, occurrence).evidence,
                                 std::back_inserter(instances),
                                 [](const Evidence& one) { return one.span.has_value(); });
        }
    }
    std::ranges::stable_sort(instances, std::greater(),
                             [](const Evidence& one) { return one.span->range.length(); });
    instances.resize(std::min(instances.size(), most));
    return instances;
}

} // namespace badput
