#include "core/import/inference/columns.h"

#include "core/import/launches/step_fields.h"
#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/rules/field_names.h"

#include <cmath>
#include <map>

namespace badput {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
/// A logged length agrees with the timestamps if it is within this factor of them.
constexpr double agreement = 1.5;

double middleOf(std::vector<double> values) {
    if (values.empty()) {
        return missing;
    }
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

/// How a column changes from row to row.
struct Trend {
    std::size_t present = 0;
    std::size_t rises = 0;
    std::size_t falls = 0;
    std::size_t usualRises = 0; ///< Those by the commonest amount.
    std::size_t newHighs = 0;
    double usualRise = 0;
    bool whole = true;

    explicit Trend(const ValueColumn& column) {
        std::map<double, std::size_t> amounts;
        double last = missing;
        double highest = missing;
        for (const double value : column.values) {
            if (std::isnan(value)) {
                continue;
            }
            ++present;
            whole = whole && value >= 0 && value == std::floor(value);
            falls += value < last ? 1 : 0;
            newHighs += value > highest ? 1 : 0;
            if (value > last) {
                ++rises;
                if (const std::size_t count = ++amounts[value - last]; count > usualRises) {
                    usualRises = count;
                    usualRise = value - last;
                }
            }
            last = value;
            highest = std::fmax(highest, value);
        }
    }
};

class RoleFinder {
public:
    RoleFinder(std::span<const ValueColumn> columns, std::span<const double> stamps)
        : columns_(columns), stamps_(stamps.begin(), stamps.end()) {
        for (const ValueColumn& column : columns) {
            trends_.emplace_back(column);
        }
    }

    std::optional<ColumnRoles> find() {
        roles_.columns[LineField::Loss] = bestNamed(NameKind::Loss);
        auto epoch = bestNamed(NameKind::Epoch);
        // In "44-epoch (500/3906)" the word follows its number.
        if (epoch > 0U && trends_[*epoch].falls > 1 && trends_[*epoch - 1].whole &&
            trends_[*epoch - 1].rises + 2 >= trends_[*epoch].falls &&
            2 * trends_[*epoch - 1].rises < trends_[*epoch].rises && totalOf(*epoch)) {
            --*epoch;
        }
        const auto counter = findCounter(epoch);
        if (!counter) {
            return std::nullopt;
        }
        counter_ = *counter;
        epoch = !epoch && isFollowedByFixedCounter(counter_) ? counter : epoch;
        roles_.columns[LineField::Step] = counter;
        roles_.columns[LineField::Total] = totalOf(counter_);
        roles_.distinctSteps = trends_[counter_].rises + 1;
        roles_.counts = counter == epoch ? CounterUnit::Epochs : CounterUnit::Steps;
        roles_.style.scope = counter == epoch ? CounterScope::Run : CounterScope::Unknown;
        if (counter != epoch) {
            findEpoch(epoch);
            findSamples();
        }
        findTimes();
        roles_.columns[LineField::Mfu] = bestNamed(NameKind::Mfu);
        roles_.columns[LineField::Tflops] = bestNamed(NameKind::Tflops);
        return roles_;
    }

private:
    /// Of those that fit alike, the one that most rows have, and then the first.
    std::optional<std::size_t> bestNamed(NameKind kind) const {
        std::optional<std::size_t> best;
        std::pair<int, std::size_t> bestFit{0, 0};
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            const std::pair fit{fitOfName(kind, columns_[i].name), trends_[i].present};
            if (fit.first > 0 && fit.second > 0 && !columns_[i].isDate && fit > bestFit) {
                best = i;
                bestFit = fit;
            }
        }
        return best;
    }

    std::optional<std::size_t> totalOf(std::size_t index) const {
        return index + 1 < columns_.size() && columns_[index + 1].isTotal ? std::optional(index + 1)
                                                                          : std::nullopt;
    }

    /// "[3/90][0/40]" counts epochs, if an epoch is too short for a second line.
    bool isFollowedByFixedCounter(std::size_t index) const {
        const std::size_t next = index + 2;
        return roles_.fitOfCounter == 0 && totalOf(index) && totalOf(next) &&
               columns_[next].name.empty() && trends_[next].rises == 0;
    }

    bool counts(std::size_t index, int fit) const {
        const Trend& trend = trends_[index];
        const ValueColumn& column = columns_[index];
        if (!trend.whole || column.isTotal || column.isClock || column.isDate ||
            column.hasTimeUnit || !column.unit.empty()) {
            return false;
        }
        if (fit > 0 || totalOf(index)) {
            return trend.rises > 0 ? trend.rises >= trend.falls : fit > 1 && trend.present == 1;
        }
        return column.name.empty() && trend.rises >= 3 && trend.rises >= 2 * trend.falls &&
               4 * trend.usualRises >= 3 * trend.rises;
    }

    std::optional<std::size_t> findCounter(std::optional<std::size_t> epoch) {
        std::optional<std::size_t> best;
        std::tuple<bool, bool, int, bool, std::size_t> bestMerit;
        std::size_t mostRises = 0;
        std::vector<std::pair<std::size_t, int>> candidates;
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            const int fit = fitOfName(NameKind::Step, columns_[i].name);
            if (counts(i, i == epoch ? 1 : fit)) {
                candidates.emplace_back(i, fit);
                mostRises = std::max(mostRises, trends_[i].rises);
            }
        }
        for (const auto& [i, fit] : candidates) {
            const Trend& trend = trends_[i];
            // One that runs through the whole job is better than one that starts again.
            const std::tuple score(i != epoch && 8 * trend.rises >= mostRises,
                                   fit > 0 && 2 * trend.newHighs > trend.rises, fit,
                                   totalOf(i).has_value(), trend.rises);
            if (!best || score > bestMerit) {
                best = i;
                bestMerit = score;
                roles_.fitOfCounter = fit;
            }
        }
        return best;
    }

