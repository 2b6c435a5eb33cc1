#include "core/analysis/views/sample_heatmap.h"

#include "core/analysis/assembly/assembly.h"
#include "core/analysis/statistics.h"
#include "core/model/text.h"

#include <cmath>
#include <fmt/format.h>
#include <ranges>

namespace badput {
namespace {

struct SampledMeasure {
    Measure measure;
    std::string_view metric;
    bool highIsBad;
    /// The scale spans at least this, and this share of the usual value, so that noise stays pale.
    float leastSpread;
    float leastShare;
};

/// The most telling first.
constexpr std::array sampledMeasures{
    SampledMeasure{Measure::Lateness, "lateness", true, 0.005F, 3},
    SampledMeasure{Measure::BusBandwidth, busBandwidthMetric, false, 0, 0.3F},
    SampledMeasure{Measure::Temperature, "temp_c", true, 15, 0},
    SampledMeasure{Measure::Clock, "sm_clock_mhz", false, 300, 0},
    SampledMeasure{Measure::Power, "power_w", false, 100, 0},
    SampledMeasure{Measure::Utilisation, "gpu_util", false, 30, 0}};

void addLateness(const History& history, Telemetry& telemetry) {
    const Arrivals& arrivals = history.assembly->arrivals;
    std::map<Rank, std::size_t> devices;
    for (const Arrival& arrival : arrivals.all) {
        if (!telemetry.range.touches(arrival.time)) {
            continue;
        }
        const auto [device, isNew] = devices.try_emplace(arrival.rank, telemetry.devices.size());
        if (isNew) {
            const auto named = arrivals.hosts.find(arrival.rank);
            telemetry.devices.push_back({named != arrivals.hosts.end()
                                             ? named->second
                                             : history.ranks.hostOf(arrival.rank, arrival.time),
                                         arrival.rank});
        }
        Samples& samples =
            telemetry.metrics[std::string(sampledMeasures.front().metric)][device->second];
        const auto bin = std::min(
            telemetryBins - 1, static_cast<std::size_t>(ratio(arrival.time - telemetry.range.begin,
                                                              telemetry.range.length()) *
                                                        telemetryBins));
        samples.sums.at(bin) += static_cast<float>(toSeconds(arrival.late));
        ++samples.counts.at(bin);
    }
}

std::string hostOfFault(const History& history, const Fault& fault) {
    if (!fault.named.host.empty() || !fault.record.host.empty()) {
        return fault.named.host.empty() ? fault.record.host : fault.named.host;
    }
    return fault.record.rank ? history.ranks.hostOf(*fault.record.rank, fault.record.time) : "";
}

class SampleRows {
public:
    SampleRows(const History& history, Grouping grouping, Heatmap& heatmap)
        : history_(&history), byDevice_(grouping == Grouping::ByRank), heatmap_(&heatmap) {}

    void shade(const Telemetry& telemetry, const SampledMeasure& measure) {
        const auto& devices = telemetry.metrics.find(measure.metric)->second;
        const bool oneHost = std::ranges::adjacent_find(telemetry.devices, std::not_equal_to(),
                                                        &Device::host) == telemetry.devices.end();
        highIsBad_ = measure.highIsBad;
        std::vector<float> values;
        for (const auto& [device, samples] : devices) {
            HeatBand* row = rowOf(telemetry.devices[device], oneHost);
            for (std::size_t bin = 0; bin < telemetryBins && row != nullptr; ++bin) {
                if (samples.counts.at(bin) > 0) {
                    values.push_back(samples.sums.at(bin) /
                                     static_cast<float>(samples.counts.at(bin)));
                    keepWorse(row->cells[bin].value, values.back());
                }
            }
        }
        if (!values.empty()) {
            heatmap_->measure = measure.measure;
            fitScale(measure, std::move(values), devices.size() == 1);
        }
    }

