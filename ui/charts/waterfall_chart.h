#pragma once

#include "ui/charts/waterfall_layout.h"

#include <QChart>

namespace badput::ui {

/// Qt Charts draws the bars and the value axis. An overlay adds the labels, which Qt Charts would
/// cut short, and the connectors and hatching.
class WaterfallChart : public QChart {
public:
    WaterfallChart();

    void present(std::vector<WaterfallBar> bars, QSizeF size, const Theme& colours);
    void setEmphasis(std::optional<LossId> selected, std::optional<LossId> hovered);

    const std::vector<WaterfallBar>& bars() const { return bars_; }
    const WaterfallLayout& places() const { return places_; }
    std::optional<LossId> lossAt(QPointF point) const;

private:
    class Overlay;

    void addBars();
    void drawOverlay(QPainter& painter) const;

    std::vector<WaterfallBar> bars_;
    WaterfallLayout places_{{}, {}};
    const Theme* colours_ = &Theme::light();
    std::optional<LossId> selected_;
    std::optional<LossId> hovered_;
    QGraphicsItem* overlay_;
};

} // namespace badput::ui
