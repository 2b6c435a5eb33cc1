#pragma once

#include "core/analysis/history/history.h"

#include <functional>

namespace badput {

/// Cuts the window into intervals that each have one state, and says which incident pays for each.
void cutLedger(History& history);

/// As much of `wanted` as the history can account for.
TimeRange accountableWindow(const History& history, TimeRange wanted);

/// Visits the intervals that overlap `window`, cut to it, in order.
template <class Visit>
void forEachInterval(const History& history, TimeRange window, Visit visit) {
    const auto visitClipped = [&](Interval interval) {
        interval.range = interval.range.clippedTo(window);
        if (!interval.range.empty()) {
            visit(interval);
        }
    };
    auto interval = std::ranges::partition_point(
        history.ledger, [&](const Interval& i) { return i.range.end <= window.begin; });
    for (; interval != history.ledger.end() && interval->range.begin < window.end; ++interval) {
        visitClipped(*interval);
    }
    if (history.afterwards) {
        visitClipped(*history.afterwards);
    }
}

/// Visits the steps that overlap `window`, in order, each with its attempt.
template <class Visit>
void forEachStep(const History& history, TimeRange window, Visit visit) {
    for (const Attempt& attempt : history.attempts) {
        auto step = std::ranges::partition_point(
            attempt.steps, [&](const Step& s) { return s.range.end < window.begin; });
        for (; step != attempt.steps.end() && step->range.begin <= window.end; ++step) {
            if (step->range.overlaps(window) || step->range.empty()) {
                visit(attempt, *step);
            }
        }
    }
}

} // namespace badput
