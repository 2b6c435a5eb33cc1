#pragma once

#include "core/analysis/views/timeline.h"
#include "ui/common/session.h"
#include "ui/common/theme.h"

#include <QPainter>

namespace badput::ui {

enum class ChartKind : std::uint8_t { Waterfall, Timeline, Heatmap };

/// A chart that stands alone, with its title, window, units and legend.
struct Slide {
    ChartKind kind = ChartKind::Waterfall;
    QSize size{1280, 720};
    Results results;
    Timeline timeline{};
    Heatmap heatmap{};

    /// Fetches what the chart shows. Slow for a large run, and safe on any thread.
    void prepare(const HeatmapOptions& options, Progress& progress);
    /// On the GUI thread only, since Qt Charts is made of widgets.
    void draw(QPainter& painter, const Theme& colours) const;
    QString title() const;
};

} // namespace badput::ui

template <>
struct badput::Names<badput::ui::ChartKind> {
    static constexpr std::array values{"waterfall", "timeline", "heatmap"};
};
