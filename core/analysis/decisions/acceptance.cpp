#include "core/analysis/decisions/acceptance.h"

#include "core/analysis/decisions/trend.h"
#include "core/analysis/history/ledger.h"
#include "core/analysis/statistics.h"
#include "core/model/limits.h"
#include "core/model/text.h"
#include "core/model/units.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

namespace badput {
namespace {

struct Measured {
    std::optional<bool> met; ///< None without enough data.
    std::string text;
};

Measured lacksMfu(const Report& report) {
    return {{},
            report.missingForMfu.empty()
                ? "MFU is unknown"
                : fmt::format("MFU needs {}", fmt::join(report.missingForMfu, "; "))};
}

Measured measureTelemetry(const Report& report, const RankEvidence& evidence) {
    const auto gpus = report.settings.number("gpus");
    if (!gpus || *gpus > limits::highestRank || report.history->ranks.ranks().empty()) {
        return {{}, "the number of GPUs or the ranks' hosts are unknown"};
    }
    std::vector<Rank> silent(static_cast<std::size_t>(*gpus));
    std::iota(silent.begin(), silent.end(), 0);
    const std::vector<Rank> heard = evidence.withTelemetry();
    std::erase_if(silent, [&](Rank rank) { return std::ranges::binary_search(heard, rank); });
    return {silent.empty(), silent.empty() ? "all " + formatCount(std::llround(*gpus), "rank")
                                           : "none from " + formatRanks(silent)};
}

Measured measureMfu(const Report& report, const Criteria& criteria) {
    if (!report.goodput.model) {
        return lacksMfu(report);
    }
    if (report.window.length() < criteria.sustainedOver) {
        return {{}, "the window is shorter than that"};
    }
    TrendPoint worst{report.window, report.goodput};
    const Duration stride = std::max(criteria.sustainedOver / 4, report.window.length() / 9000);
    for (const TrendPoint& point : goodputOverTime(report, stride, criteria.sustainedOver)) {
        // A stretch with a few steps in it says little of the pace that the job sustains.
        worst = point.goodput.model && point.goodput.time > 0.25 &&
                        point.goodput.model < worst.goodput.model
                    ? point
                    : worst;
    }
    return {worst.goodput.model >= criteria.leastMfu,
            fmt::format("{}, from {}", formatPercent(worst.goodput.model),
                        formatTime(worst.range.begin))};
}

Measured measureTimeToTokens(const Report& report, const Criteria& criteria) {
    if (!report.throughput.tokens) {
        return {{}, "the tokens of a step are unknown; give global_batch and seq_len"};
    }
    double tokens = 0;
    std::optional<Duration> reached;
    forEachStep(*report.history, report.window, [&](const Attempt& /*attempt*/, const Step& step) {
        const auto each = report.history->settings.at(step.range.middle()).tokensOf(*step.logged);
        tokens += step.kept ? each.value_or(0) * static_cast<double>(step.count) : 0;
        reached =
            reached || tokens < *criteria.tokens ? reached : step.range.end - report.window.begin;
    });
    if (reached) {
        return {reached <= criteria.mostTimeToTokens, formatDuration(*reached)};
    }
    const bool late = report.window.length() >= criteria.mostTimeToTokens;
    return {late ? std::optional(false) : std::nullopt,
            fmt::format("only {} tokens in {}", formatLarge(tokens),
                        formatDuration(report.window.length()))};
}

Measured measureRecovery(const Report& report, Duration most) {
    if (report.incidents.empty()) {
        return {{}, "there was no interruption to recover from"};
    }
    if (std::ranges::any_of(report.incidents, [](const IncidentReport& e) {
            return !e.incident.recovery && !e.incident.planned;
        })) {
        return {false, "the run never recovered from its last failure"};
    }
    const auto mean = report.reliability.meanTimeToRecovery;
    return mean ? Measured{mean <= most, formatDuration(*mean)}
                : Measured{{}, "the run has not been restarted"};
}

Measured measureSpread(const Criteria& criteria, const RankEvidence& evidence) {
    const RankTable table = evidence.table();
    const RankRow* worst = nullptr;
    for (const RankRow& row : table.rows) {
        const bool counts = !std::isnan(row.excess) &&
                            std::ranges::count(criteria.injectedStragglers, row.rank) == 0;
        worst = counts && (worst == nullptr || row.excess > worst->excess) ? &row : worst;
    }
    if (worst == nullptr) {
        return {{}, "no rank logged its own work"};
    }
    return {worst->excess <= *criteria.mostRankSpread,
            fmt::format("{}, rank {}", formatPercent(std::max(0.0F, worst->excess)), worst->rank)};
}

Measured measureStragglers(const Report& report, const Criteria& criteria,
                           const RankEvidence& evidence) {
    std::vector<Rank> missed = criteria.injectedStragglers;
    sortUnique(missed);
    for (const SlowdownReport& slowdown : report.slowdowns) {
        std::erase_if(
            missed, [&](Rank rank) { return std::ranges::count(slowdown.words.ranks, rank) > 0; });
    }
    if (missed.empty()) {
        return {true, "found"};
    }
    const auto hasOwnWork = [](const RankRow& row) { return !std::isnan(row.excess); };
    return std::ranges::any_of(evidence.table().rows, hasOwnWork)
               ? Measured{false, "no finding names " + formatRanks(missed)}
               : Measured{{}, "no rank logged its own work"};
}

Measured measureFabric(const Report& report, double least) {
    const History& history = *report.history;
    const std::vector<FabricTest> tests = fabricTestsOf(history);
    if (tests.empty()) {
        return {{}, "there is no nccl-tests output"};
    }
    const FabricTest& worst = *std::ranges::min_element(
        tests, {}, [](const FabricTest& test) { return test.wrong ? -1 : test.best; });
    const std::string found = fmt::format(
        "{}/s{} in {}", formatBytes(worst.best), worst.wrong ? ", with wrong results," : "",
        formatPlace(report.fileOf(worst.where.source), worst.where.line));
    std::set<std::string> untested;
    for (const LoggedAttempt& attempt : history.assembly->attempts) {
        std::ranges::transform(attempt.hosts, std::inserter(untested, untested.end()), shortHost);
    }
    for (const RankRecord& place : history.assembly->facts.ranks) {
        untested.insert(shortHost(place.host));
    }
    untested.erase("");
    const bool hostsKnown = !untested.empty() || history.attempts.empty();
    for (const FabricTest& test : tests) {
        std::ranges::for_each(test.hosts,
                              [&](const std::string& host) { untested.erase(shortHost(host)); });
    }
    if (worst.wrong || worst.best < least || (hostsKnown && untested.empty())) {
        return {!worst.wrong && worst.best >= least, found};
    }
    return {{},
            hostsKnown ? fmt::format("{}; but no test covers {}, such as {}", found,
                                     formatCount(std::ssize(untested), "host"), *untested.begin())
                       : found + "; but the run's hosts are unknown"};
}

class Examiner {
public:
    void add(std::string criterion, std::string required, Measured measured) {
        const Outcome known = measured.met == true ? Outcome::Pass : Outcome::Fail;
        judgements_.push_back({std::move(criterion), measured.met ? known : Outcome::NotEnoughData,
                               std::move(required), std::move(measured.text)});
    }

