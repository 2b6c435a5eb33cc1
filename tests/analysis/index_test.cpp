#include "core/analysis/statistics.h"
#include "core/simulate/random.h"
#include "tests/support/fixtures.h"

#include <rapidcheck.h>

namespace badput::test {

/// The indexes must give what visiting every interval and every step of a range gives.
class IndexTest : public QObject {
    Q_OBJECT

    static void requireSame(const Amount& indexed, const Amount& scanned) {
        RC_ASSERT(indexed.time == scanned.time);
        RC_ASSERT(std::abs(indexed.weight - scanned.weight) <=
                  1e-9 * std::abs(scanned.weight) + 1e-9);
    }

    static void checkLedger(const Analysis& analysis, TimeRange range) {
        const IntervalAdder adder(analysis.history, analysis.slowdowns());
        LedgerSums scanned;
        std::vector<PerEnum<State, Amount>> incidents(analysis.incidents.all.size());
        std::vector<Amount> findings(analysis.slowdowns().findings.size());
        forEachInterval(analysis.ledger(), range, [&](const Interval& interval) {
            adder.add(scanned, interval);
            const Amount amount = Amount::of(analysis.history.settings, interval.range);
            if (interval.incident != noIndex) {
                incidents.at(static_cast<std::size_t>(interval.incident))[interval.state] += amount;
            }
            if (interval.state == State::Training) {
                const Attempt& attempt =
                    analysis.history.attempts.at(static_cast<std::size_t>(interval.attempt));
                for (const StepSlowdown& slow : analysis.slowdowns().of(
                         attempt.steps.at(static_cast<std::size_t>(interval.step)))) {
                    findings.at(slow.finding) += amount * slow.share;
                }
            }
        });
        const LedgerSums indexed = analysis.ledgerIndex.sumOver(range);
        for (const State state : allOf<State>()) {
            requireSame(indexed.states[state], scanned.states[state]);
            for (std::size_t i = 0; i < incidents.size(); ++i) {
                requireSame(analysis.ledgerIndex.chargedTo(i, range)[state], incidents[i][state]);
            }
        }
        for (const auto part : {&LedgerSums::useful, &LedgerSums::slow, &LedgerSums::bubble}) {
            requireSame(indexed.*part, scanned.*part);
        }
        requireSame(indexed.comm.amount, scanned.comm.amount);
        RC_ASSERT(indexed.data.largest == scanned.data.largest);
        RC_ASSERT(std::abs(indexed.tokens - scanned.tokens) <= 1e-9 * scanned.tokens);
        for (std::size_t i = 0; i < findings.size(); ++i) {
            requireSame(analysis.ledgerIndex.lostTo(i, range).amount, findings[i]);
        }
    }

    static void checkSteps(const Analysis& analysis, TimeRange range) {
        WeightedLengths lengths;
        std::int64_t kept = 0;
        std::int64_t all = 0;
        forEachStep(analysis.history, range, [&](const Attempt& /*attempt*/, const Step& step) {
            const auto endedBy = [&](Time time) {
                const double share = ratio(time - step.range.begin, step.range.length());
                return static_cast<std::int64_t>(static_cast<double>(step.count) *
                                                 std::clamp(share, 0.0, 1.0));
            };
            if (const std::int64_t count = endedBy(range.end) - endedBy(range.begin); count > 0) {
                lengths.add(step.each(), count);
                kept += step.kept ? count : 0;
                all += count;
            }
        });
        const StepSums sums = analysis.stepIndex().sumOver(range);
        RC_ASSERT(sums.kept == kept);
        RC_ASSERT(sums.kept + sums.discarded == all);
        RC_ASSERT(analysis.stepIndex().medianIn(range) ==
                  (lengths.empty() ? std::nullopt : std::optional(lengths.median())));
    }

    static bool holdsFor(const std::string& events) {
        const Folder folder;
        const auto run = openRun(folder.write("events.jsonl", events));
        return rc::check([&] {
            const auto place = [&](Time from, Duration length) {
                return from +
                       scaled(length, *rc::gen::resize(100, rc::gen::inRange(0, 1'100'000)) / 1e6);
            };
            const Time begin = place(run->window().begin, run->window().length());
            const TimeRange range{
                begin, place(begin, run->window().length() / *rc::gen::element(1, 30, 3000)) +
                           Duration(1)};
            for (const TimeRange one : {range, TimeRange{run->window().begin, range.end}}) {
                checkLedger(run->analysis(), one);
                checkSteps(run->analysis(), one);
            }
        });
    }

private slots:
    void onARunWithFailuresAndSlowdowns() {
        QVERIFY(
            holdsFor(simulated(randomScenario({.seed = 3,
                                               .gpus = 4,
                                               .steps = 7000,
                                               .failures = 6,
                                               .slowdowns = {SlowCause::Straggler, SlowCause::Pause,
                                                             SlowCause::Network}}))
                         .events));
    }

    void onALogThatSkipsStepsAndEndsInAFailure() {
        Random random(1);
        Log log;
        log.run(R"("gpus":8,"pp":4,"microbatches":8)").start(0);
        double time = 0;
        for (int line = 0, step = 0; line < 5000; ++line) {
            const int count = random.integer(2, 9);
            const double length = random.integer(90, 110) / 100.0;
            step += count;
            time += count * length;
            log.steps(time - length, step, step, length);
        }
        QVERIFY(holdsFor(log.end(time + 60, "failed").text()));
    }
};

BADPUT_SUITE(IndexTest)

} // namespace badput::test

#include "index_test.moc"