    void findEpoch(std::optional<std::size_t> epoch) {
        // In "[3/90][100/500]" and "[3, 2000]" the epoch has no name.
        const std::size_t before =
            counter_ - (counter_ > 1 && columns_[counter_ - 1].isTotal ? 2 : 1);
        if (!epoch && counter_ > 0 && columns_[before].name.empty() && !columns_[before].isClock &&
            trends_[before].falls == 0 && trends_[before].rises == trends_[counter_].falls &&
            trends_[before].rises > 0) {
            epoch = before;
        }
        if (epoch && trends_[*epoch].whole) {
            roles_.columns[LineField::Epoch] = epoch;
            roles_.columns[LineField::Epochs] = totalOf(*epoch);
            roles_.style.scope =
                roles_.fitOfCounter < 2 ? CounterScope::Epoch : CounterScope::Unknown;
        }
    }

    /// "[1280/50000 (3%)]" counts samples. If its first line is the first step, that is the batch.
    void findSamples() {
        const auto total = totalOf(counter_);
        if (!total || roles_.fitOfCounter > 0 || *total + 1 >= columns_.size() ||
            !columns_[*total + 1].name.empty() || columns_[*total + 1].unit != "percent") {
            return;
        }
        const double first = columns_[counter_].values.front();
        const double rise = trends_[counter_].usualRise;
        // Steps that count from 0 end one below their total, and batches have round sizes.
        const double last = columns_[*total].values.front() - 1;
        if (std::ranges::count(columns_[counter_].values, last) > 0 ||
            (std::fmod(rise, 8) != 0 && rise < 500)) {
            return;
        }
        if (first > 0 && rise > first && std::fmod(rise, first) == 0 && first < 1e9 &&
            std::fmod(rise / first, 5) == 0) {
            roles_.perStep = static_cast<StepNumber>(first);
        } else {
            roles_.counts = CounterUnit::Samples;
        }
    }

