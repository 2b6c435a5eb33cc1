#pragma once

#include "ui/overview/heatmap_view.h"

namespace badput::ui {

/// The heatmap under its controls.
class HeatmapPanel : public QWidget {
public:
    explicit HeatmapPanel(Session& session);

    const HeatmapOptions& options() const { return view_->options(); }

private:
    HeatmapView* view_;
};

} // namespace badput::ui
