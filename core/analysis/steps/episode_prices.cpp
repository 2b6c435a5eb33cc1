#include "core/analysis/steps/episode_prices.h"

#include "core/analysis/steps/excess_scan.h"
#include "core/analysis/steps/slow_stretches.h"
#include <utility>

namespace badput {
namespace {

/// A step that was not logged may cost this many times the mean of those that were.
constexpr double mostOverMeanCost = 1.5;

struct PricedStep {
    Duration cost{};
    float excess = NAN; ///< The mean of the episode's ranks that logged it.
    SourceLine where;
};

struct OpenEpisode {
    SuspectedEpisode suspected;
    std::vector<PricedStep> steps;
};

class EpisodePricer {
public:
    EpisodePricer(std::vector<OpenEpisode>& episodes, const RankMap& ranks,
                  std::vector<JobStep>& steps)
        : episodes_(&episodes), measurer_(ranks), steps_(&steps) {}

    void add(const Execution& execution) {
        const auto step = std::ranges::lower_bound(
            *steps_, std::pair(execution.range.begin, execution.number), {},
            [](const JobStep& s) { return std::pair(s.range.begin, s.number); });
        if (step == steps_->end() || step->range != execution.range) {
            return; // Only some of its chunks were read, so it is in no episode.
        }
        const auto index = static_cast<std::size_t>(step - steps_->begin());
        std::vector<OpenEpisode*> active;
        for (OpenEpisode& episode : *episodes_) {
            if (episode.suspected.steps.contains(index)) {
                active.push_back(&episode);
            }
        }
        if (!active.empty()) {
            price(execution, index, active);
        }
    }

private:
    /// The rows of the episode's ranks that took part in the step.
    std::vector<std::size_t> culpritRows(const OpenEpisode& episode) const {
        const std::vector<Rank>& ranks = measurer_.result().ranks;
        std::vector<std::size_t> rows;
        for (const Rank rank : episode.suspected.ranks) {
            if (const auto found = std::ranges::lower_bound(ranks, rank);
                found != ranks.end() && *found == rank) {
                rows.push_back(static_cast<std::size_t>(found - ranks.begin()));
            }
        }
        return rows;
    }

    /// Ranks that are slow at once hide one another, so each pays for what it adds to those less
    /// slow.
    void price(const Execution& execution, std::size_t index,
               std::span<OpenEpisode* const> active) {
        const RankSummary& measured = measurer_.measure(execution);
        std::vector<float> own = measurer_.work();
        std::vector<float> data = measured.means[Measure::Data];
        std::multimap<float, OpenEpisode*, std::greater<>> slowestFirst;
        for (OpenEpisode* episode : active) {
            float slowest = 0;
            for (const std::size_t row : culpritRows(*episode)) {
                slowest = std::max(slowest, zeroIfNan(own[row]) + zeroIfNan(data[row]));
            }
            slowestFirst.emplace(slowest, episode);
        }
        const bool logsWork = measurer_.logsWork();
        for (const auto& [slowest, episode] : slowestFirst) {
            const bool stalls = episode->suspected.cause == SlowCause::DataStall;
            // A whole step holds the wait for the other ranks, which says nothing about a stall.
            const std::vector<float>& beside =
                stalls && !logsWork ? measured.means[Measure::OwnWork] : own;
            const float before = slowestOf(beside, data);
            PricedStep& priced = episode->steps[index - episode->suspected.steps.first];
            const std::vector<std::size_t> rows = culpritRows(*episode);
            for (const std::size_t row : rows) {
                float& time = stalls ? data[row] : own[row];
                const float extra =
                    zeroIfNan(time - (stalls ? measurer_.usualData() : measurer_.usualWork()[row]));
                time -= std::max(extra, 0.0F);
                priced.excess =
                    zeroIfNan(priced.excess) +
                    zeroIfNan(extra / measurer_.scaleOf(row)) / static_cast<float>(rows.size());
                priced.where = {execution.rankRows()[row].source, execution.rankRows()[row].line};
            }
            priced.cost = fromSeconds(before - slowestOf(beside, data));
        }
        if (logsWork) {
            (*steps_)[index].balance = balanceOf(measurer_, own, data);
        }
    }