    /// The samples of a step are those of a line, times a step's share of the time between lines.
    void findBatch() {
        const auto length = bestNamed(NameKind::StepLength);
        if (roles_.counts != CounterUnit::Samples || !length || stamps_.empty()) {
            return;
        }
        const double rise = trends_[counter_].usualRise;
        const double steps = betweenRows([&](std::size_t row, double) {
            return (stamps_[row] - stamps_[row - 1]) / columns_[*length].values[row] /
                   unitOf(*length).value_or(1);
        });
        for (const double interval : {1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000}) {
            if (steps > 0.75 * interval && steps < 1.3 * interval &&
                std::fmod(rise, interval) == 0 && rise < 1e12) {
                roles_.perStep = static_cast<StepNumber>(rise / interval);
                roles_.counts = CounterUnit::Steps;
            }
        }
    }

    /// The median over neighbouring rows of what `measure` makes of their distance in steps.
    template <class Measure>
    double betweenRows(Measure measure) const {
        const std::vector<double>& steps = columns_[counter_].values;
        std::vector<double> found;
        for (std::size_t row = 1; row < steps.size(); ++row) {
            const double count =
                (steps[row] - steps[row - 1]) / static_cast<double>(roles_.perStep);
            if (const double value = count > 0 ? measure(row, count) : missing;
                std::isfinite(value)) {
                found.push_back(value);
            }
        }
        return middleOf(std::move(found));
    }

    std::optional<double> unitOf(std::size_t index) const {
        const ValueColumn& column = columns_[index];
        return column.hasTimeUnit || column.isClock ? 1.0 : unitInName(column.name);
    }

    bool isTime(std::size_t index) const {
        const ValueColumn& column = columns_[index];
        return !column.isDate && index != counter_ &&
               fitOfName(NameKind::Remaining, column.name) == 0 &&
               (fitOfName(NameKind::AnyTime, column.name) > 0 ||
                (column.name.empty() && (column.hasTimeUnit || column.isClock) && !column.isTotal));
    }

    /// It grows with the steps, and at most starts again when they do.
    bool isStopwatch(std::size_t index) const {
        const Trend& trend = trends_[index];
        const std::vector<double>& values = columns_[index].values;
        const double growth = betweenRows([&](std::size_t row, double) {
            return (values[row] - values[row - 1]) * static_cast<double>(trend.present) /
                   values[row];
        });
        const bool named = columns_[index].isClock || holds(columns_[index].name, "elapsed") ||
                           holds(columns_[index].name, "total");
        const bool rises = trend.falls <= trends_[counter_].falls + (trend.rises + 20) / 25 &&
                           trend.rises >= (named ? 1 : 4) && trend.rises > 3 * trend.falls;
        return rises && (growth > 0.3 || (named && trend.falls <= 1) || trend.rises > 30);
    }

    /// A stopwatch in rounded minutes or hours may stand still for many steps. Their printed
    /// lengths then say more than it does.
    bool hidesStepLengths(std::size_t index) const {
        const auto isWholeSeconds = [&](double value) {
            const double seconds = value * unitOf(index).value_or(1);
            return seconds == std::floor(seconds);
        };
        return bestNamed(NameKind::StepLength) &&
               2 * trends_[index].rises < trends_[counter_].rises &&
               !std::ranges::all_of(columns_[index].values, isWholeSeconds);
    }

    void findClock() {
        for (std::size_t i = 0; i < columns_.size() && stamps_.empty(); ++i) {
            const ValueColumn& column = columns_[i];
            const double usual = column.values[column.values.size() / 2];
            const bool unixTime = fitOfName(NameKind::Timestamp, column.name) > 0 && usual > 1e9;
            if ((column.isDate || unixTime) && trends_[i].rises > trends_[i].falls &&
                fitOfName(NameKind::Remaining, column.name) == 0) {
                roles_.columns[LineField::End] = i;
                const double scale = std::pow(1e3, std::floor(std::log10(usual / 1e8) / 3));
                std::ranges::transform(column.values, std::back_inserter(stamps_),
                                       [&](double value) { return value / scale; });
            }
        }
        for (std::size_t i = 0; i < columns_.size() && stamps_.empty(); ++i) {
            if (isTime(i) && isStopwatch(i) && !hidesStepLengths(i)) {
                // A clock that begins a line shows the time of day.
                const bool ofDay = i == 0 && columns_[i].isClock && columns_[i].name.empty();
                roles_.columns[ofDay ? LineField::TimeOfDay : LineField::Elapsed] = i;
                roles_.units[LineField::Elapsed] = unitOf(i);
                std::ranges::transform(columns_[i].values, std::back_inserter(stamps_),
                                       [&](double value) { return value * unitOf(i).value_or(1); });
            }
        }
    }

