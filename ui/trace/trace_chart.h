#pragma once

#include "ui/charts/drawing.h"
#include "ui/charts/time_axis.h"
#include "ui/trace/trace_layout.h"

#include <QStaticText>

#include <unordered_map>

namespace badput::ui {

std::vector<LegendEntry> traceLegend(const Theme& colours);

/// Paints the lines of a trace. It keeps its labels laid out, which is most of a frame's cost.
class TraceChart {
public:
    void drawHeading(QPainter& painter, const QRectF& box, const Profile& profile, bool open,
                     bool loaded, const Theme& colours) const;
    /// `matching` says which labels a search found, or is null.
    void drawLine(QPainter& painter, const TimeScale& scale, double top, const TraceLine& line,
                  const RankScene& scene, const std::vector<bool>* matching, const Theme& colours);

private:
    void drawRow(QPainter& painter, const TimeScale& scale, const QRectF& box, const SceneRow& row,
                 const Trace& trace, const std::vector<bool>* matching, const Theme& colours);
    void drawName(QPainter& painter, const QRectF& box, std::string_view name,
                  const QColor& colour);

    std::vector<SpanBlock> blocks_;
    std::unordered_map<std::string, QStaticText> names_;
};

} // namespace badput::ui