    std::vector<OpenEpisode>* episodes_;
    RankMeasurer measurer_;
    std::vector<JobStep>* steps_;
};

/// The stretch whose steps lie furthest above `level` in sum.
Shift slowestStretch(std::span<const PricedStep> steps, float level) {
    Shift best;
    float bestSum = 0;
    float sum = 0;
    for (std::size_t first = 0, i = 0; i < steps.size(); ++i) {
        first = sum >= 0 ? first : i;
        sum = std::max(sum, 0.0F) + zeroIfNan(steps[i].excess - level);
        best = sum >= bestSum ? Shift{first, i} : best;
        bestSum = std::max(sum, bestSum);
    }
    return best;
}

void priceUnloggedSteps(std::span<PricedStep> priced, std::span<const JobStep> steps) {
    Duration costs{};
    Duration lengths{};
    std::int64_t logged = 0;
    for (std::size_t i = 0; i < priced.size(); ++i) {
        if (!std::isnan(priced[i].excess)) {
            costs += priced[i].cost;
            lengths += steps[i].range.length();
            ++logged;
        }
    }
    for (std::size_t i = 0; i < priced.size() && logged > 0; ++i) {
        if (std::isnan(priced[i].excess)) {
            priced[i].cost = std::clamp(steps[i].range.length() - (lengths - costs) / logged,
                                        Duration(), scaled(costs / logged, mostOverMeanCost));
        }
    }
}

std::optional<RankEpisode> confirm(OpenEpisode& open, std::span<JobStep> steps) {
    SuspectedEpisode& suspected = open.suspected;
    const auto level = std::max(static_cast<float>(suspected.excess) / 2, leastSoughtExcess / 2);
    const Shift inside =
        suspected.coarse ? slowestStretch(open.steps, level) : Shift{0, open.steps.size() - 1};
    const auto priced = std::span(open.steps).subspan(inside.first, inside.length());
    const bool confirmed = std::cmp_greater_equal(
        std::ranges::count_if(priced, [&](const PricedStep& step) { return step.excess > level; }),
        fewestSlowSteps);
    steps = steps.subspan(suspected.steps.first, open.steps.size());
    // What belongs to no episode stays in the step, as part of a healthy one.
    for (std::size_t i = 0; i < steps.size(); ++i) {
        steps[i].balance.spread +=
            confirmed && inside.contains(i) ? Duration() : open.steps[i].cost;
    }
    if (!confirmed) {
        return std::nullopt;
    }
    priceUnloggedSteps(priced, steps.subspan(inside.first));
    RankEpisode episode{
        suspected.cause,
        std::move(suspected.ranks),
        suspected.steps.first + inside.first,
        {},
        0,
        std::ranges::max(priced, {}, [](const PricedStep& step) { return zeroIfNan(step.excess); })
            .where,
        suspected.confidence};
    double logged = 0;
    for (const PricedStep& step : priced) {
        episode.costs.push_back(step.cost);
        episode.excess += zeroIfNan(step.excess);
        logged += std::isnan(step.excess) ? 0 : 1;
    }
    episode.excess /= logged;
    return episode;
}

} // namespace

void priceRankEpisodes(std::vector<SuspectedEpisode> suspected, const StepReader& reader,
                       const RankMap& ranks, Derived& derived, Progress& progress) {
    std::vector<ChunkInfo> chunks = reader.chunks();
    std::erase_if(chunks, [&](const ChunkInfo& chunk) {
        return std::ranges::none_of(suspected, [&](const SuspectedEpisode& episode) {
            return chunk.range.overlaps(derived.steps[episode.steps.first].range.unitedWith(
                derived.steps[episode.steps.last].range));
        });
    });
    std::vector<OpenEpisode> episodes;
    for (SuspectedEpisode& episode : suspected) {
        const std::size_t length = episode.steps.length();
        episodes.push_back({std::move(episode), std::vector<PricedStep>(length)});
    }
    progress.begin("Pricing slow ranks", rowsIn(chunks));
    EpisodePricer pricer(episodes, ranks, derived.steps);
    sweepSteps(reader, chunks, progress,
               [&](const Execution& execution) { pricer.add(execution); });
    for (OpenEpisode& open : episodes) {
        if (auto episode = confirm(open, derived.steps)) {
            derived.episodes.push_back(std::move(*episode));
        }
    }
}

} // namespace badput