    void takeLength(std::size_t index, LineField field, LengthKind kind,
                    std::optional<double> unit) {
        roles_.columns[field] = index;
        roles_.units[field] = unit;
        roles_.style.length = kind;
    }

    /// A length is taken only if it agrees with the timestamps, as that of a step or of a line's.
    bool confirmLength(std::size_t index, LineField field) {
        const std::vector<double>& values = columns_[index].values;
        const auto ratioTo = [&](bool ofInterval) {
            return betweenRows([&](std::size_t row, double count) {
                const double length = field == LineField::Rate ? 1 / values[row] : values[row];
                return (stamps_[row] - stamps_[row - 1]) / (length * (ofInterval ? 1 : count));
            });
        };
        const bool tooCoarse =
            betweenRows([&](std::size_t row, double) { return stamps_[row] - stamps_[row - 1]; }) <
                3 &&
            std::ranges::all_of(stamps_, [](double s) { return s == std::floor(s); });
        const auto given = field == LineField::Rate ? 1.0 : unitOf(index);
        if (tooCoarse && given) {
            takeLength(index, field, LengthKind::Last, given);
            return true;
        }
        for (const bool ofInterval : {false, true}) {
            for (const double unit : given ? std::vector{*given} : std::vector{1.0, 1e-3}) {
                if (const double ratio = ratioTo(ofInterval) / unit;
                    ratio > 1 / agreement && ratio < agreement) {
                    const std::string& name = columns_[index].name;
                    const bool smoothed = field == LineField::Rate || ratio < 0.97 ||
                                          holds(name, "avg") || holds(name, "mean");
                    const LengthKind ofStep = smoothed ? LengthKind::Smoothed : LengthKind::Last;
                    takeLength(index, field, ofInterval ? LengthKind::Interval : ofStep, unit);
                    return true;
                }
            }
        }
        return false;
    }

    /// Without timestamps, the time that remains or the first line must tell what a bare time is
    /// of.
    LengthKind guessLengthKind(std::size_t index) const {
        const ValueColumn& column = columns_[index];
        const double stride = trends_[counter_].usualRise / static_cast<double>(roles_.perStep);
        if (stride <= 1 || roles_.counts == CounterUnit::Epochs) {
            return roles_.counts == CounterUnit::Epochs ? LengthKind::Interval : LengthKind::Last;
        }
        if (const auto remaining = bestNamed(NameKind::Remaining)) {
            const std::vector<double>& left = columns_[*remaining].values;
            const double ratio = betweenRows([&](std::size_t row, double) {
                return (left[row - 1] - left[row]) / column.values[row] / unitOf(index).value_or(1);
            });
            if (ratio > 0) {
                return ratio < std::sqrt(stride) ? LengthKind::Interval : LengthKind::Last;
            }
        }
        const double usual =
            betweenRows([&](std::size_t row, double) { return column.values[row]; });
        const bool firstIsShort =
            columns_[counter_].values.front() <= 1 && 2 * column.values.front() < usual;
        const bool namesInterval =
            !column.name.ends_with("time") && !column.name.empty() && !holds(column.name, "ms");
        return firstIsShort || namesInterval || holds(column.name, "elapsed") ? LengthKind::Interval
                                                                              : LengthKind::Last;
    }

