#include "core/words/run_summary.h"

#include "core/analysis/decisions/actions.h"
#include "core/analysis/views/navigation.h"
#include "core/analysis/views/waterfall_bars.h"
#include "core/model/text.h"
#include "core/words/decisions.h"
#include "core/words/headline.h"
#include "core/words/incidents.h"
#include "core/words/intervals.h"
#include "core/words/losses.h"
#include "core/words/phrases.h"
#include "core/words/slowdowns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace badput {
namespace {

/// A smaller loss or gain does not belong on the first page.
constexpr Share leastShareTold = 0.01;
constexpr Duration leastTimeTold = std::chrono::minutes(1);
/// Every run starts up and evaluates, so these are worth an action only where they take this much.
constexpr Share leastRoutineShare = 0.1;
/// A smaller slowdown would only distract from a failure.
constexpr Share leastShareBesideFailure = 0.05;

std::string atLastStep(const Report& report) {
    const PostMortem& run = *report.postMortem;
    if (!run.lastStep) {
        return {};
    }
    // A run that counts from 0 completes one below its total, and did not stop short.
    const bool endsOneBelow = report.history->attempts.back().status == Status::Completed &&
                              *run.lastStep + 1 == run.totalSteps;
    const bool countsFromZero = endsOneBelow && report.steps.first == 0;
    return " at " +
           describeStepOf(report, *run.lastStep, endsOneBelow ? std::nullopt : run.totalSteps) +
           (countsFromZero
                ? fmt::format(" (the last of {}, counted from 0)", formatCount(*run.lastStep + 1))
                : "");
}

std::string whenOf(const Report& report, const Incident& incident) {
    return isWallClock(incident.time) && isTimeKnown(report, incident)
               ? fmt::format(" at {} UTC", describeTime(report, incident))
               : "";
}

/// The end of a sentence about an interruption.
std::string becauseOf(const Incident& incident) {
    return incident.isUnexplained() ? ", for a reason that the logs do not show"
                                    : ": " + titleOf(incident);
}

std::string howOften(std::size_t count) {
    return count == 2 ? "twice" : fmt::format("{} times", count);
}

/// It is told first, because what follows the verdict's sentences is about the last failure.
std::string describeEarlierFailure(const Report& report) {
    const IncidentReport* earlier = earlierFailureOf(report);
    return earlier == nullptr ? ""
                              : fmt::format(" Attempt {} failed{}.", earlier->incident->attempt + 1,
                                            becauseOf(*earlier->incident));
}

std::string describeEnd(const Report& report) {
    const Incident& last = *report.postMortem->subject;
    const std::size_t count = report.allIncidents.size();
    const bool stopped = last.planned || last.category == Category::Scheduler ||
                         last.rule == CauseRule::Stop ||
                         (last.category == Category::User && last.status == Status::Cancelled);
    const char* failedOrHung = last.category == Category::Hang ? "hung" : "failed";
    const char* verb = stopped ? "was stopped" : failedOrHung;
    const bool trainedUnseen = !report.history->attempts.back().unlogged.empty();
    const std::string step = report.postMortem->lastStep || trainedUnseen
                                 ? atLastStep(report)
                                 : " before its first step";
    const std::string cause =
        last.category == Category::Hang && titleOf(last) == "Hang" ? "" : becauseOf(last);
    if (count == 1) {
        return fmt::format("The run {}{}{}{}{}.", verb, step,
                           step.empty() || whenOf(report, last).empty() ? "" : ",",
                           whenOf(report, last), cause);
    }
    const bool allFailed = std::ranges::none_of(report.allIncidents, [](const Incident& incident) {
        return incident.planned || incident.isUnexplained();
    });
    return fmt::format("The run {} {}, and stopped{}.{} The last attempt {}{}{}.",
                       allFailed ? "failed" : "was interrupted", howOften(count), step,
                       describeEarlierFailure(report), verb, whenOf(report, last), cause);
}

/// What follows "The last".
const char* whichIsSubject(const Report& report) {
    const Incident* subject = report.postMortem->subject;
    const bool othersFollow = std::any_of(subject + 1, std::to_address(report.allIncidents.end()),
                                          [](const Incident& later) { return !later.planned; });
    const char* failure = othersFollow ? "failure whose cause is known" : "failure";
    return subject->planned ? "of them" : failure;
}

std::string describeMainSlowdown(const Report& report, Share least) {
    const auto costliest = costliestSlowdowns(report, 1);
    if (costliest.empty() || report.paid.shareOf(costliest.front()->lost) < least) {
        return {};
    }
    const Amount& lost = costliest.front()->lost;
    return fmt::format("lost {}, which is {} of the time, to this slowdown: {}.",
                       formatDuration(lost.time), formatPercent(report.paid.shareOf(lost)),
                       titleOf(*costliest.front()->finding));
}

std::string describeFailedSave(const Report& report) {
    const std::vector<Phase>& phases = report.history->attempts.back().phases;
    const bool failed =
        !phases.empty() && phases.back().state == State::CheckpointSave && !phases.back().ok;
    return failed ? "The logs show a last save that began but did not finish. " : "";
}

std::string describeTraces(const Report& report) {
    const std::string pace = report.steps.median ? fmt::format(" A typical step took {}.",
                                                               formatDuration(*report.steps.median))
                                                 : "";
    std::set<Rank> ranks;
    for (const Profile& profile : report.traces->profiles) {
        ranks.insert(profile.rank);
    }
    return fmt::format("The profiler traced {} of {}.{}", formatDuration(report.accounted.time),
                       formatCount(std::ssize(ranks), "rank"), pace);
}

Duration timeInSlowdowns(const Report& report) {
    Duration time{};
    for (const SlowdownReport& slowdown : report.slowdowns) {
        time += slowdown.lost.time;
    }
    return time;
}

std::string describeUse(const Report& report) {
    const Paid& paid = report.paid;
    if (!paid.goodput.time) {
        return " The logs do not show how that time was spent.";
    }
    if (paid.bounds && !report.postMortem->lastStep) {
        return " The logs show no training step that can be read.";
    }
    const std::string whole = paid.bounds ? fmt::format("Of the {} that the logs cover",
                                                        formatDuration(paid.covered.time))
                                          : "Of that time";
    if (paid.goodput.time == 0.0) {
        return fmt::format(" {}, none went into training steps that were kept.", whole);
    }
    std::string text =
        fmt::format(" {}, {} went into training steps{}", whole, formatPercent(paid.goodput.time),
                    report.steps.discardedKnown ? " that were kept" : "");
    text += paid.notTraining.time >= shortestKnownLength
                ? fmt::format(", and {} did not.", amountInSentence(report, paid.notTraining))
                : ".";
    if (const Duration slow = timeInSlowdowns(report);
        ratio(slow, paid.covered.time) >= leastShareTold) {
        text += fmt::format(" Inside the steps, slowdowns took another {}.", formatDuration(slow));
    }
    if (paid.goodput.total) {
        text += fmt::format(
            " In the steps the GPUs ran at {} of their peak (MFU{}), so goodput was {}.",
            formatPercent(paid.goodput.model),
            report.flopsOmitAttention ? ", without attention" : "",
            formatPercent(paid.goodput.total));
    }
    return text;
}

std::string describeGain(const Report& report, const Action& action) {
    const bool onlyTime = report.paid.shareOf(action.gain) < leastShareTold;
    const auto cost = report.costOf(action.gain);
    const auto hours = report.gpuHoursOf(action.gain);
    std::string gain = formatDuration(action.gain.time);
    if (!onlyTime && hours) {
        gain += fmt::format(" and {}", cost ? formatMoney(*cost) : formatGpuHours(*hours));
    }
    if (report.history->traceOnly) {
        return fmt::format(" This loss is {} of the traced time.",
                           formatPercent(report.shareOf(action.gain)));
    }
    return fmt::format(" Doing this would have saved {} {}.", action.replayed() ? "about" : "up to",
                       gain);
}

/// "a, b and c"
std::string listed(std::span<const std::string> parts) {
    return parts.size() == 1
               ? parts.front()
               : fmt::format("{} and {}", fmt::join(parts.first(parts.size() - 1), ", "),
                             parts.back());
}

std::string describeMainCauses(const Report& report, std::vector<ShownBar> bars) {
    std::vector<std::string> causes;
    std::map<std::string, std::vector<std::string>> titlesByCause;
    for (ShownBar& bar : bars) {
        if (findMainCause(report, bar)) {
            const std::string cause = mainCauseOf(bar);
            causes.insert(causes.end(), titlesByCause.contains(cause) ? 0 : 1, cause);
            titlesByCause[cause].push_back('"' + titleOf(bar) + '"');
        }
    }
    std::string text;
    for (const std::string& cause : causes) {
        text +=
            fmt::format(" The main cause of {} was \"{}\".", listed(titlesByCause[cause]), cause);
    }
    return text;
}

/// Whether the advice on how the run ended already covers it.
bool belongsToEnd(const Report& report, const Incident& incident) {
    const PostMortem& run = *report.postMortem;
    const auto firstOf = [&](const Incident& one) {
        return one.retryOf ? &report.allIncidents[*one.retryOf] : &one;
    };
    return run.ended && (firstOf(incident) == firstOf(*run.subject) ||
                         kindOf(*firstOf(incident)) == kindOf(*run.subject));
}

} // namespace