    /// Lists each attempt's hosts and, where nothing is sampled, tints them while it ran.
    void addHostsOfAttempts(TimeRange range) {
        for (const Attempt& attempt : history_->attempts) {
            if (!attempt.range.overlaps(range)) {
                continue;
            }
            const LoggedAttempt* logged = history_->assembly->attemptAt(attempt.range.middle());
            std::vector<std::string> hosts =
                logged != nullptr ? logged->hosts : std::vector<std::string>();
            for (const Rank rank : hosts.empty() ? history_->ranks.ranks() : std::vector<Rank>()) {
                hosts.push_back(history_->ranks.hostOf(rank, attempt.range.middle()));
            }
            std::erase(hosts, "");
            heatmap_->sampled->lacksHosts |= hosts.empty();
            for (const std::string& host : hosts) {
                HeatBand& row = rows_[firstKeyOf(host)];
                for (std::size_t bin = 0; bin < telemetryBins && !heatmap_->sampled->shaded;
                     ++bin) {
                    row.cells[bin].value = heatmap_->columns[bin].range.overlaps(attempt.range)
                                               ? 0
                                               : row.cells[bin].value;
                }
            }
        }
    }

    void addFaults(TimeRange range) {
        for (const Fault& fault : history_->faults) {
            if (!range.touches(fault.record.time)) {
                continue;
            }
            const std::string host = hostOfFault(*history_, fault);
            if (const auto own = ofRank_.find(fault.record.rank.value_or(-1));
                own != ofRank_.end() && fault.named.host.empty()) {
                faults_.emplace_back(own->second, &fault);
            } else if (!host.empty()) {
                const Key gpu = keyOf(host, fault.record.gpuIndex.value_or(-1), false);
                faults_.emplace_back(rows_.contains(gpu) ? gpu : firstKeyOf(host), &fault);
            }
        }
    }

    void layOut(RowOrder order, int mostBands) {
        std::vector<const std::pair<const Key, HeatBand>*> rows;
        std::ranges::transform(rows_, std::back_inserter(rows),
                               [](const auto& row) { return &row; });
        if (order == RowOrder::Worst) {
            std::ranges::stable_sort(rows, std::greater(),
                                     [&](const auto* row) { return meanSeverity(row->second); });
        }
        const auto bands = static_cast<std::size_t>(std::max(mostBands, 1));
        heatmap_->rowsShown = heatmap_->rowsInAll = rows.size();
        heatmap_->rowsPerBand = std::max<std::size_t>(1, (rows.size() + bands - 1) / bands);
        std::map<Key, std::size_t> bandOf;
        for (const auto* row : rows) {
            if (bandOf.size() % heatmap_->rowsPerBand == 0) {
                heatmap_->bands.push_back({row->second.label, row->second.cells});
            }
            const std::size_t band = bandOf[row->first] = heatmap_->bands.size() - 1;
            std::ranges::copy(row->second.ranks, std::back_inserter(heatmap_->bands.back().ranks));
            for (std::size_t bin = 0; HeatCell & cell : heatmap_->bands.back().cells) {
                keepWorse(cell.value, row->second.cells[bin++].value);
                cell.rank = static_cast<Rank>(band);
            }
        }
        for (const auto& [key, fault] : faults_) {
            heatmap_->sampled->faults.push_back({fault, bandOf[key], rows_[key].label});
        }
        std::ranges::stable_sort(heatmap_->sampled->faults, {}, &SampleView::Mark::primary);
    }

private:
    /// By the length of the host's name first, so that node9 comes before node10.
    using Key = std::tuple<std::size_t, std::string, bool, int>;

    static Key keyOf(const std::string& host, int number, bool isRank) {
        return {shortHost(host).size(), shortHost(host), isRank, number};
    }

    HeatBand& row(const Key& key, std::string label) {
        return rows_
            .try_emplace(key, HeatBand{std::move(label), std::vector<HeatCell>(telemetryBins)})
            .first->second;
    }

    /// Of the host's first row, which is added if it has none.
    Key firstKeyOf(const std::string& host) {
        Key whole = keyOf(host, -1, false);
        if (const auto first = rows_.lower_bound(whole);
            first != rows_.end() && std::get<1>(first->first) == std::get<1>(whole)) {
            return first->first;
        }
        row(whole, host);
        return whole;
    }

