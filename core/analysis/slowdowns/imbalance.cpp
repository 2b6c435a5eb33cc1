#include "core/analysis/slowdowns/imbalance.h"

#include "core/analysis/in_slices.h"
#include "core/analysis/statistics.h"

namespace badput {
namespace {

constexpr Share leastImbalance = 0.05;

/// The stretches in which `shares` are raised. If it never falls well below the limit, the whole
/// run is one stretch, so that an imbalance near the limit is not found in shreds.
std::vector<Shift> raisedStretches(const std::vector<double>& shares) {
    constexpr std::size_t radius = 7;
    const std::vector<double> smooth = runningMedian(shares, radius);
    std::vector<double> sorted = smooth;
    const double floor = quantileInPlace(sorted, 0.05);
    const double top = quantileInPlace(sorted, 0.99);
    const bool throughout = floor >= 0.7 * leastImbalance || top - floor < 2.5 * noiseOf(shares);
    const double limit = throughout ? 0 : std::max(0.7 * leastImbalance, 1.3 * floor);
    std::vector<Shift> stretches;
    for (std::size_t i = 0; i < smooth.size(); ++i) {
        if (smooth[i] < limit) {
            continue;
        }
        if (stretches.empty() || i - stretches.back().last > 3 * radius) {
            stretches.push_back({i, i});
        }
        stretches.back().last = i;
    }
    return stretches;
}

/// A stage's layers change only at a restart. One that turns heavy or light in mid-attempt is slow.
bool changesInMidAttempt(const std::vector<Pace>& paces, Shift stretch) {
    constexpr std::size_t margin = 10;
    const auto goesOn = [&](std::size_t edge, std::size_t beyond) {
        return beyond < paces.size() && paces[beyond].attempt == paces[edge].attempt;
    };
    return goesOn(stretch.first, stretch.first - margin) ||
           goesOn(stretch.last, stretch.last + margin);
}

/// Whether the stage is clearly heavier inside the stretch than outside it.
bool standsOut(const std::vector<double>& shares, Shift stretch, double inside) {
    std::vector<double> outside;
    for (std::size_t i = 0; i < shares.size(); ++i) {
        if (!stretch.contains(i)) {
            outside.push_back(shares[i]);
        }
    }
    return !outside.empty() && inside > 3 * std::max(median(outside), noiseOf(shares));
}

void detect(std::vector<Pace>& paces, SlowCause cause, double Pace::* excess,
            std::vector<Detection>& detections) {
    constexpr std::size_t leastSteps = 8;
    const std::vector<double> shares = seriesFrom(paces, [&](const Pace& p) {
        return p.*excess == 0 ? 0 : p.*excess / toSeconds(p.step->each());
    });
    if (shares.empty() || std::ranges::max(shares) < leastImbalance) {
        return;
    }
    for (const Shift stretch : raisedStretches(shares)) {
        std::vector<double> inside(shares.begin() + static_cast<std::ptrdiff_t>(stretch.first),
                                   shares.begin() + static_cast<std::ptrdiff_t>(stretch.last) + 1);
        const double middle = quantileInPlace(inside, 0.5);
        double sum = 0;
        for (const double share : inside) {
            sum += std::min(share, 3 * middle); // Rare spikes are pauses, not imbalance.
        }
        if (inside.size() < std::min(leastSteps, shares.size()) ||
            sum < leastImbalance * static_cast<double>(inside.size())) {
            continue;
        }
        if (cause == SlowCause::StageImbalance && changesInMidAttempt(paces, stretch) &&
            standsOut(shares, stretch, middle)) {
            continue; // It is found as a shift in the work, and priced in full there.
        }
        Detection& detection = detections.emplace_back(Detection{cause});
        for (std::size_t i = stretch.first; i <= stretch.last; ++i) {
            const double cost = std::clamp(paces[i].*excess, 0.0, paces[i].parts[Part::Work]);
            detection.costs.emplace_back(i, cost);
            paces[i].parts[Part::Work] -= cost;
            paces[i].*excess = 0;
        }
    }
}

} // namespace

void detectImbalance(std::vector<Pace>& paces, std::vector<Detection>& detections) {
    detect(paces, SlowCause::StageImbalance, &Pace::stageExcess, detections);
    detect(paces, SlowCause::LoadImbalance, &Pace::spread, detections);
}

} // namespace badput
