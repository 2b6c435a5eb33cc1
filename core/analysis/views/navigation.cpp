#include "core/analysis/views/navigation.h"

#include "core/analysis/history/ledger.h"
#include "core/model/text.h"
#include "core/model/units.h"

#include <fmt/format.h>
#include <re2/re2.h>

namespace badput {
namespace {

bool mentions(std::string_view heading, const Cause& cause, const std::string& query) {
    std::string all = fmt::format("{} {} {} {} {}", heading, cause.title, cause.explanation,
                                  fmt::join(cause.hosts, " "),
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

template <class Fits>
Focus firstOccurrence(const Report& report, std::optional<LossId> id, Fits fits) {
    const Loss* loss = id ? report.find(*id) : nullptr;
    for (std::size_t i = 0; loss != nullptr && i < loss->occurrences.size(); ++i) {
        if (fits(loss->occurrences[i])) {
            return {id, i};
        }
    }
    return {};
}

template <class Entry>
std::vector<const Entry*> costliest(const std::vector<Entry>& entries, std::size_t most) {
    std::vector<const Entry*> sorted(entries.size());
    std::ranges::transform(entries, sorted.begin(), [](const Entry& entry) { return &entry; });
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const Entry* entry) { return entry->lost.weight; });
    sorted.resize(std::min(sorted.size(), most));
    return sorted;
}

} // namespace

Focused resolve(const Report& report, const Focus& focus) {
    Focused found;
    found.loss = focus.loss ? report.find(*focus.loss) : nullptr;
    if (found.loss != nullptr && focus.occurrence &&
        *focus.occurrence < found.loss->occurrences.size()) {
        found.occurrence = &found.loss->occurrences[*focus.occurrence];
    }
    const auto incident =
        std::ranges::find(report.incidents, focus.incident, &IncidentReport::index);
    found.incident = incident == report.incidents.end() ? nullptr : &*incident;
    return found;
}

std::vector<TimeRange> rangesOf(const Report& report, const Focus& focus) {
    const Focused found = resolve(report, focus);
    if (found.loss != nullptr) {
        return found.occurrence != nullptr ? found.occurrence->ranges : found.loss->ranges();
    }
    std::vector<TimeRange> ranges;
    for (const Loss& loss : report.waterfall) {
        for (const Occurrence& occurrence : loss.occurrences) {
            if (focus.incident && occurrence.incident == focus.incident) {
                ranges.insert(ranges.end(), occurrence.ranges.begin(), occurrence.ranges.end());
            }
        }
    }
    return uniteRanges(std::move(ranges));
}

Focus focusAt(const History& history, const Report& report, Time time) {
    const auto moment = momentAt(history, time);
    if (moment && moment->step != nullptr && !moment->step->slowdowns.empty()) {
        const std::size_t largest =
            std::ranges::max(moment->step->slowdowns, {}, &StepSlowdown::share).finding;
        return focusOnFinding(history, report, history.findings[largest]);
    }
    return firstOccurrence(report, moment ? lossOf(moment->interval.state) : std::nullopt,
                           [&](const Occurrence& occurrence) {
                               return std::ranges::any_of(occurrence.ranges, [&](TimeRange r) {
                                   return r.contains(time);
                               });
                           });
}

Focus focusOnFinding(const History& history, const Report& report, const Finding& finding) {
    const auto index = static_cast<std::size_t>(&finding - history.findings.data());
    return firstOccurrence(report, lossOf(finding.cause),
                           [&](const Occurrence& o) { return o.finding == index; });
}

Focus focusOnRank(const Report& report, Rank rank, std::optional<Time> time) {
    const auto blames = [&](const Occurrence& o) {
        return std::ranges::binary_search(o.cause.ranks, rank) &&
               (!time || o.ranges.front().unitedWith(o.ranges.back()).contains(*time));
    };
    const Focus slow = firstOccurrence(report, LossId::Straggler, blames);
    return slow.loss ? slow : firstOccurrence(report, LossId::DataStall, blames);
}

std::vector<const SlowdownReport*> costliestSlowdowns(const Report& report, std::size_t most) {
    return costliest(report.slowdowns, most);
}

Focus focusOf(const History& history, const Report& report, const Mark& mark) {
    if (mark.incident) {
        return {{}, {}, mark.incident};
    }
    // A save is marked where it ends.
    return focusAt(history, report,
                   mark.kind == MarkKind::Load ? mark.time : mark.time - Duration(1));
}

std::vector<const IncidentReport*> costliestIncidents(const Report& report, std::size_t most) {
    std::vector<const IncidentReport*> incidents = costliest(report.incidents, most);
    std::ranges::sort(incidents, {}, &IncidentReport::index);
    return incidents;
}

std::vector<const Loss*> largestLosses(const Report& report) {
    std::vector<const Loss*> losses;
    for (const Loss& loss : report.waterfall) {
        if (loss.id != LossId::Useful) {
            losses.push_back(&loss);
        }
    }
    std::ranges::stable_sort(losses, std::greater(),
                             [](const Loss* loss) { return loss->amount.weight; });
    return losses;
}

std::vector<const Evidence*> largestInstances(const Loss& loss, std::size_t most) {
    std::vector<const Evidence*> instances;
    for (const Occurrence& occurrence : loss.occurrences) {
        for (const Evidence& evidence : occurrence.cause.evidence) {
            if (evidence.span) {
                instances.push_back(&evidence);
            }
        }
    }
    std::ranges::stable_sort(instances, std::greater(),
                             [](const Evidence* e) { return e->span->range.length(); });
    instances.resize(std::min(instances.size(), most));
    return instances;
}

std::vector<SearchHit> search(const History& history, const Report& report,
                              std::string_view query) {
    constexpr std::size_t mostHits = 100;
    const std::string wanted = lowercase(trimmed(query));
    std::vector<SearchHit> hits;
    findSteps(history, wanted, hits);
    for (const IncidentReport& entry : report.incidents) {
        if (mentions(nameOf(entry.incident.category), entry.incident.cause, wanted)) {
            hits.push_back({entry.incident.cause.title,
                            "Incident at " + formatTime(entry.incident.time),
                            {{}, {}, entry.index},
                            {}});
        }
    }
    for (const Loss* loss : largestLosses(report)) {
        for (std::size_t i = 0; i < loss->occurrences.size() && !wanted.empty(); ++i) {
            if (const Occurrence& found = loss->occurrences[i];
                mentions(loss->title, found.cause, wanted)) {
                hits.push_back(
                    {found.title,
                     fmt::format("{}, {}", loss->title, formatDuration(found.amount.time)),
                     {loss->id, i},
                     {}});
            }
        }
    }
    hits.resize(std::min(hits.size(), mostHits));
    return hits;
}

Focus sameFocusIn(const Report& before, Focus focus, const Report& now) {
    const Occurrence* old = resolve(before, focus).occurrence;
    const Loss* loss = focus.loss ? now.find(*focus.loss) : nullptr;
    focus.occurrence.reset();
    for (std::size_t i = 0;
         old != nullptr && !old->ranges.empty() && loss != nullptr && i < loss->occurrences.size();
         ++i) {
        const std::vector<TimeRange>& ranges = loss->occurrences[i].ranges;
        focus.occurrence =
            !focus.occurrence && !ranges.empty() && ranges.front().overlaps(old->ranges.front())
                ? i
                : focus.occurrence;
    }
    return focus;
}

} // namespace badput
