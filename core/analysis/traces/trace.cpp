#include "core/analysis/traces/trace.h"

#include "core/model/resources.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <unordered_map>

namespace badput {
namespace {

bool isCommunication(std::string_view name) {
    static const RE2 pattern(fmt::format(
        "{}", fmt::join(nlohmann::json::parse(resources::kernel_classes)["communication"]
                            .get<std::vector<std::string>>(),
                        "|")));
    return RE2::PartialMatch({name.data(), name.size()}, pattern);
}

const std::deque<RE2>& stepPatterns() {
    static const auto patterns = [] {
        const auto texts =
            nlohmann::json::parse(resources::step_marks)["marks"].get<std::vector<std::string>>();
        return std::deque<RE2>(texts.begin(), texts.end());
    }();
    return patterns;
}

/// Several threads may each mark the same step, and marks may nest.
std::vector<StepMark> uniteMarks(std::vector<StepMark> marks) {
    std::ranges::sort(marks, {}, &StepMark::range);
    std::vector<StepMark> united;
    for (const StepMark& mark : marks) {
        if (!united.empty() && mark.range.begin < united.back().range.end) {
            united.back().range = united.back().range.unitedWith(mark.range);
        } else {
            united.push_back(mark);
        }
    }
    // Batch numbers begin again with each epoch, which is no restart.
    if (std::ranges::adjacent_find(united, std::greater_equal(), &StepMark::number) !=
        united.end()) {
        for (StepNumber number = united.front().number.value_or(1); StepMark & mark : united) {
            mark.number = number++;
        }
    }
    return united;
}

class TraceLoader {
public:
    void add(const SpanRecord& span) {
        if (span.device) {
            trace_.processes[span.process].devices[*span.device].push_back(
                {{span.start, span.end()},
                 std::nullopt,
                 span.correlation.valueOr(0),
                 span.line,
                 nameId(span.name),
                 span.kind,
                 activityOf(span)});
        } else if (span.kind == SpanKind::Call && span.correlation) {
            calls_[span.process].emplace_back(*span.correlation, span.start);
        } else if (span.kind == SpanKind::Range) {
            addIfMark(span);
        }
    }

    /// The texts that spans have borrowed so far are about to go away.
    void forgetTexts() { communicates_.clear(); }

    Trace finish() {
        for (auto& [id, process] : trace_.processes) {
            auto& calls = calls_[id];
            std::ranges::sort(calls);
            for (auto& entry : process.devices) {
                std::ranges::sort(entry.second, {},
                                  [](const GpuWork& w) { return std::tie(w.range, w.row); });
                for (GpuWork& work : entry.second) {
                    const auto call =
                        std::ranges::lower_bound(calls, Call(work.correlation, Time::min()));
                    if (call != calls.end() && call->first == work.correlation) {
                        work.launched = call->second;
                    }
                }
            }
        }
        for (auto& [id, byPattern] : marks_) {
            for (auto& entry : byPattern) {
                // One range without a number could be anything; a step repeats.
                std::vector<StepMark> marks = uniteMarks(std::move(entry.second));
                if (marks.front().number) {
                    trace_.processes[id].marks = std::move(marks);
                    break;
                }
            }
        }
        return std::move(trace_);
    }

private:
    using Call = std::pair<std::int64_t, Time>;

    std::uint32_t nameId(std::string_view name) {
        if (const auto known = nameIds_.find(name); known != nameIds_.end()) {
            return known->second;
        }
        const auto id = static_cast<std::uint32_t>(trace_.names.size());
        nameIds_.emplace(trace_.names.emplace_back(name), id);
        return id;
    }

    Activity activityOf(const SpanRecord& span) {
        if (span.kind != SpanKind::Kernel) {
            return span.kind == SpanKind::Graph ? Activity::Graph : Activity::Copy;
        }
        const auto communicates = [&](std::string_view name) {
            const auto [entry, added] = communicates_.try_emplace(name.data());
            entry->second = added ? isCommunication(name) : entry->second;
            return entry->second;
        };
        return communicates(span.name) || communicates(span.detail) ? Activity::Comm
                                                                    : Activity::Compute;
    }

    void addIfMark(const SpanRecord& span) {
        const re2::StringPiece name(span.name.data(), span.name.size());
        for (std::size_t strength = 0; const RE2& pattern : stepPatterns()) {
            StepNumber number = 0;
            const bool numbered = pattern.NumberOfCapturingGroups() > 0;
            if (numbered ? RE2::FullMatch(name, pattern, &number) : RE2::FullMatch(name, pattern)) {
                marks_[span.process][strength].push_back(
                    {{span.start, span.end()},
                     numbered ? std::optional(number) : std::nullopt,
                     span.line,
                     nameId(span.name)});
                return;
            }
            ++strength;
        }
    }

    Trace trace_;
    std::unordered_map<std::string_view, std::uint32_t> nameIds_;
    std::unordered_map<const char*, bool> communicates_;
    std::map<std::int64_t, std::vector<Call>> calls_;
    std::map<std::int64_t, std::map<std::size_t, std::vector<StepMark>>> marks_;
};

} // namespace

Trace loadTrace(const CaseFile& file, std::span<const ChunkInfo> chunks, Progress& progress) {
    TraceLoader loader;
    for (const ChunkInfo& chunk : chunks) {
        const RowBatch<SpanRecord> batch = file.rows<SpanRecord>(chunk);
        for (const SpanRecord& span : batch.rows) {
            loader.add(span);
        }
        loader.forgetTexts();
        progress.advance(chunk.rows);
    }
    return loader.finish();
}

} // namespace badput