std::string whatHappened(const Report& report) {
    const PostMortem& run = *report.postMortem;
    if (report.history->traceOnly) {
        return describeTraces(report);
    }
    if (run.ended) {
        return describeEnd(report);
    }
    const std::vector<Attempt>& attempts = report.history->attempts;
    const bool completed = !attempts.empty() && attempts.back().status == Status::Completed;
    std::string text = completed
                           ? fmt::format("The run completed{}{}.", atLastStep(report),
                                         run.subject == nullptr ? " without an interruption" : "")
                           : fmt::format("The logs stop{} with no error and no end, so they do not "
                                         "show whether the job was killed or went on.",
                                         atLastStep(report));
    if (run.lossNotFiniteSince) {
        text += fmt::format(" The loss has been NaN or infinite since {}.",
                            describeStepOf(report, *run.lossNotFiniteSince, {}));
    }
    if (run.subject != nullptr && report.allIncidents.size() == 1) {
        text += fmt::format(" It was interrupted once{}{}{}.",
                            whenOf(report, *run.subject).empty() ? "" : ",",
                            whenOf(report, *run.subject), becauseOf(*run.subject));
    } else if (run.subject != nullptr && run.subject->isUnexplained()) {
        text += fmt::format(" It was interrupted {}, and Badput found no reason for {}.",
                            howOften(report.allIncidents.size()),
                            std::ranges::all_of(report.allIncidents, &Incident::isUnexplained)
                                ? "that"
                                : "some of these");
    } else if (run.subject != nullptr) {
        text += fmt::format(" It was interrupted {}.{} The last {}: {}.",
                            howOften(report.allIncidents.size()), describeEarlierFailure(report),
                            whichIsSubject(report), titleOf(*run.subject));
    }
    const std::string slowdown = describeMainSlowdown(report, leastShareTold);
    return run.subject != nullptr || slowdown.empty() ? text : text + " It " + slowdown;
}

