#include "core/sql/views.h"

#include "core/analysis/ledger/ledger.h"
#include "core/analysis/time_ranges.h"
#include "core/analysis/traces/capture.h"
#include "core/analysis/traces/work_sums.h"
#include "core/model/text.h"
#include "core/store/number_list.h"
#include "core/words/incidents.h"
#include "core/words/step.h"

namespace badput {
namespace {

SqlValue valueOf(std::string_view text) {
    return text.empty() ? SqlValue() : std::string(text);
}
SqlValue valueOf(double number) {
    return number;
}
SqlValue valueOf(Duration duration) {
    return duration.count();
}
SqlValue valueOf(Time time) {
    return time.time_since_epoch().count();
}
template <std::integral Number>
SqlValue valueOf(Number number) {
    return static_cast<std::int64_t>(number);
}
template <NamedEnum Enum>
SqlValue valueOf(Enum value) {
    return std::string(nameOf(value));
}
template <class T>
SqlValue valueOf(const Maybe<T>& value) {
    return value ? valueOf(*value) : SqlValue();
}
template <class T>
SqlValue valueOf(const std::optional<T>& value) {
    return value ? valueOf(*value) : SqlValue();
}

/// Converts only the one that is asked for.
template <class... Values>
SqlValue pick(std::size_t column, const Values&... values) {
    SqlValue picked;
    ((column-- == 0 ? picked = valueOf(values), 0 : 0), ...);
    return picked;
}

std::optional<double> lossValue(Maybe<std::int64_t> loss) {
    if (!loss) {
        return std::nullopt;
    }
    return *loss == lossNotFinite ? std::numeric_limits<double>::infinity()
                                  : static_cast<double>(*loss) / lossScale;
}

bool allows(SqlFilter::Bounds bounds, std::int64_t low, std::int64_t high) {
    return low <= bounds.second && bounds.first <= high;
}

bool allows(SqlFilter::Bounds bounds, TimeRange range) {
    return allows(bounds, range.begin.time_since_epoch().count(),
                  range.end.time_since_epoch().count());
}

std::vector<std::string> columnsOf(std::string_view list) {
    const auto parts = split(list, ',');
    std::vector<std::string> columns;
    std::ranges::transform(parts, std::back_inserter(columns),
                           [](auto part) { return std::string(trimmed(part)); });
    return columns;
}

/// `list` makes the items when the view is read, and `cell` gives an item's column.
template <class List, class Cell>
SqlView smallView(const char* name, std::string_view columns, List list, Cell cell) {
    const SqlBatchReader read = [=] {
        const auto items = std::make_shared<const decltype(list())>(list());
        return SqlBatch{items->size(), [=](std::size_t row, std::size_t column) {
                            return cell((*items)[row], column);
                        }};
    };
    return {name, columnsOf(columns), [read](const SqlFilter&) { return std::vector{read}; }};
}

/// `keep` may adjust a row, and says whether it stays.
template <class Row, class Read, class Keep, class Cell>
SqlBatchReader chunkReader(const Read& read, const Keep& keep, const Cell& cell) {
    return [=] {
        const auto batch = std::make_shared<RowBatch<Row>>(read());
        std::erase_if(batch->rows, [&](Row& row) { return !keep(row); });
        return SqlBatch{batch->rows.size(), [=](std::size_t row, std::size_t column) {
                            return cell(batch->rows[row], column);
                        }};
    };
}

std::vector<SqlBatchReader> scanSteps(const Run& run, const Report& report,
                                      const SqlFilter& filter) {
    // Chunks know their times and not their steps, so the job's steps translate.
    std::vector<TimeRange> wanted;
    for (const Attempt& attempt : run.history().attempts) {
        for (const JobStep& step : attempt.logged) {
            if (allows(filter.step, step.number, step.number)) {
                appendRange(wanted, step.range, std::chrono::minutes(1));
            }
        }
    }
    std::vector<SqlBatchReader> readers;
    for (const ChunkInfo& chunk : run.steps().chunks()) {
        const auto touches = [&](TimeRange range) {
            return range.begin <= chunk.range.end && chunk.range.begin <= range.end;
        };
        if (allows(filter.time, chunk.range) &&
            (filter.step == SqlFilter::everything || std::ranges::any_of(wanted, touches))) {
            const auto read = [&run, chunk] {
                RowBatch<StepRecord> all;
                run.steps().forEachBatch(chunk, [&](auto rows) {
                    all.rows.insert(all.rows.end(), rows.begin(), rows.end());
                });
                return all;
            };
            readers.push_back(chunkReader<StepRecord>(
                read,
                [filter](const StepRecord& s) {
                    return allows(filter.step, s.step, s.step) &&
                           (!s.rank || allows(filter.rank, *s.rank, *s.rank));
                },
                [&report](const StepRecord& s, std::size_t column) {
                    return pick(column, s.start, s.duration, s.step, s.rank, s.compute, s.data,
                                s.comm, s.tokens, lossValue(s.loss),
                                std::string_view(report.sources[indexOf(s.source)].name), s.line);
                }));
        }
    }
    return readers;
}

std::vector<SqlBatchReader> scanMetrics(const Run& run, const Report& report,
                                        const SqlFilter& filter) {
    const std::vector<SourceClock>& clocks = run.history().assembly->clocks;
    std::vector<SqlBatchReader> readers;
    for (const ChunkInfo& chunk : run.file().chunks(ChunkKind::Metrics)) {
        const auto inRange = [&](SourceId source) {
            const SourceClock& clock = clocks.at(indexOf(source));
            return allows(filter.time,
                          {clock.toUtc(chunk.range.begin), clock.toUtc(chunk.range.end)});
        };
        if (std::ranges::any_of(chunk.sources, inRange)) {
            readers.push_back(chunkReader<MetricRecord>(
                [&run, chunk] { return run.file().rows<MetricRecord>(chunk); },
                [filter](const MetricRecord& m) {
                    return !m.rank || allows(filter.rank, *m.rank, *m.rank);
                },
                [&](const MetricRecord& m, std::size_t column) {
                    const auto time = m.start == undated
                                          ? std::nullopt
                                          : std::optional(clocks[indexOf(m.source)].toUtc(m.start));
                    return pick(column, time, m.name, static_cast<double>(m.value) / 1e6, m.host,
                                m.gpuIndex, m.pci, m.rank,
                                std::string_view(report.sources[indexOf(m.source)].name), m.line);
                }));
        }
    }
    return readers;
}

bool isOperatorPath(const SpanRecord& span) {
    return span.kind == SpanKind::Kernel && !span.group.empty() && span.operation.empty() &&
           !isComm(classOfKernel(span.name, span.detail));
}

std::vector<SqlBatchReader> scanSpans(const Run& run, const Report& report,
                                      const SqlFilter& filter) {
    std::vector<SqlBatchReader> readers;
    for (const Capture& capture : listCaptures(run.file(), run.history().assembly->facts)) {
        std::vector<const Profile*> profiles;
        for (const Profile& profile : report.traces->profiles) {
            profiles.insert(profiles.end(), capture.holds(profile.gpu.source) ? 1 : 0, &profile);
        }
        if (std::ranges::none_of(profiles, [&](const Profile* p) {
                return allows(filter.rank, p->rank, p->rank);
            })) {
            continue;
        }
        const auto rankOf = [profiles](const SpanRecord& span) {
            const auto own = std::ranges::find_if(profiles, [&](const Profile* p) {
                return profiles.size() == 1 || (p->gpu.process == span.process &&
                                                (!span.device || span.device == p->gpu.device));
            });
            return own == profiles.end() ? std::nullopt : std::optional((*own)->rank);
        };
        for (const ChunkInfo& chunk : capture.chunks) {
            const Duration shift =
                std::ranges::find(capture.files, chunk.sources.at(0), &TraceFileRecord::source)
                    ->base +
                profiles.front()->clockOffset;
            if (allows(filter.time, {chunk.range.begin + shift, chunk.range.end + shift})) {
                readers.push_back(chunkReader<SpanRecord>(
                    [&run, chunk] { return run.file().rows<SpanRecord>(chunk); },
                    [](const SpanRecord& span) { return span.kind < SpanKind::Sample; },
                    [=, &report](const SpanRecord& s, std::size_t column) {
                        return pick(column, s.start + shift, s.duration, s.kind, s.name, rankOf(s),
                                    s.device, s.lane, s.correlation, s.bytes,
                                    isOperatorPath(s) ? std::string_view() : s.group, s.detail,
                                    std::string_view(report.sources[indexOf(s.source)].name),
                                    s.line, s.arguments);
                    }));
            }
        }
    }
    return readers;
}

std::vector<Interval> statesOf(const Report& report) {
    std::vector<Interval> states;
    forEachInterval(report.analysis->ledger(), report.window, [&](const Interval& interval) {
        if (states.empty() || states.back().state != interval.state ||
            states.back().attempt != interval.attempt) {
            states.push_back(interval);
        }
        states.back().range.end = interval.range.end;
    });
    return states;
}

std::vector<std::pair<std::size_t, const Step*>> jobStepsOf(const Report& report) {
    std::vector<std::pair<std::size_t, const Step*>> steps;
    forEachStep(*report.history, report.window, [&](const Attempt& attempt, const Step& step) {
        steps.emplace_back(&attempt - report.history->attempts.data() + 1, &step);
    });
    return steps;
}

struct AttemptFault {
    const Fault* fault = nullptr;
    std::optional<std::size_t> attempt{};
    bool isCause = false;
    std::optional<bool> survived{};
};

std::vector<AttemptFault> faultsOf(const Report& report) {
    const History& history = *report.history;
    std::vector<AttemptFault> rows;
    rows.reserve(history.faults.size());
    for (const Fault& fault : history.faults) {
        rows.push_back({&fault});
    }
    for (std::size_t number = 1; const Attempt& attempt : history.attempts) {
        const Fault* unsurvived = attempt.unsurvivedFaults().data();
        for (const Fault& fault : attempt.faults) {
            rows[static_cast<std::size_t>(&fault - history.faults.data())] = {
                &fault, number, &fault == attempt.cause,
                !attempt.interrupted || &fault < unsurvived || fault.record.survived};
        }
        ++number;
    }
    std::erase_if(rows, [&](const AttemptFault& row) {
        return !report.wholeRun && !report.window.touches(row.fault->record.time);
    });
    return rows;
}

/// It owns what its rows borrow.
struct SiteRows {
    std::shared_ptr<const StoredWork> work;
    std::vector<std::pair<const CallSite*, WorkTotals>> rows;

