#include "core/analysis/steps/excess_scan.h"

#include "core/analysis/statistics.h"

#include <future>
#include <numbers>
#include <ranges>
#include <utility>

namespace badput {
namespace {

/// The chance that noise alone passes one test at one length of window, anywhere in a run. A rank
/// that is slow throughout has only the test of the whole run, which is given more.
constexpr double chanceOfAlarm = 5e-5;
constexpr double chanceOfWholeRunAlarm = 2e-3;
/// Healthy GPUs differ for good by about this much. It counts like so many ranks that were
/// measured, which matters only in small jobs.
constexpr double usualDifference = 0.012;
constexpr double weightOfUsualDifference = 6;
/// No timer is steadier than this.
constexpr double leastSpread = 5e-4;
/// A value beyond so many deviations is left out of the noise.
constexpr double outlierDeviations = 3.5;
constexpr int mostClippingRounds = 12;
/// The noise is measured on so many windows, and so many ranks of each.
constexpr std::size_t sampledWindows = 128;
constexpr std::size_t sampledRanks = 256;
/// One window's own spread is used from so many ranks on. It is taken at a quantile that half of
/// the ranks being slow does not reach, where a normal value is so many deviations out.
constexpr std::size_t fewestForOwnSpread = 8;
constexpr double ownSpreadQuantile = 0.4;
constexpr double deviationsAtThatQuantile = 0.524;
/// By chance, one window's spread is often this much above the usual one.
constexpr double ownSpreadTolerance = 1.5;
constexpr double deviationsAtMedian = 0.6745;
/// Noise may lower a value that is worth finding to this.
constexpr double leastTestedExcess = 0.75 * leastSoughtExcess;
constexpr std::size_t cellsWorthAThread = 50'000;

enum class Test : std::uint8_t { Level, Jump };

struct Noise {
    double deviation = 0;
    double degreesOfFreedom = 1;

    /// The normal deviate that is as rare as `value` is by Student's t (Wallace's approximation).
    double scoreOf(double value) const {
        const double t = value / deviation;
        return std::sqrt((degreesOfFreedom - 0.5) * std::log1p(t * t / degreesOfFreedom));
    }
};

/// The normal deviate that is exceeded with this small chance.
double deviateOf(double chance) {
    const double square = -2 * std::log(chance);
    return std::sqrt(square - std::log(2 * std::numbers::pi * square));
}

/// The root mean square of the values that are no outliers by it, found by starting from `start`.
/// `blend` turns their mean square and their share of all values into the next deviation.
template <class Blend>
double clippedDeviation(std::span<const float> values, double start, Blend blend) {
    double deviation = start;
    for (int round = 0; round < mostClippingRounds && !values.empty(); ++round) {
        double squares = 0;
        double count = 0;
        for (const double value : values) {
            const bool inside = std::abs(value) <= outlierDeviations * deviation;
            squares += inside ? value * value : 0;
            count += inside ? 1 : 0;
        }
        deviation =
            blend(squares / std::max(count, 1.0), count / static_cast<double>(values.size()));
    }
    return deviation;
}

/// The windows of one length. Each is two rows, and begins one row after the last.
class Windows {
public:
    Windows(std::span<const ExcessRow> rows, Test test) : rows_(rows), test_(test) {
        double counts = 0;
        double cells = 0;
        for (std::size_t window = 0; window < size(); window += 1 + size() / sampledWindows) {
            for (std::size_t column = 0; column < columns(); column += stride()) {
                counts += cellAt(window, column).count;
                cells += cellAt(window, column).count > 0 ? 1 : 0;
            }
        }
        usualCount_ = static_cast<float>(counts / std::max(cells, 1.0));
    }

    std::size_t size() const {
        const std::size_t more =
            test_ == Test::Jump ? 3 : std::min<std::size_t>(rows_.size() - 1, 1);
        return rows_.size() - std::min(rows_.size(), more);
    }
    std::size_t columns() const { return rows_.front().size(); }

    /// A mean of fewer steps than usual is noisier, so it is shrunk to match. NaN if it has none.
    float valueAt(std::size_t window, std::size_t column) const {
        const ExcessCell first = cellAt(window, column);
        const ExcessCell second = test_ == Test::Jump ? cellAt(window + 2, column) : first;
        const float value = test_ == Test::Jump ? second.mean() - first.mean() : first.mean();
        const float count = std::min(first.count, second.count);
        return count < usualCount_ ? value * std::sqrt(count / usualCount_) : value;
    }