    void addInjected(const Report& report, const Criteria& criteria) {
        const std::size_t before = judgements_.size();
        for (const IncidentReport& entry : report.incidents) {
            const Incident& incident = entry.incident;
            const auto own =
                criteria.mostInjectedRecoveryOf.find(std::string(nameOf(incident.category)));
            const auto most = own != criteria.mostInjectedRecoveryOf.end()
                                  ? own->second
                                  : criteria.mostInjectedRecovery;
            if (incident.injected && most) {
                add(fmt::format("max_injected_recovery, attempt {}", incident.attempt + 1),
                    "at most " + formatDuration(*most),
                    {incident.recovery && incident.recovery <= most,
                     (incident.recovery ? formatDuration(*incident.recovery) : "never") +
                         " after " + incident.cause.title});
            }
        }
        if (before == judgements_.size()) {
            add("max_injected_recovery", "an injected fault",
                {{}, "no incident's fault is marked as injected"});
        }
    }

    std::vector<Judgement> take() { return std::move(judgements_); }

private:
    std::vector<Judgement> judgements_;
};

} // namespace

std::vector<FabricTest> fabricTestsOf(const History& history) {
    std::map<SourceLine, FabricTest> tests;
    for (const FabricRecord& row : history.assembly->facts.fabric) {
        FabricTest& test = tests[{row.where.source, row.test}];
        test.where = {row.where.source, row.test};
        for (const std::string_view host :
             split(test.rows.empty() ? std::string_view(row.hosts) : "", ',')) {
            test.hosts.emplace_back(host);
        }
        std::erase(test.hosts, "");
        test.rows.push_back(&row);
        test.best = std::max(test.best, row.busBytesPerSecond);
        test.wrong = test.wrong || row.wrong;
    }
    const auto all = tests | std::views::values;
    return {all.begin(), all.end()};
}

std::vector<Judgement> judge(const Report& report, const Criteria& criteria,
                             const RankEvidence& ranks) {
    Examiner examiner;
    const bool anyRun = !report.attempts.empty();
    if (const auto least = criteria.leastLength) {
        examiner.add("min_length", "at least " + formatDuration(*least),
                     {report.accounted.time >= least, formatDuration(report.accounted.time)});
    }
    if (criteria.telemetryFromEveryRank) {
        examiner.add("telemetry_from_every_rank", "every rank", measureTelemetry(report, ranks));
    }
    if (const auto least = criteria.leastMfu) {
        examiner.add("min_mfu",
                     fmt::format("at least {} over any {}", formatPercent(least),
                                 formatDuration(criteria.sustainedOver)),
                     measureMfu(report, criteria));
    }
    if (const auto least = criteria.leastGoodput) {
        const auto total = report.goodput.total;
        examiner.add("min_goodput", "at least " + formatPercent(least),
                     total ? Measured{total >= least, formatPercent(total)} : lacksMfu(report));
    }
    if (const auto most = criteria.mostTimeToTokens) {
        examiner.add(
            "max_time_to_tokens",
            fmt::format("{} within {}", formatLarge(*criteria.tokens), formatDuration(*most)),
            measureTimeToTokens(report, criteria));
    }
    if (const auto most = criteria.mostInterruptions) {
        const auto count = std::ranges::count_if(report.incidents, [](const IncidentReport& e) {
            return !e.incident.planned && !e.incident.injected;
        });
        examiner.add("max_interruptions", fmt::format("at most {}", *most),
                     anyRun && !report.history->traceOnly
                         ? Measured{static_cast<double>(count) <= most, formatCount(count)}
                         : Measured{{}, "there is no log of the job"});
    }
    if (const auto most = criteria.mostMeanRecovery) {
        examiner.add("max_mean_recovery", "at most " + formatDuration(*most),
                     measureRecovery(report, *most));
    }
    if (const auto most = criteria.mostRankSpread) {
        examiner.add("max_rank_spread", "at most " + formatPercent(most),
                     measureSpread(criteria, ranks));
    }
    if (criteria.mostInjectedRecovery || !criteria.mostInjectedRecoveryOf.empty()) {
        examiner.addInjected(report, criteria);
    }
    if (!criteria.injectedStragglers.empty()) {
        examiner.add("injected_stragglers", "a finding on each",
                     measureStragglers(report, criteria, ranks));
    }
    if (const auto least = criteria.leastBusBytesPerSecond) {
        examiner.add("min_bus_gb_per_s", fmt::format("{}/s on every host", formatBytes(*least)),
                     measureFabric(report, *least));
    }
    return examiner.take();
}

} // namespace badput
