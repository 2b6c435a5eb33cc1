#include "core/analysis/slowdowns/transients.h"

#include "core/analysis/in_slices.h"
#include "core/analysis/statistics.h"

#include <cmath>
#include <numeric>

namespace badput {
namespace {

/// How far above its level a step must be: so many deviations, and at least this share.
struct Margin {
    double inNoise = 0;
    Share ofLevel = 0;

    double above(double level, double noise) const {
        return std::max(inNoise * noise, ofLevel * level);
    }
};

/// Normal noise passes five deviations in fewer than one of a million steps.
constexpr Margin spikeMargin{5, 0.04};
/// A warm-up must begin clearly, and is then followed until it fades.
constexpr Margin warmupStartMargin{4, 0.04};
constexpr Margin warmupMargin{2.5, 0.015};
/// A save says where to look, so less is enough: for one step, and for all such steps together.
constexpr Margin saveStepMargin{3, 0.03};
constexpr Margin allSavesMargin{4, 0.01};
/// Steps whose level is this many times the usual one have a noise of their own.
constexpr double muchSlower = 1.5;
/// The neighbours on each side that give a spike's level, and a save's.
constexpr std::size_t spikeRadius = 4;
constexpr std::size_t saveRadius = 8;
/// The steps after a warm-up's that give its level.
constexpr std::size_t stepsAhead = 15;
/// The most noise that is believed during a warm-up, as a share of a step.
constexpr Share mostWarmupNoise = 0.1;
/// No background save slows more steps than this.
constexpr std::size_t longestSave = 200;
/// Spikes have a period if four in five gaps are multiples of the usual one, which is taken a
/// little below the median because some spikes are missed.
constexpr double usualGapQuantile = 0.4;
constexpr Share leastPeriodicShare = 0.8;
/// Spikes are one episode unless they are 30 steps and 8 typical gaps apart.
constexpr std::size_t leastEpisodeGap = 30;
constexpr std::size_t gapsBetweenEpisodes = 8;
constexpr double typicalGapQuantile = 0.6;

using Level = PerEnum<Part, double>;

double sumOf(const Level& level) {
    return level[Part::Work] + level[Part::Data] + level[Part::Transfer];
}

/// The noise of the steps whose level in `usual` lies above `least`.
double noiseAbove(double least, std::span<const double> values, std::span<const double> usual) {
    std::vector<double> slow;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (usual[i] > least) {
            slow.push_back(values[i]);
        }
    }
    return noiseOf(slow);
}

class TransientFinder {
public:
    TransientFinder(std::vector<Pace>& paces, Shift regime)
        : paces_(&paces), regime_(regime), noise_(noiseOf(totals())) {}

    void findWarmups(std::vector<Detection>& detections) {
        for (std::size_t i = regime_.first; i <= regime_.last; ++i) {
            if (at(i).step == at(i).attempt->steps.data()) {
                findWarmup(i, detections);
            }
        }
    }

    /// All saves are judged together: one alone may be too short to tell from noise. If of several
    /// only one is slow, it may have met a pause by chance.
    void findSaves(Detection& saves) {
        std::vector<std::pair<Shift, Level>> found;
        double excess = 0;
        double healthy = 0;
        double count = 0;
        double worst = 0;
        for (const Shift save : savingStretches()) {
            const double before = excess;
            const Level level = levelAround(save, saveRadius);
            found.emplace_back(save, level);
            for (std::size_t i = save.first; i <= save.last; ++i, ++count) {
                excess += totalAt(i) - sumOf(level);
                healthy += sumOf(level);
            }
            worst = std::max(worst, excess - before);
        }
        constexpr std::int64_t severalSaves = 4;
        excess -= countSaves() >= severalSaves ? worst : 0;
        if (excess > allSavesMargin.above(healthy, noise_ * std::sqrt(count))) {
            for (const auto& [save, level] : found) {
                charge(save, level, saves);
            }
        }
    }