    /// False if no value of the window is as large as `least`. It is much quicker than asking each.
    bool mayReach(std::size_t window, float least) const {
        const std::size_t later = test_ == Test::Jump ? window + 2 : window;
        if (later + 1 >= rows_.size()) {
            return true;
        }
        const auto meanAt = [](std::span<const ExcessCell> row, std::span<const ExcessCell> next,
                               std::size_t i) {
            return (row[i].sum + next[i].sum) / (row[i].count + next[i].count);
        };
        const std::span<const ExcessCell> first = rows_[window];
        const std::span<const ExcessCell> second = rows_[window + 1];
        const std::span<const ExcessCell> third = rows_[later];
        const std::span<const ExcessCell> fourth = rows_[later + 1];
        const float weightOfEarlier = test_ == Test::Jump ? 1 : 0;
        const std::size_t count = columns();
        int reaching = 0;
#pragma omp simd reduction(+ : reaching)
        for (std::size_t i = 0; i < count; ++i) {
            const float value =
                meanAt(third, fourth, i) - weightOfEarlier * meanAt(first, second, i);
            reaching += std::abs(value) >= least ? 1 : 0;
        }
        return reaching > 0;
    }

    struct Sample {
        float centre = 0;
        std::vector<float> deviations; ///< Of the other ranks, in their order.
    };

    Sample sampleAt(std::size_t window) const {
        Sample sample;
        std::vector<float>& values = sample.deviations;
        for (std::size_t column = 0; column < columns(); column += stride()) {
            if (const float value = valueAt(window, column); !std::isnan(value)) {
                values.push_back(value);
            }
        }
        if (!values.empty()) {
            std::vector<float> sorted = values;
            sample.centre = quantileInPlace(sorted, 0.5);
            values.erase(std::ranges::find(values, sample.centre));
            std::ranges::transform(values, values.begin(),
                                   [&](float value) { return value - sample.centre; });
        }
        return sample;
    }

    std::vector<float> pooledDeviations() const {
        std::vector<float> pool;
        for (std::size_t window = 0; window < size(); window += 1 + size() / sampledWindows) {
            std::ranges::copy(sampleAt(window).deviations, std::back_inserter(pool));
        }
        return pool;
    }

    /// Neighbouring ranks that share a batch or a host move together, and then count as one.
    double independentRanks(std::span<const float> pool, double deviation) const {
        double squares = 0;
        double changes = 0;
        double previous = 0;
        for (const double value : pool) {
            if (std::abs(value) <= outlierDeviations * deviation) {
                squares += 2 * value * value;
                changes += std::pow(value - std::exchange(previous, value), 2);
            }
        }
        const auto ranks = static_cast<double>(std::min(columns(), sampledRanks));
        return std::max(1.0, (ranks - 1) * (changes < squares ? changes / squares : 1));
    }

private:
    /// Odd, so that it meets every GPU of a host.
    std::size_t stride() const { return (columns() / sampledRanks) | 1U; }
    ExcessCell cellAt(std::size_t window, std::size_t column) const {
        return rows_[window][column] +
               (window + 1 < rows_.size() ? rows_[window + 1][column] : ExcessCell());
    }

    std::span<const ExcessRow> rows_;
    Test test_;
    float usualCount_ = 1;
};

double quantileOfSizes(std::vector<float> values, double fraction) {
    std::ranges::transform(values, values.begin(), [](float value) { return std::abs(value); });
    return values.empty() ? 0 : quantileInPlace(values, fraction);
}

/// Averaging twice as many steps can at best halve the variance of the `shorter` windows.
Noise noiseOfJumps(const Windows& windows, const Noise& shorter) {
    const double least = std::max(shorter.deviation / std::numbers::sqrt2, leastSpread);
    const std::vector<float> pool = windows.pooledDeviations();
    if (pool.empty()) {
        return {least, shorter.degreesOfFreedom};
    }
    const double deviation = clippedDeviation(
        pool, std::max(least, quantileOfSizes(pool, 0.5) / deviationsAtMedian),
        [&](double square, double /*share*/) { return std::max(least, std::sqrt(square)); });
    const double apart =
        std::min(1 + static_cast<double>(windows.size()) / 3, static_cast<double>(sampledWindows));
    return {deviation, 1 + apart * windows.independentRanks(pool, deviation)};
}

/// The means differ by what changes, which the jumps show, and by what lasts. Only as many values
/// as there are ranks measure the second part.
Noise noiseOfLevels(const Windows& windows, const Noise& jumps) {
    const double changing = jumps.deviation * jumps.deviation / 2;
    const double expected = changing + usualDifference * usualDifference;
    const std::vector<float> pool = windows.pooledDeviations();
    const auto blended = [&](double ranks) {
        return clippedDeviation(pool, std::sqrt(expected), [&](double square, double share) {
            return std::sqrt(
                (weightOfUsualDifference * expected + ranks * share * std::max(square, changing)) /
                (weightOfUsualDifference + ranks * share));
        });
    };
    const double ranks =
        windows.independentRanks(pool, blended(static_cast<double>(windows.columns() - 1)));
    const double deviation = blended(ranks);
    // The degrees of freedom of a sum of two variances, after Welch and Satterthwaite.
    const double share = changing / (deviation * deviation);
    return {deviation, 1 / (share * share / jumps.degreesOfFreedom +
                            (1 - share) * (1 - share) / (weightOfUsualDifference + ranks))};
}

class Scanner {
public:
    explicit Scanner(const ExcessTable& table) : table_(&table) {}