    void findTimes() {
        findClock();
        findBatch();
        // A length that says that it is one step's goes before a rate, and that before a bare time.
        std::vector<std::tuple<int, std::size_t, LineField>> candidates;
        for (std::size_t i = 0; i < columns_.size(); ++i) {
            const ValueColumn& column = columns_[i];
            const bool taken = i == counter_ || i == roles_.columns[LineField::Elapsed] ||
                               i == roles_.columns[LineField::TimeOfDay] ||
                               i == roles_.columns[LineField::End] || trends_[i].present == 0;
            const bool ofOtherWork = fitOfName(NameKind::DataWait, column.name) > 0 ||
                                     fitOfName(NameKind::Evaluation, column.name) > 0;
            if (taken || ofOtherWork || roles_.counts == CounterUnit::Samples) {
                continue;
            }
            const bool ofSteps = roles_.counts == CounterUnit::Steps;
            if (ofSteps && std::max(fitOfName(NameKind::StepLength, column.name),
                                    fitOfName(NameKind::StepLength, column.unit)) > 0) {
                candidates.emplace_back(0, i, LineField::Length);
            } else if (ofSteps && std::max(fitOfName(NameKind::Rate, column.name),
                                           fitOfName(NameKind::Rate, column.unit)) > 0) {
                candidates.emplace_back(1, i, LineField::Rate);
            } else if (isTime(i) && !isStopwatch(i) && !(column.isClock && column.name.empty()) &&
                       !holds(column.unit, "per")) {
                candidates.emplace_back(2, i, LineField::Length);
            }
        }
        std::ranges::sort(candidates);
        for (const auto& [order, index, field] : candidates) {
            if (stamps_.empty()) {
                takeLength(index, field, order == 2 ? guessLengthKind(index) : LengthKind::Last,
                           field == LineField::Rate ? std::nullopt : unitOf(index));
            }
            if (stamps_.empty() || confirmLength(index, field)) {
                break;
            }
        }
        // It is in the unit of the step's length, unless it has one of its own.
        if (const auto wait = bestNamed(NameKind::DataWait);
            wait && roles_.has(LineField::Length) && roles_.style.length != LengthKind::Interval) {
            roles_.columns[LineField::Data] = wait;
            roles_.units[LineField::Data] =
                unitOf(*wait) ? unitOf(*wait) : roles_.units[LineField::Length];
        }
        roles_.timed =
            !stamps_.empty() || roles_.has(LineField::Length) || roles_.has(LineField::Rate);
    }

    std::span<const ValueColumn> columns_;
    std::vector<double> stamps_;
    std::vector<Trend> trends_;
    std::size_t counter_ = 0;
    ColumnRoles roles_;
};

} // namespace

void ValueColumn::add(std::optional<std::string_view> text) {
    if (!text || text->empty()) {
        values.push_back(missing);
        return;
    }
    const std::size_t length = lengthOfNumber(*text);
    const std::string_view rest = text->substr(length);
    if (const auto stamp = rest.size() > 12 && (rest[0] == '-' || rest[0] == '/')
                               ? findStamp(*text, 0)
                               : std::nullopt) {
        isDate = true;
        values.push_back(toSeconds(stamp->reading.time_since_epoch()));
        return;
    }
    const bool clock = holds(text->substr(0, length), ":");
    const bool timeUnit = length > 0 && leadingTimeUnit(rest).has_value();
    isClock = isClock || clock;
    hasTimeUnit = hasTimeUnit || timeUnit;
    const auto seconds = clock || timeUnit ? writtenLength(*text) : std::nullopt;
    values.push_back(seconds ? toSeconds(*seconds) : writtenNumber(*text).value_or(missing));
    // A loss that is not a number is there all the same.
    values.back() = std::isnan(values.back()) && length > 0 ? -HUGE_VAL : values.back();
}

void ValueColumn::addCell(std::string_view cell) {
    static const RE2 date(R"(\d{1,4}[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}[ T].*)",
                          RE2::Latin1);
    const auto stamp = findStamp(cell, 0);
    if (!stamp && !(holds(cell, ":") && matches(cell, date))) {
        add(cell);
        return;
    }
    isDate = true;
    values.push_back(stamp ? toSeconds(stamp->reading.time_since_epoch()) : missing);
}

std::optional<ColumnRoles> assignRoles(std::span<const ValueColumn> columns,
                                       std::span<const double> stamps) {
    return columns.empty() || columns.front().values.empty() ? std::nullopt
                                                             : RoleFinder(columns, stamps).find();
}

} // namespace badput