    void findSpikes(Detection& pauses, Detection& stalls, Detection& meetings, std::int64_t ranks) {
        const std::vector<double> values = totals();
        const std::vector<double> usual = runningMedian(values, spikeRadius);
        // A slow stretch is often uneven too, and its slower steps are no pauses.
        const double slowLevel = muchSlower * median(evenSample(usual));
        const double slowNoise = std::max(noise_, noiseAbove(slowLevel, values, usual));
        std::vector<std::pair<std::size_t, Level>> spikes;
        for (std::size_t i = 0; i < values.size() && values.size() > spikeRadius; ++i) {
            const double noise = usual[i] > slowLevel ? slowNoise : noise_;
            if (values[i] - usual[i] > spikeMargin.above(usual[i], noise)) {
                const std::size_t index = regime_.first + i;
                spikes.emplace_back(index, levelAround({index, index}, spikeRadius));
            }
        }
        for (const auto& [index, level] : spikes) {
            const double excess = totalAt(index) - sumOf(level);
            const Pace& pace = at(index);
            const auto grew = [&, &around = level](Part part) {
                return pace.parts[part] / pace.load - around[part] > excess / 2;
            };
            // With few of the ranks logged, the time in collectives may be spent waiting for
            // another.
            const bool allWaited = grew(Part::Transfer) && pace.step->logged->balance.work &&
                                   pace.step->logged->comm && pace.step->logged->ranks >= ranks;
            Detection& otherwise = allWaited ? meetings : pauses;
            charge({index, index}, level, grew(Part::Data) ? stalls : otherwise);
        }
    }

private:
    Pace& at(std::size_t index) const { return (*paces_)[index]; }
    double totalAt(std::size_t index) const { return at(index).total() / at(index).load; }

    std::vector<double> totals() const {
        return seriesFrom(std::span(*paces_).subspan(regime_.first, regime_.length()),
                          [](const Pace& p) { return p.total() / p.load; });
    }

    Level levelOf(const std::vector<std::size_t>& indexes) const {
        Level level;
        for (const Part part : allOf<Part>()) {
            std::vector<double> values(indexes.size());
            std::ranges::transform(indexes, values.begin(),
                                   [&](std::size_t i) { return at(i).parts[part] / at(i).load; });
            level[part] = median(std::move(values));
        }
        return level;
    }

    Level levelAround(Shift stretch, std::size_t radius) const {
        std::vector<std::size_t> neighbours;
        for (std::size_t i = stretch.first - std::min(radius, stretch.first - regime_.first);
             i <= std::min(stretch.last + radius, regime_.last); ++i) {
            if (!stretch.contains(i) || stretch.length() == regime_.length()) {
                neighbours.push_back(i);
            }
        }
        return levelOf(neighbours);
    }

    void charge(Shift stretch, const Level& level, Detection& detection) const {
        for (std::size_t i = stretch.first; i <= stretch.last; ++i) {
            Pace& pace = at(i);
            if (const double cost = pace.total() - sumOf(level) * pace.load; cost > 0) {
                detection.costs.emplace_back(i, cost);
                for (const Part part : allOf<Part>()) {
                    pace.parts[part] = level[part] * pace.load;
                }
            }
        }
    }

    /// It lasts while each step is still clearly slower than those that follow it.
    void findWarmup(std::size_t start, std::vector<Detection>& detections) const {
        std::size_t end = start;
        while (end < regime_.last && at(end + 1).attempt == at(start).attempt) {
            ++end;
        }
        const auto levelAfter = [&](std::size_t index) {
            std::vector<std::size_t> later;
            for (std::size_t i = index; i <= std::min(index + stepsAhead, end); ++i) {
                later.push_back(i);
            }
            return levelOf(later);
        };
        std::size_t settled = start;
        for (; settled + 1 < end; ++settled) {
            const double level = sumOf(levelAfter(settled + 1));
            // With few steps the noise is not known, and may be the warm-up itself.
            const double noise = std::min(noise_, mostWarmupNoise * level);
            if (totalAt(settled) - level <=
                (settled == start ? warmupStartMargin : warmupMargin).above(level, noise)) {
                break;
            }
        }
        if (settled > start) {
            charge({start, settled - 1}, levelAfter(settled),
                   detections.emplace_back(Detection{SlowCause::Warmup}));
        }
    }

    /// A log need not say when a save that went on in the background was done. It is taken to have
    /// lasted while the steps after it were clearly slower than those before it.
    Time slowUntil(std::size_t first) const {
        if (first < regime_.first + 2) {
            return Time::min();
        }
        std::vector<std::size_t> earlier(std::min(saveRadius, first - regime_.first));
        std::iota(earlier.begin(), earlier.end(), first - earlier.size());
        const double level = sumOf(levelOf(earlier));
        const double limit = level + saveStepMargin.above(level, noise_);
        std::size_t end = first;
        while (end <= regime_.last && end < first + longestSave && totalAt(end) > limit) {
            ++end;
        }
        // Steps that stay slow have another cause.
        return end > first && end <= regime_.last && end < first + longestSave
                   ? at(end - 1).step->range.end
                   : Time::min();
    }

