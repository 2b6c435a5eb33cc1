#include "core/analysis/traces/idle_gaps.h"

#include "core/model/text.h"

namespace badput {
namespace {

/// Mere frames and wrappers say less than the operator or annotation around them.
std::string describeHost(const Trace& trace, std::vector<const TraceSpan*> covering) {
    std::ranges::stable_sort(covering, {},
                             [](const TraceSpan* span) { return span->range.length(); });
    std::string words;
    int named = 0;
    for (const TraceSpan* span : covering) {
        const SpanLabel& label = trace.labelOf(*span);
        if (named == 0 || (named < 3 && (label.kind != SpanKind::Python || label.idleClass))) {
            words += (named++ == 0 ? "" : " in ") + shortened(label.name, 90);
        }
    }
    return words;
}

} // namespace

HostWaits::HostWaits(const Trace& trace, const ProcessWork& process) {
    if (std::ranges::none_of(trace.labels,
                             [](const SpanLabel& label) { return label.idleClass.has_value(); })) {
        return;
    }
    for (const Lane* thread : process.threads) {
        // A thread that only prefetches keeps nobody waiting.
        const bool launches = process.launchingThreads.empty() ||
                              std::ranges::count(process.launchingThreads, thread) > 0;
        for (const TraceSpan& span : *thread) {
            const auto why = trace.labelOf(span).idleClass;
            if (why == Activity::GcIdle || (why && launches)) {
                (why == Activity::GcIdle ? garbage_ : data_).push_back(span.range);
            }
        }
    }
    std::ranges::sort(garbage_);
    std::ranges::sort(data_);
}

std::pair<Time, Activity> HostWaits::next(Time from, Time until) {
    for (const auto& [ranges, why] :
         {std::pair(&garbage_, Activity::GcIdle), {&data_, Activity::DataIdle}}) {
        while (!ranges->empty() && ranges->front().end <= from) {
            ranges->pop_front();
        }
        if (!ranges->empty() && ranges->front().begin <= from) {
            return {std::min(until, ranges->front().end), why};
        }
        until = ranges->empty() ? until : std::min(until, ranges->front().begin);
    }
    return {until, Activity::HostIdle};
}

void explainGaps(const Trace& trace, const ProcessWork& process,
                 std::vector<ActivityExample>& examples) {
    std::vector<ActivityExample*> gaps;
    for (ActivityExample& example : examples) {
        if (isIdle(example.activity)) {
            gaps.push_back(&example);
        }
    }
    const auto middleOf = [](const ActivityExample* gap) { return gap->range.middle(); };
    std::ranges::sort(gaps, {}, middleOf);
    std::vector<std::vector<const TraceSpan*>> covering(gaps.size());
    for (const Lane* thread :
         process.launchingThreads.empty() ? process.threads : process.launchingThreads) {
        auto first = gaps.begin();
        for (const TraceSpan& span : *thread) {
            first = std::find_if(first, gaps.end(), [&](const auto* gap) {
                return middleOf(gap) >= span.range.begin;
            });
            for (auto gap = first; gap != gaps.end() && middleOf(*gap) < span.range.end; ++gap) {
                if (2 * span.range.clippedTo((*gap)->range).length() >= (*gap)->range.length()) {
                    covering[static_cast<std::size_t>(gap - gaps.begin())].push_back(&span);
                }
            }
        }
    }
    for (std::size_t i = 0; i < gaps.size(); ++i) {
        gaps[i]->host = describeHost(trace, std::move(covering[i]));
    }
}

} // namespace badput