const IncidentReport* earlierFailureOf(const Report& report) {
    const Incident* last = report.postMortem->subject;
    const IncidentReport* costliest = nullptr;
    for (const IncidentReport& entry : report.incidents) {
        const Incident& incident = *entry.incident;
        if (last != nullptr && incident.attempt < last->attempt && !incident.planned &&
            !incident.isUnexplained() && kindOf(incident) != kindOf(*last) &&
            (costliest == nullptr || entry.lost.weight > costliest->lost.weight)) {
            costliest = &entry;
        }
    }
    return costliest;
}

std::string describeLargeSlowdown(const Report& report) {
    const std::string slowdown = describeMainSlowdown(report, leastShareBesideFailure);
    return report.postMortem->subject == nullptr || slowdown.empty() ? ""
                                                                     : "The run also " + slowdown;
}

std::string whatIsSaved(const Report& report) {
    const PostMortem& run = *report.postMortem;
    if (report.silentSince && run.checkpointStep) {
        return fmt::format("The last checkpoint holds {}.",
                           describeStepOf(report, *run.checkpointStep, run.totalSteps));
    }
    if (!run.ended || (!run.lastStep && !run.checkpointStep)) {
        return {};
    }
    if (!run.checkpointStep) {
        const std::vector<Step>& steps = report.history->attempts.back().steps;
        return report.history->showsSaves && (steps.empty() || !steps.back().kept)
                   ? describeFailedSave(report) +
                         "No checkpoint was saved, so all the work that the logs show is lost."
                   : "Badput found no checkpoint in the logs, so it is unknown how much work is "
                     "lost.";
    }
    const std::string saved = describeStepOf(report, *run.checkpointStep, run.totalSteps);
    if (run.lastStep <= run.checkpointStep) {
        return fmt::format("The last checkpoint holds {}, so no finished work is lost.", saved);
    }
    return fmt::format("{}The last checkpoint holds {}, so a restart must do {} again.",
                       describeFailedSave(report), saved,
                       formatCount(*run.lastStep - *run.checkpointStep, nounOfStep(report)));
}