    /// Null for samples of which nothing says where they were taken.
    HeatBand* rowOf(const Device& device, bool oneHost) {
        if ((byDevice_ || device.host.empty()) && (device.rank || device.gpuIndex)) {
            const int number = device.rank.value_or(device.gpuIndex.value_or(0));
            const Key key = keyOf(device.host, number, device.rank.has_value());
            heatmap_->grouping = Grouping::ByRank;
            heatmap_->sampled->ofGpus |= !device.rank;
            if (!device.rank) {
                return &row(key, oneHost || device.host.empty()
                                     ? fmt::format("GPU {}", number)
                                     : fmt::format("{}:{}", shortHost(device.host), number));
            }
            ofRank_[number] = key;
            HeatBand& own = row(key, fmt::format("rank {}", number));
            own.ranks = {number};
            return &own;
        }
        return device.host.empty() ? nullptr : &row(keyOf(device.host, -1, false), device.host);
    }

    void keepWorse(float& kept, float value) const {
        kept = std::isnan(kept) || (highIsBad_ ? value > kept : value < kept) ? value : kept;
    }

    void fitScale(const SampledMeasure& measure, std::vector<float> values, bool alone) {
        // Some tools give a utilisation in percent and others as a fraction.
        const float scale =
            measure.measure == Measure::Utilisation && std::ranges::max(values) <= 1 ? 100 : 1;
        for (HeatBand& band : rows_ | std::views::values) {
            std::ranges::for_each(band.cells, [&](HeatCell& cell) { cell.value *= scale; });
        }
        const float usual = heatmap_->usual = scale * quantileInPlace(values, 0.5);
        const float least = std::max(measure.leastSpread, measure.leastShare * usual);
        // One odd sample must not wash out a rank that is bad all along.
        constexpr double oddShare = 0.005;
        const float worst = scale * quantileInPlace(values, highIsBad_ ? 1 - oddShare : oddShare);
        heatmap_->worst =
            highIsBad_ ? std::max(worst, usual + least) : std::min(worst, usual - least);
        // A device without peers cannot stand out, so its scale shows how it changed over time.
        if (alone) {
            heatmap_->usual = scale * quantileInPlace(values, highIsBad_ ? oddShare : 1 - oddShare);
        }
        heatmap_->sampled->shaded = true;
    }

    float meanSeverity(const HeatBand& band) const {
        float sum = 0;
        float count = 0;
        for (const HeatCell cell : band.cells) {
            sum += std::isnan(cell.value) ? 0 : heatmap_->severity(cell.value);
            count += std::isnan(cell.value) ? 0.0F : 1.0F;
        }
        return count > 0 ? sum / count : -INFINITY;
    }

    const History* history_;
    bool byDevice_;
    Heatmap* heatmap_;
    bool highIsBad_ = true;
    std::map<Key, HeatBand> rows_;
    std::map<Rank, Key> ofRank_;
    std::vector<std::pair<Key, const Fault*>> faults_;
};

} // namespace

Heatmap buildSampleHeatmap(const History& history, const TelemetryReader& reader,
                           const HeatmapOptions& options, TimeRange range, int mostBands) {
    Heatmap heatmap;
    heatmap.grouping = Grouping::ByHost;
    heatmap.sampled.emplace().trustsClocks = history.assembly->arrivals.trustsClocks;
    heatmap.worst = 1;
    for (std::int64_t bin = 0; bin < std::int64_t{telemetryBins}; ++bin) {
        const Duration width = range.length() / telemetryBins;
        heatmap.columns.push_back(
            {{range.begin + width * bin, range.begin + width * (bin + 1)}, 0, 0});
    }
    Telemetry telemetry = reader.within(range, range);
    addLateness(history, telemetry);
    const bool isChosen = options.measure && isSampled(*options.measure);
    SampleRows rows(history, options.grouping, heatmap);
    for (const SampledMeasure& measure : sampledMeasures) {
        if (!heatmap.sampled->shaded && telemetry.metrics.contains(measure.metric) &&
            (!isChosen || measure.measure == options.measure)) {
            rows.shade(telemetry, measure);
        }
    }
    if (isChosen && !heatmap.sampled->shaded) {
        heatmap.measure = *options.measure;
        heatmap.lacks = HeatmapGap::TheMeasure;
        return heatmap;
    }
    if (heatmap.grouping == Grouping::ByHost) {
        rows.addHostsOfAttempts(range);
    }
    rows.addFaults(range);
    rows.layOut(options.order, mostBands);
    heatmap.lacks = heatmap.bands.empty() ? HeatmapGap::RanksAndHosts : HeatmapGap::None;
    return heatmap;
}

} // namespace badput
