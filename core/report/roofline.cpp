#include "core/report/roofline.h"

#include "core/analysis/configuration/gpu_peaks.h"
#include "core/model/text.h"
#include "core/report/cells.h"
#include "core/words/step.h"

#include <fmt/format.h>

namespace badput {
namespace {

constexpr std::size_t mostPointsDrawn = 200;
constexpr std::size_t longestNameDrawn = 48;
/// Of the costliest point's time. Tiny operators lie far from all others, and would stretch the
/// axes.
constexpr Share leastTimeDrawn = 0.01;

/// The limits of the run's GPU for one kind of matrix kernel, as far as they are known.
struct Roof {
    Roof(const Report& report, Activity activity)
        : precision(activity == Activity::MatrixHalf ? "fp16" : nameOf(activity)),
          bytesPerSecond(memoryBandwidthOf(report.settings.text("gpu"))) {
        if (const GpuPeaks* gpu = findGpu(report.settings.text("gpu"));
            gpu != nullptr && !gpu->tflops.empty()) {
            const auto own = gpu->tflops.find(precision);
            precision = own != gpu->tflops.end() ? precision : "";
            const auto fallback = gpu->tflops.find(gpu->tflops.contains("fp16") ? "fp16" : "bf16");
            if (const auto peak = own != gpu->tflops.end() ? own : fallback;
                peak != gpu->tflops.end()) {
                flopsPerSecond = peak->second * 1e12;
            }
        }
    }

    /// Nothing unless the precision and both limits are known.
    std::optional<double> at(double flopsPerByte) const {
        return flopsPerSecond && bytesPerSecond && !precision.empty()
                   ? std::optional(std::min(*flopsPerSecond, *bytesPerSecond * flopsPerByte))
                   : std::nullopt;
    }

    std::string precision; ///< If empty, the peak is that of 16 bits.
    std::optional<double> bytesPerSecond;
    std::optional<double> flopsPerSecond;
};

std::size_t familyOf(const RooflinePoint& point) {
    const std::string name = lowercase(point.site->operatorName);
    if (name.find("conv") != std::string::npos) {
        return 1;
    }
    return name.find("attention") != std::string::npos || name.find("attn") != std::string::npos
               ? 2
               : 0;
}

} // namespace

DataTable rooflineTable(const Report& report, const std::vector<RooflinePoint>& points) {
    std::vector<Roof> roofs;
    for (const Activity activity : allOf<Activity>()) {
        if (isMatrix(activity)) {
            roofs.emplace_back(report, activity);
        }
    }
    return tableOf(
        {"Operator", "GPU time", "TFLOP/s", "Of the roof", "FLOPs a byte", "Shapes"}, points,
        [roofs](const RooflinePoint& point) {
            const Activity activity = point.site->activity;
            const auto limit = isMatrix(activity)
                                   ? roofs[indexOf(activity)].at(point.flopsPerByte())
                                   : std::nullopt;
            return std::array{
                textCell(point.site->operatorName),
                timeCell(point.totals.timeWithFlops),
                teraflopsCell(point.flopsPerSecond()),
                shareCell(limit ? std::optional(point.flopsPerSecond() / *limit) : std::nullopt),
                cellOf(std::optional(point.flopsPerByte()), formatAmount),
                textCell(formatShapes(point.site->shapes))};
        });
}

Figure rooflineFigure(const Report& report, const std::vector<RooflinePoint>& points) {
    Plot plot{{"FLOPs for each byte of inputs and outputs", Quantity::Count, true},
              {"TFLOP/s", Quantity::Count, true},
              {{"Products", Layer::Useful, {}, true},
               {"Convolutions", Layer::Model, {}, true},
               {"Attention", Layer::Slowdown, {}, true}}};
    std::vector<double> across;
    for (const RooflinePoint& point :
         std::span(points).first(std::min(points.size(), mostPointsDrawn))) {
        if (ratio(point.totals.timeWithFlops, points.front().totals.timeWithFlops) <
            leastTimeDrawn) {
            break;
        }
        plot.series[familyOf(point)].points.emplace_back(across.emplace_back(point.flopsPerByte()),
                                                         point.flopsPerSecond() / 1e12);
    }
    std::erase_if(plot.series, [](const Plot::Series& series) { return series.points.empty(); });
    std::string caption = "A dot is one operator with one set of shapes";
    if (!points.empty()) {
        // Beside its dot, the name would cover other dots.
        caption += ". Most time: " + shortened(points.front().site->operatorName, longestNameDrawn);
        plot.marks.push_back({"Most time", across.front(), points.front().flopsPerSecond() / 1e12});
        const Roof roof(report, points.front().site->activity);
        const std::string name = fmt::format(
            "Peak in {}",
            roof.precision.empty() || roof.precision == "fp16" ? "16 bits" : roof.precision);
        if (roof.flopsPerSecond && roof.bytesPerSecond) {
            const double ridge = *roof.flopsPerSecond / *roof.bytesPerSecond;
            const double left = std::min(std::ranges::min(across), ridge / 2);
            plot.series.push_back(
                {name + ", and the memory's bandwidth",
                 Layer::Infra,
                 {{left, left * *roof.bytesPerSecond / 1e12},
                  {ridge, *roof.flopsPerSecond / 1e12},
                  {std::max(std::ranges::max(across), 2 * ridge), *roof.flopsPerSecond / 1e12}}});
        } else if (roof.flopsPerSecond) {
            plot.limit = {name, *roof.flopsPerSecond / 1e12};
        }
    }
    return {"roofline", "How near each operator comes to the GPU's limits", caption, plot};
}

} // namespace badput