std::string whatItCost(const Report& report) {
    const Paid& paid = report.paid;
    if (!report.knowsHeld()) {
        return report.length()
                   ? fmt::format("The records span {}, but the job may have run for longer, so its "
                                 "cost is unknown.",
                                 formatDuration(*report.length()))
                   : "The records do not show how long the job ran, so its cost is unknown.";
    }
    std::string text = fmt::format("{} for {}.{}",
                                   paid.billing == Billing::Allocation ? "The job held its GPUs"
                                                                       : "The GPUs were reserved",
                                   amountInSentence(report, paid.all()), describeUse(report));
    for (const std::string& doubt : {describeUncovered(report), describeUnsaved(report)}) {
        text += doubt.empty() ? "" : ' ' + doubt;
    }
    if (const std::string delay = describeDelay(report); !delay.empty()) {
        text += fmt::format(" {} That delayed the result, but is not counted as a cost{}.", delay,
                            report.settings.find("billing") == nullptr
                                ? ", assuming that GPUs are paid for only while a job holds them"
                                : "");
    }
    return text;
}

std::string whereTimeWent(const Report& report) {
    constexpr std::size_t mostTold = 3;
    std::vector<ShownBar> bars = shownBars(report, BarGrouping::ByLoss);
    std::erase_if(bars, [&](const ShownBar& bar) {
        return bar.layer == Layer::Useful || bar.kind == ShownBar::Kind::SmallLosses ||
               bar.loss->id == LossId::Unprofiled ||
               report.paid.shareOf(bar.amount) < leastShareTold;
    });
    std::ranges::stable_sort(bars, std::greater(),
                             [](const ShownBar& bar) { return bar.amount.weight; });
    bars.resize(std::min(bars.size(), mostTold));
    if (bars.empty()) {
        return {};
    }
    std::vector<std::string> parts;
    parts.reserve(bars.size());
    for (const ShownBar& bar : bars) {
        parts.push_back(
            fmt::format("\"{}\" ({}{}{}, {})", titleOf(bar),
                        bar.loss->id == LossId::Rollback ? "work that was not saved: " : "",
                        bar.estimated ? "about " : "", formatDuration(bar.amount.time),
                        formatPercent(report.paid.shareOf(bar.amount))));
    }
    return fmt::format("The largest {} {}.{}", parts.size() == 1 ? "loss was" : "losses were",
                       listed(parts), describeMainCauses(report, std::move(bars)));
}

