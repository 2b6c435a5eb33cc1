#include "core/analysis/decisions/actions.h"

#include "core/analysis/decisions/checkpoint_interval.h"
#include "core/analysis/decisions/what_if.h"
#include "core/model/units.h"

#include <fmt/format.h>

#include <ranges>

namespace badput {

std::vector<Action> rankActions(const Report& report) {
    using namespace std::chrono_literals;
    std::vector<Action> actions;
    if (report.accounted.time <= Duration()) {
        return actions;
    }
    const auto tryChange = [&](std::string what, auto member, Duration value) {
        Changes changes;
        changes.*member = value;
        changes.restartOnlyIfItHelps = true;
        const WhatIf result = replay(report, changes);
        // What a change saves from being lost at the very end shows as more work, not less time.
        const double more = result.before.result() > 0
                                ? result.after.bars[LossId::Useful].weight /
                                          result.before.bars[LossId::Useful].weight -
                                      1
                                : 0;
        actions.push_back(
            {std::move(what),
             result.before.total() - result.after.total() + report.states[State::Training] * more,
             "replayed"});
    };
    tryChange("Tear a stalled job down within a minute.", &Changes::detection, 1min);
    tryChange("Restart within 5 minutes of any failure that a restart cures.", &Changes::restart,
              5min);
    if (const auto model = intervalModelOf(report); model && report.steps.median > Duration()) {
        tryChange(fmt::format("Save every {}, Daly's best interval.", formatRoughly(model->daly())),
                  &Changes::saveInterval, model->daly());
    }
    if (habitsOf(report).saveCost > 4s && report.steps.median > Duration()) {
        tryChange("Save asynchronously, blocking for 2 s.", &Changes::asyncBlocking, 2s);
    }
    std::map<std::string, Action> byAdvice;
    for (const IncidentReport& entry : report.incidents) {
        if (const Cause& cause = entry.incident.cause;
            !cause.advice.empty() && entry.incident.category > Category::Hang) {
            const auto action =
                byAdvice
                    .try_emplace(cause.advice,
                                 Action{cause.title + ". " + cause.advice, {}, "at most"})
                    .first;
            action->second.gain +=
                entry.incident.planned ? entry.lostByState[State::Rollback] : entry.lost;
        }
    }
    std::ranges::move(byAdvice | std::views::values, std::back_inserter(actions));
    for (const SlowdownReport& slowdown : report.slowdowns) {
        actions.push_back({slowdown.words.title + ". " + slowdown.finding->words.advice,
                           slowdown.lost, "at most"});
    }
    if (const Loss* loss = report.step.largest ? report.find(*report.step.largest) : nullptr) {
        actions.push_back({loss->title + ". " + report.step.advice, loss->amount, "at most"});
    }
    std::erase_if(actions,
                  [&](const Action& action) { return report.shareOf(action.gain) < 0.0005; });
    std::ranges::stable_sort(actions, std::greater(),
                             [](const Action& action) { return action.gain.weight; });
    return actions;
}

} // namespace badput