    std::int64_t countSaves() const {
        const TimeRange range =
            at(regime_.first).step->range.unitedWith(at(regime_.last).step->range);
        std::int64_t saves = 0;
        for (const Attempt& attempt :
             std::span(at(regime_.first).attempt, at(regime_.last).attempt + 1)) {
            saves += std::ranges::count_if(attempt.phases, [&](const Phase& phase) {
                return phase.state == State::CheckpointSave && range.contains(phase.range.begin);
            });
        }
        return saves;
    }

    std::vector<Shift> savingStretches() const {
        std::vector<Shift> stretches;
        const Attempt* attempt = nullptr;
        auto phase = std::vector<Phase>::const_iterator();
        Time savingUntil = Time::min();
        for (std::size_t i = regime_.first; i <= regime_.last; ++i) {
            if (attempt != at(i).attempt) {
                attempt = at(i).attempt;
                phase = attempt->phases.begin();
                savingUntil = Time::min();
            }
            const TimeRange range = at(i).step->range;
            for (; phase != attempt->phases.end() && phase->range.begin < range.middle(); ++phase) {
                if (phase->state == State::CheckpointSave && !phase->durableAt &&
                    attempt->logsMeans) {
                    savingUntil = std::max(savingUntil, slowUntil(i));
                }
                savingUntil = std::max(savingUntil, phase->state == State::CheckpointSave
                                                        ? phase->durableAt.value_or(savingUntil)
                                                        : savingUntil);
            }
            if (range.begin + range.length() / 20 < savingUntil) {
                if (stretches.empty() || stretches.back().last + 1 != i) {
                    stretches.push_back({i, i});
                }
                stretches.back().last = i;
            }
        }
        return stretches;
    }

    std::vector<Pace>* paces_;
    Shift regime_;
    double noise_;
};

/// The commonest distance between spikes, if most distances are multiples of it.
std::optional<StepNumber> periodOf(const Detection& spikes, const std::vector<Pace>& paces) {
    std::vector<StepNumber> gaps;
    for (std::size_t i = 1; i < spikes.costs.size(); ++i) {
        const StepNumber gap =
            paces[spikes.costs[i].first].step->last - paces[spikes.costs[i - 1].first].step->last;
        if (gap > 1) {
            gaps.push_back(gap);
        }
    }
    if (gaps.size() < 2) {
        return std::nullopt;
    }
    const StepNumber usual = quantileInPlace(gaps, usualGapQuantile);
    const auto fitting =
        std::ranges::count_if(gaps, [&](StepNumber gap) { return gap % usual == 0; });
    return static_cast<double>(fitting) >= leastPeriodicShare * static_cast<double>(gaps.size())
               ? std::optional(usual)
               : std::nullopt;
}

/// Spikes that lie much further apart than is usual for them belong to different episodes.
void addSpikeEpisodes(const Detection& spikes, const std::vector<Pace>& paces,
                      std::vector<Detection>& detections) {
    std::vector<std::size_t> gaps;
    for (std::size_t i = 1; i < spikes.costs.size(); ++i) {
        gaps.push_back(spikes.costs[i].first - spikes.costs[i - 1].first);
    }
    const std::size_t longest =
        gaps.empty()
            ? 0
            : std::max<std::size_t>(leastEpisodeGap, gapsBetweenEpisodes *
                                                         quantileInPlace(gaps, typicalGapQuantile));
    const std::size_t before = detections.size();
    for (const auto& cost : spikes.costs) {
        if (detections.size() == before ||
            cost.first - detections.back().costs.back().first > longest) {
            detections.push_back({.cause = spikes.cause, .inCollectives = spikes.inCollectives});
        }
        detections.back().costs.push_back(cost);
    }
    for (Detection& episode : std::span(detections).subspan(before)) {
        episode.period = periodOf(episode, paces);
    }
}

} // namespace

void detectTransients(std::vector<Pace>& paces, std::span<const Shift> regimes, std::int64_t ranks,
                      std::vector<Detection>& detections) {
    Detection saves{SlowCause::AsyncSave};
    Detection pauses{SlowCause::Pause};
    Detection stalls{SlowCause::DataStall};
    Detection meetings{.cause = SlowCause::Pause, .inCollectives = true};
    for (const Shift regime : regimes) {
        TransientFinder finder(paces, regime);
        finder.findWarmups(detections);
        finder.findSaves(saves);
        finder.findSpikes(pauses, stalls, meetings, ranks);
    }
    detections.push_back(std::move(saves));
    addSpikeEpisodes(pauses, paces, detections);
    addSpikeEpisodes(stalls, paces, detections);
    addSpikeEpisodes(meetings, paces, detections);
}

} // namespace badput