    ExcessScan scan() {
        std::vector<ExcessRow> coarse;
        Noise jumps;
        for (std::span<const ExcessRow> rows = table_->rows;; rows = coarse, width_ *= 2) {
            const Windows changes(rows, Test::Jump);
            const Windows levels(rows, Test::Level);
            jumps = noiseOfJumps(changes, jumps);
            const bool large = rows.size() * levels.columns() >= cellsWorthAThread;
            auto ofJumps = std::async(large ? std::launch::async : std::launch::deferred,
                                      [&] { return test(changes, Test::Jump, jumps); });
            const Noise noise = noiseOfLevels(levels, jumps);
            const std::vector<OutlyingWindow> ofLevels = test(levels, Test::Level, noise);
            std::ranges::copy(ofJumps.get(), std::back_inserter(result_.windows));
            std::ranges::copy(ofLevels, std::back_inserter(result_.windows));
            if (width_ == 1) {
                result_.cellNoise = static_cast<float>(
                    std::hypot(noise.deviation, jumps.deviation / std::numbers::sqrt2));
            }
            if (levels.size() == 1) {
                result_.centre = levels.sampleAt(0).centre;
                return std::move(result_);
            }
            coarse = halved(rows);
        }
    }

private:
    Shift rowsOf(std::size_t window) const {
        return {window * width_, std::min((window + 2) * width_, table_->rows.size()) - 1};
    }

    /// At a restart or in a warm-up all ranks may differ more than they usually do.
    static Noise noiseIn(const Windows::Sample& sample, Noise usual) {
        if (sample.deviations.size() + 1 >= fewestForOwnSpread) {
            const double own =
                quantileOfSizes(sample.deviations, ownSpreadQuantile) / deviationsAtThatQuantile;
            usual.deviation = own > ownSpreadTolerance * usual.deviation ? own : usual.deviation;
        }
        return usual;
    }

    /// Of the two windows that a test compared, the slower goes first.
    OutlyingWindow outlying(std::size_t column, std::pair<std::size_t, std::size_t> compared,
                            bool rose, double margin) const {
        const auto [first, second] = compared;
        return {column, rowsOf(rose ? second : first), rowsOf(rose ? first : second),
                static_cast<float>(margin)};
    }

    std::vector<OutlyingWindow> test(const Windows& windows, Test kind, const Noise& usual) const {
        std::vector<OutlyingWindow> found;
        const bool wholeRun = kind == Test::Level && windows.size() == 1;
        const auto tests = static_cast<double>(windows.size() * windows.columns());
        const double bar = deviateOf((wholeRun ? chanceOfWholeRunAlarm : chanceOfAlarm) / tests);
        // Most windows hold nothing near the bar, and need no centre or spread of their own.
        const auto least =
            static_cast<float>(std::max(leastTestedExcess, (bar - 1) * usual.deviation));
        for (std::size_t window = 0; window < windows.size(); ++window) {
            if (!windows.mayReach(window, least)) {
                continue;
            }
            std::optional<Windows::Sample> sample;
            Noise noise;
            for (std::size_t column = 0; column < windows.columns(); ++column) {
                const float value = windows.valueAt(window, column);
                if (std::isnan(value) || (kind == Test::Jump ? std::abs(value) : value) < least) {
                    continue;
                }
                if (!sample) {
                    noise = noiseIn(sample.emplace(windows.sampleAt(window)), usual);
                }
                const float over = value - sample->centre;
                const double margin = noise.scoreOf(over) - bar;
                if (margin >= 0 && (over > 0) == (value > 0)) {
                    found.push_back(outlying(column,
                                             {window, kind == Test::Jump ? window + 2 : window},
                                             over > 0, margin));
                }
            }
        }
        return found;
    }

    const ExcessTable* table_;
    std::size_t width_ = 1; ///< Of the rows in hand, in the table's.
    ExcessScan result_;
};

/// Whether even a jump from the lowest cell to the highest would be too small to test.
bool isFlat(const ExcessTable& table) {
    return std::ranges::all_of(table.rows | std::views::join, [](ExcessCell cell) {
        return cell.count == 0 || 2 * std::abs(cell.mean()) < leastTestedExcess;
    });
}

} // namespace

ExcessScan scanExcess(const ExcessTable& table) {
    return table.ranks.size() < 2 || isFlat(table) ? ExcessScan() : Scanner(table).scan();
}

} // namespace badput
