#pragma once

#include "core/analysis/views/timeline.h"
#include "ui/charts/time_axis.h"

namespace badput::ui {

/// Lays out and draws a timeline, for the window and for export alike. `range` may differ from the
/// timeline's own while a newer one is on its way.
class TimelineChart {
public:
    TimelineChart(const Timeline& timeline, TimeRange range, const QRectF& box,
                  const Theme& colours, std::span<const Fold> folds);

    void draw(QPainter& painter) const;

    const TimeScale& scale() const { return scale_; }
    QRectF stateBand() const { return states_; }
    /// From the top of the states to the bottom of the last track.
    QRectF plot() const;
    const Mark* markAt(QPointF point) const;
    /// The name of the row at that height.
    QString rowAt(double y) const;
    /// Tracks without values take no room.
    static int heightFor(const Timeline& timeline, int eachTrack);

private:
    std::vector<LegendEntry> legend() const;
    void drawStates(QPainter& painter) const;
    void drawEpisodes(QPainter& painter) const;
    void drawMarks(QPainter& painter) const;
    void drawIncidentLabels(QPainter& painter) const;
    void drawTrack(QPainter& painter, Track track) const;
    void drawTrackName(QPainter& painter, Track track) const;
    void drawClipped(QPainter& painter, Track track, const QRectF& plot) const;

    const Timeline* timeline_;
    const Theme* colours_;
    TimeScale scale_;
    double top_;
    QRectF states_;
    QRectF episodes_;
    QRectF checkpoints_;
    QRectF events_;
    PerEnum<Track, QRectF> tracks_;
    QRectF legend_;
};

} // namespace badput::ui