std::string whatARestartDoes(const Report& report) {
    const PostMortem& run = *report.postMortem;
    if (!run.ended || (run.subject->planned && !run.lastStep)) {
        return {};
    }
    if (run.subject->status == Status::Timeout && !run.checkpointStep) {
        return report.history->showsSaves ? "A restart with no change would have no checkpoint to "
                                            "go on from, and would reach the same limit."
                                          : "A restart with no change would reach the same limit, "
                                            "unless it has a checkpoint to go on from.";
    }
    if (!run.failsAgain) {
        return "It is unknown whether a restart with no change would fail again.";
    }
    if (!*run.failsAgain) {
        return "A restart with no change should work.";
    }
    return fmt::format("A restart with no change is likely to fail again{}.",
                       run.subject->lasts == Persistence::OnHost ? " if it gets the same host"
                                                                 : "");
}

std::vector<ActionItem> proposedActions(const Report& report) {
    constexpr std::size_t mostProposed = 5;
    const PostMortem& run = *report.postMortem;
    std::vector<ActionItem> items;
    if (const std::string advice = run.ended ? adviceOn(report, *run.subject) : "";
        !advice.empty()) {
        items.push_back({advice});
    }
    if (run.lossNotFiniteSince && !run.ended) {
        items.push_back({fmt::format("Find out why the loss stopped being finite, and do not use a "
                                     "checkpoint from {} or later.",
                                     describeStepOf(report, *run.lossNotFiniteSince, {}))});
    }
    if (report.silentSince && !run.ended) {
        items.push_back({"Look up the scheduler's record of the job (sacct, or kubectl describe "
                         "pod), which should say whether it has ended, and why."});
    }
    if (!run.exclude.empty()) {
        items.push_back({fmt::format("Keep the next job off {}. For Slurm: {}",
                                     fmt::join(run.exclude, ", "), excludeOption(run.exclude))});
    }
    for (const Action& action : rankActions(report)) {
        const auto* incident = std::get_if<const Incident*>(&action.what);
        const bool matters = (action.gain.time >= leastTimeTold || report.history->traceOnly) &&
                             (report.paid.shareOf(action.gain) >= leastShareTold ||
                              ratio(action.gain.time, report.accounted.time) >= leastShareTold);
        if (matters && items.size() < mostProposed &&
            (incident == nullptr || !belongsToEnd(report, **incident))) {
            items.push_back({describeAction(report, action) + describeGain(report, action)});
        } else if (matters && incident != nullptr && (*incident)->planned &&
                   belongsToEnd(report, **incident) && !items.empty()) {
            items.front().text += describeGain(report, action);
        }
    }
    for (const ShownBar& bar : shownBars(report, BarGrouping::ByCause)) {
        const State* state = std::get_if<State>(&describe(bar.loss->id).holds);
        const Share share = report.paid.shareOf(bar.amount);
        if (bar.kind == ShownBar::Kind::OneLoss && state != nullptr &&
            *state != State::CheckpointSave && report.paid.goodput.time &&
            share >= leastRoutineShare && bar.amount.time >= leastTimeTold &&
            items.size() < mostProposed) {
            items.push_back({fmt::format("\"{}\" took {} of the time. {}", titleOf(bar),
                                         formatPercent(share), adviceOn(*state))});
        }
    }
    return items;
}

std::string excludeOption(const std::vector<std::string>& hosts) {
    return shellWord(fmt::format("--exclude={}", fmt::join(hosts, ",")));
}

} // namespace badput