    std::size_t size() const { return rows.size(); }
    const auto& operator[](std::size_t row) const { return rows[row]; }
};

SiteRows callSitesOf(const Report& report) {
    SiteRows sites{std::make_shared<const StoredWork>(*report.file, report.traces->profiles), {}};
    Progress progress;
    const WorkSums sums =
        WorkSummer(*sites.work)
            .sum({.range = report.wholeRun ? std::nullopt : std::optional(report.window)},
                 progress);
    for (std::size_t site = 0; site < sums.bySite.size(); ++site) {
        if (sums.bySite[site].count > 0) {
            sites.rows.emplace_back(&sites.work->sites()[site], sums.bySite[site]);
        }
    }
    return sites;
}

} // namespace

std::vector<SqlView> viewsOf(const Run& run, const Report& report) {
    const auto bulk = [&](const char* name, std::string_view columns, auto scan) {
        return SqlView{name, columnsOf(columns), [&run, &report, scan](const SqlFilter& filter) {
                           return scan(run, report, filter);
                       }};
    };
    return {
        bulk("steps",
             "start_ns INTEGER, dur_ns INTEGER, step INTEGER, rank INTEGER, compute_ns INTEGER, "
             "data_ns INTEGER, comm_ns INTEGER, "
             "tokens INTEGER, loss REAL, file TEXT, line INTEGER",
             scanSteps),
        bulk("spans",
             "start_ns INTEGER, dur_ns INTEGER, kind TEXT, name TEXT, rank INTEGER, device "
             "INTEGER, lane INTEGER, correlation INTEGER, "
             "bytes INTEGER, process_group TEXT, detail TEXT, file TEXT, line INTEGER, arguments "
             "TEXT",
             scanSpans),
        bulk("metrics",
             "time_ns INTEGER, name TEXT, value REAL, host TEXT, gpu_index INTEGER, pci TEXT, rank "
             "INTEGER, file TEXT, line INTEGER",
             scanMetrics),
        smallView(
            "job_steps",
            "start_ns INTEGER, dur_ns INTEGER, step INTEGER, count INTEGER, attempt INTEGER, kept "
            "INTEGER, loss REAL",
            [&report] { return jobStepsOf(report); },
            [](const auto& entry, std::size_t column) {
                const Step& s = *entry.second;
                return pick(column, s.range.begin, s.worked, s.last, s.count, entry.first, s.kept,
                            lossValue(s.logged->loss));
            }),
        smallView(
            "states", "start_ns INTEGER, dur_ns INTEGER, state TEXT, attempt INTEGER",
            [&report] { return statesOf(report); },
            [](const Interval& i, std::size_t column) {
                return pick(column, i.range.begin, i.range.length(), i.state,
                            i.attempt == noIndex ? std::nullopt : std::optional(i.attempt + 1));
            }),
        smallView(
            "incidents",
            "time_ns INTEGER, attempt INTEGER, category TEXT, planned INTEGER, host TEXT, ranks "
            "TEXT, lost_ns INTEGER, "
            "recovery_ns INTEGER, title TEXT, note TEXT, confidence TEXT",
            [&report] { return std::span(report.incidents); },
            [](const IncidentReport& entry, std::size_t column) {
                const Incident& i = *entry.incident;
                return pick(column, i.time, i.attempt + 1, i.category, i.planned, i.host,
                            toNumberList(i.ranks), entry.lost.time, i.ownRecovery(), titleOf(i),
                            i.note, i.confidence);
            }),
        smallView(
            "faults",
            "time_ns INTEGER, time_estimated INTEGER, attempt INTEGER, title TEXT, category TEXT, "
            "layer TEXT, role TEXT, "
            "is_cause INTEGER, survived INTEGER, rank INTEGER, host TEXT, message TEXT, file TEXT, "
            "line INTEGER",
            [&report] { return faultsOf(report); },
            [&report](const AttemptFault& row, std::size_t column) {
                const Fault& f = *row.fault;
                return pick(
                    column, f.record.time, f.record.estimated, row.attempt, titleOf(f), f.category,
                    f.layer, f.signature != nullptr ? f.signature->role : f.role, row.isCause,
                    row.survived, f.record.rank, hostOf(*report.history, f), f.record.message,
                    report.fileOf(f.record.where.source), f.record.where.line);
            }),
        smallView(
            "losses",
            "id TEXT, layer TEXT, seconds REAL, share REAL, gpu_hours REAL, cost REAL, basis TEXT",
            [&report] { return std::span(report.waterfall); },
            [&report](const Loss& l, std::size_t column) {
                return pick(column, l.id, l.layer(), toSeconds(l.amount.time),
                            report.shareOf(l.amount), report.gpuHoursOf(l.amount),
                            report.costOf(l.amount), l.basis());
            }),
        smallView(
            "operators",
            "name TEXT, count INTEGER, gpu_ns INTEGER, calls INTEGER, copies INTEGER, copy_ns "
            "INTEGER, flops REAL, bytes REAL",
            [&report] { return std::span(report.traces->operators); },
            [](const OperatorSummary& o, std::size_t column) {
                return pick(column, o.name, o.kernels, o.kernelTime, o.calls, o.copies, o.copyTime,
                            o.flops, o.bytes);
            }),
        smallView(
            "call_sites",
            "kind TEXT, name TEXT, count INTEGER, total_ns INTEGER, phase TEXT, operator TEXT, "
            "shapes TEXT, "
            "forward_operator TEXT, module TEXT, user_range TEXT, python TEXT, flops REAL",
            [&report] { return callSitesOf(report); },
            [](const auto& entry, std::size_t column) {
                const auto& [s, totals] = entry;
                return pick(column, s->kind, s->name, totals.count, totals.time, s->phase,
                            s->operatorName, s->shapes, s->forward, formatCallPath(s->modules),
                            formatCallPath(s->ranges), formatCallPath(s->frames),
                            totals.flops > 0 ? std::optional(totals.flops) : std::nullopt);
            }),
        smallView(
            "ranks", "rank INTEGER, host TEXT, gpu_index INTEGER, pp_stage INTEGER",
            [&report] { return report.history->ranks.ranks(); },
            [&report](Rank rank, std::size_t column) {
                const RankRecord& place = *report.history->ranks.at(rank, report.window.end);
                return pick(column, rank, place.host, place.gpuIndex, place.stage);
            })};
}

} // namespace badput
