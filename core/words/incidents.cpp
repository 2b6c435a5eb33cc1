#include "core/words/incidents.h"

#include "core/model/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

namespace badput {

namespace {

std::string describeCircumstances(const Incident& incident) {
    std::string text;
    if (incident.silence && incident.rule != CauseRule::Silence) {
        text += fmt::format(" It had made no progress for {}.", formatDuration(*incident.silence));
    }
    if (const Fault* fault = incident.fault; fault != nullptr && !fault->record.raisedIn.empty()) {
        text += fmt::format(" It was raised in {}.", fault->record.raisedIn);
    }
    if (incident.timeEstimated() && incident.fault->record.part != ReportPart::Untimed &&
        incident.time.time_since_epoch() >= shortestKnownLength) {
        text += " Its line has no timestamp, so its time is estimated from the lines around it.";
    }
    if (incident.timedOut && incident.rule != CauseRule::Stop &&
        (incident.fault != nullptr || incident.ranksTimedOut > 0)) {
        text += fmt::format(" {} {}timed out.",
                            incident.ranksTimedOut > 0 ? formatCount(incident.ranksTimedOut, "rank")
                                                       : "The job",
                            incident.fault != nullptr ? "then " : "");
    }
    if (const Fault* first = incident.warnings.first) {
        text += fmt::format(" {} came first, the earliest {} before: {}{}.",
                            formatCount(incident.warnings.count, "warning"),
                            formatDuration(incident.time - first->record.time), titleOf(*first),
                            first->record.host.empty() ? "" : " on " + first->record.host);
    }
    if (const auto& alarm = incident.lossAlarm) {
        text +=
            fmt::format(" Before that, at step {}, the loss {}.", formatCount(alarm->step->last),
                        alarm->loss ? fmt::format("jumped from at most {} to {}",
                                                  formatAmount(alarm->highestBefore),
                                                  formatAmount(*alarm->loss))
                                    : "was not finite");
    }
    return text;
}

void citeIncident(const Incident& incident, const Attempt& attempt, Explanation& words) {
    const std::vector<ChainLink> chain = chainOf(incident);
    const auto rest = std::span(chain).subspan(incident.fault != nullptr && !chain.empty() ? 1 : 0);
    if (rest.size() < chain.size()) {
        words.evidence.push_back(chain.front().evidence);
    }
    for (const DumpedRank& dump : incident.dumps != nullptr ? std::span(incident.dumps->evidence)
                                                            : std::span<const DumpedRank>()) {
        words.evidence.push_back({dump.where,
                                  &dump == incident.dumps->evidence.data()
                                      ? "A rank that waits"
                                      : "A rank that is waited for",
                                  textOf(dump)});
    }
    if (const auto stack =
            std::ranges::find(attempt.stacks, incident.ranks.empty() ? -1 : incident.ranks.front(),
                              &StackRecord::rank);
        stack != attempt.stacks.end()) {
        words.evidence.push_back(
            {(*stack)->where, "Where that rank had stopped", (*stack)->frames});
    }
    std::ranges::transform(rest, std::back_inserter(words.evidence), &ChainLink::evidence);
    citeIfAny(words, incident.rival, "Another possible cause");
    citeIfAny(words, attempt.end, "The end of the attempt");
    if (words.evidence.empty()) {
        citeIfAny(words, attempt.logged.empty() ? nullptr : &attempt.logged.back(),
                  "The last step logged");
        citeIfAny(words, attempt.start, "The start of the attempt");
    }
    citeIfAny(words, incident.warnings.first, "An earlier warning");
    citeIfAny(words, incident.lossAlarm ? incident.lossAlarm->step->logged : nullptr, "That step");
}

std::string placeOf(const Incident& incident) {
    constexpr std::size_t longestList = 24;
    // A host in the title of a bug would read as its cause.
    const bool isBug = isErrorOfProgram(incident) && incident.lasts == Persistence::Persistent;
    std::string host = isBug ? "" : incident.host;
    if (incident.ranks.empty() || incident.host != incident.found().host ||
        (!host.empty() && incident.found().category != Category::Hang)) {
        return host;
    }
    const std::string ranks = formatRanks(incident.ranks);
    return ranks.size() > longestList ? formatCount(std::ssize(incident.ranks), "rank") : ranks;
}

} // namespace

std::string_view titleOf(Category category) {
    static constexpr std::array titles{
        "Unknown cause",   "Hang",           "GPU fault",     "GPU memory fault", "NVLink fault",
        "Network fault",   "Host fault",     "Storage fault", "Out of memory",    "Software error",
        "Numerical fault", "Scheduler stop", "User or set-up"};
    static_assert(titles.size() == countOf<Category>);
    return titles.at(indexOf(category));
}

std::string kindOf(const Incident& incident) {
    if (!incident.userTitle.empty()) {
        return incident.userTitle;
    }
    const Incident& found = incident.found();
    if (found.fault != nullptr) {
        return titleOf(*found.fault);
    }
    return std::string(found.category == Category::Hang ? "Hang" : titleOfStop(found.status));
}

std::string_view titleOf(Persistence persistence) {
    static constexpr std::array<std::string_view, countOf<Persistence>> titles{
        "unknown", "should go away", "comes back on that host", "comes back"};
    return titles.at(indexOf(persistence));
}

std::string_view titleOf(FailureGroup group) {
    static constexpr std::array<std::string_view, countOf<FailureGroup>> titles{
        "GPU", "Software", "Network", "Maintenance", "Host", "Unknown"};
    return titles.at(indexOf(group));
}

bool isErrorOfProgram(const Incident& incident) {
    return incident.rule == CauseRule::Exception && incident.category == Category::Software &&
           !incident.otherwise && !incident.corrected();
}

std::string titleOf(const Incident& incident) {
    if (!incident.userTitle.empty()) {
        return incident.userTitle;
    }
    const std::string place = placeOf(incident);
    // The ranks that lost a peer are not the place.
    const char* joint = incident.rule == CauseRule::LostPeer ? ": " : " on ";
    std::string title = kindOf(incident) + (place.empty() ? "" : joint + place) +
                        (incident.injected ? " (injected)" : "");
    if (incident.corrected()) {
        title += incident.category == incident.found().category
                     ? " (corrected by the user)"
                     : fmt::format(" (corrected by the user to: {})", titleOf(incident.category));
    }
    return title;
}

bool isTimeEstimated(const Report& report, const Incident& incident) {
    const Attempt& attempt = report.history->attempts[incident.attempt];
    return incident.timeEstimated() || (incident.fault == nullptr && attempt.estimated());
}

bool isTimeKnown(const Report& report, const Incident& incident) {
    const Attempt& attempt = report.history->attempts[incident.attempt];
    return isWallClock(incident.time) ? !attempt.gapUnknown && !attempt.endUnknown
                                      : report.length().has_value();
}

std::string describeTime(const Report& report, const Incident& incident) {
    if (!isTimeKnown(report, incident)) {
        return std::string(unknownText);
    }
    return (isTimeEstimated(report, incident) ? "about " : "") + formatTime(incident.time);
}

std::string labelOf(const Incident& incident) {
    if (!incident.userTitle.empty()) {
        return incident.userTitle;
    }
    const Fault* fault = incident.fault;
    std::string label = fault != nullptr && fault->signature != nullptr
                            ? fault->signature->labelWith(fault->named)
                            : kindOf(incident);
    if (incident.category != incident.found().category) {
        label = std::string(titleOf(incident.category)) + " (user's)";
    }
    const std::string place = placeOf(incident);
    return label + (place.empty() ? "" : " · " + place);
}

Explanation explain(const Report& report, const Incident& incident) {
    const Incident& found = incident.found();
    Explanation words{titleOf(incident),
                      fmt::format("{}{}", fmt::join(reasonsFor(report, found), " "),
                                  describeCircumstances(found)),
                      adviceOn(report, incident), incident.hosts, incident.ranks};
    if (found.confidence != Confidence::Certain) {
        words.text += ' ' + describeConfidence(found);
    }
    if (incident.corrected()) {
        words.text = fmt::format("The user corrected this incident. Badput had found: {}. {}",
                                 titleOf(found), words.text);
    }
    citeIncident(found, report.history->attempts[incident.attempt], words);
    return quoted(report, std::move(words));
}

std::string titleOf(const Story::Part& part) {
    static constexpr std::array titles{"", "Undetected", "Teardown", "Redone steps"};
    if (part.kind != Story::PartKind::WholeState) {
        return titles.at(indexOf(part.kind));
    }
    return std::string(part.state == State::Rollback ? "Lost steps" : describe(part.state).title);
}

std::string titleOf(const Story::Moment& moment) {
    static constexpr std::array titles{"Checkpoint ", "Last progress", "Fault",
                                       "Detected",    "Ended",         "Steady pace"};
    return titles.at(indexOf(moment.kind)) +
           (moment.kind == Story::MomentKind::Checkpoint ? formatCount(moment.step) : "");
}

std::vector<std::string> describeChanges(const RestartChanges& change) {
    constexpr std::size_t mostListed = 12;
    std::vector<std::string> changes;
    constexpr std::size_t mostHostsNamed = 4;
    for (const auto& [what, hosts] :
         {std::pair{"added", std::span(change.hostsAdded)}, {"removed", change.hostsRemoved}}) {
        if (!hosts.empty()) {
            changes.push_back(hosts.size() <= mostHostsNamed
                                  ? fmt::format("hosts {}: {}", what, fmt::join(hosts, ", "))
                                  : fmt::format("{} hosts {}", hosts.size(), what));
        }
    }
    std::vector<std::string> arguments;
    for (const auto& [key, before, after] : change.options) {
        const bool version = key.starts_with(versionPrefix);
        (version ? changes : arguments)
            .push_back(fmt::format("{}: {} to {}",
                                   version ? key.substr(versionPrefix.size()) + " version" : key,
                                   before, after));
    }
    if (arguments.size() > mostListed) {
        const std::size_t more = arguments.size() - mostListed;
        arguments.resize(mostListed);
        arguments.push_back(fmt::format("and {} more arguments", more));
    }
    std::ranges::move(arguments, std::back_inserter(changes));
    return changes;
}

std::string describeNote(const PlacedNote& placed) {
    if (!placed.unmatched()) {
        return placed.note.text;
    }
    const auto& correction = placed.note.correction;
    return fmt::format(
        "{}{}(This note is on an incident that these logs do not show.{})",
        placed.note.title.empty() ? placed.note.text : placed.note.title + ". " + placed.note.text,
        placed.note.text.empty() ? "" : " ",
        correction ? fmt::format(" You gave its cause as {}{}.",
                                 correction->category.empty() ? "a fault" : correction->category,
                                 correction->host.empty() ? "" : " on " + correction->host)
                   : "");
}

} // namespace badput
