#include "ui/charts/timeline_chart.h"

#include "core/model/units.h"
#include "core/words/views.h"
#include "ui/common/qt_text.h"

#include <QPainterPath>

#include <QRegularExpression>
#include <numeric>
#include <set>

namespace badput::ui {
namespace {

constexpr double markRadius = 5;
constexpr double episodeAlpha = 0.28;

bool isCheckpoint(MarkKind kind) {
    return kind != MarkKind::Incident && kind != MarkKind::Warning;
}

void drawMarkSymbol(QPainter& painter, QPointF centre, MarkKind kind, const Theme& colours) {
    if (kind == MarkKind::Profile) {
        painter.fillRect(QRectF(centre.x() - 4, centre.y() - 4, 8, 8),
                         colours.layers[Layer::Model]);
        return;
    }
    const QColor colour =
        colours.layers[kind == MarkKind::Save || kind == MarkKind::Load ? Layer::Framework
                                                                        : Layer::Infra];
    const auto polygon = [&](std::initializer_list<QPointF> corners) {
        painter.drawPolygon(QPolygonF(QList<QPointF>(corners)).translated(centre));
    };
    const bool hollow = kind == MarkKind::Warning || kind == MarkKind::Load;
    painter.setPen(hollow || kind == MarkKind::FailedSave ? QPen(colour, 1.2) : QPen(Qt::NoPen));
    painter.setBrush(hollow ? QBrush() : QBrush(colour));
    if (kind == MarkKind::FailedSave) {
        painter.drawLine(centre + QPointF(-3, -3), centre + QPointF(3, 3));
        painter.drawLine(centre + QPointF(-3, 3), centre + QPointF(3, -3));
    } else if (isCheckpoint(kind)) {
        const double r = hollow ? 2.8 : 3.4;
        polygon({{0, -r}, {r, 0}, {0, r}, {-r, 0}});
    } else {
        const double r = hollow ? markRadius - 1.5 : markRadius;
        polygon({{0, -r}, {r + 0.5, r - 0.5}, {-r - 0.5, r - 0.5}});
    }
    painter.setBrush(Qt::NoBrush);
}

const char* titleOfTrack(Track track) {
    static constexpr std::array titles{"Step time", "MFU", "Loss", "Peak memory", "Progress"};
    return titles.at(indexOf(track));
}

QString trackValue(Track track, double value) {
    switch (track) {
    case Track::StepTime: return qs(formatDuration(fromSeconds(value)));
    case Track::Mfu: return qs(formatPercent(value));
    case Track::Progress: return qs(formatLarge(std::max(value, 0.0)));
    case Track::Memory: return qs(formatAmount(value)) + " GiB";
    case Track::Loss: break;
    }
    return qs(formatAmount(value));
}

/// "10.4–10.7 s": a unit that both ends share is written once.
QString trackRange(Track track, double from, double to) {
    const QString low = trackValue(track, from);
    const QString high = trackValue(track, to);
    static const QRegularExpression number("^[-0-9.,]+");
    const QString unit = QString(high).remove(number);
    return (QString(low).remove(number) == unit ? low.chopped(unit.size()) : low) + "–" + high;
}

/// How far the values in view go beyond the axis; empty if they do not.
QString describeExtremes(Track track, const Series& series, TimeRange view) {
    double low = series.low;
    double high = series.high;
    for (const SeriesPoint& point : series.points) {
        if (point.range.overlaps(view)) {
            low = std::min(low, point.low);
            high = std::max(high, point.high);
        }
    }
    if (low < series.low && high > series.high) {
        return trackRange(track, low, high);
    }
    if (high > series.high) {
        return "up to " + trackValue(track, high);
    }
    return low < series.low ? "down to " + trackValue(track, low) : "";
}

/// Indexes into `episodes`, by the number of healthy steps that each one cost.
std::vector<std::size_t> costliestFirst(const std::vector<const Finding*>& episodes) {
    std::vector<std::size_t> order(episodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
        return episodes[i]->slower * static_cast<double>(episodes[i]->slowSteps);
    });
    return order;
}

/// Separate strokes, because one long smoothed path is very slow to fill.
struct Strokes {
    QList<QLineF> kept;
    QList<QLineF> discarded;
    QList<QRectF> spreads; ///< For columns of many steps.
};

/// Lengthens the last line instead, where that moves it by a small part of a pixel.
void addStroke(QList<QLineF>& lines, QPointF from, QPointF to) {
    if (!lines.empty() && lines.back().p2() == from && lines.back().dx() < 24 &&
        from.x() < to.x() && lines.back().dx() > 0) {
        const QLineF joined(lines.back().p1(), to);
        if (std::abs(joined.pointAt(lines.back().dx() / joined.dx()).y() - from.y()) < 0.1) {
            lines.back() = joined;
            return;
        }
    }
    lines.emplace_back(from, to);
}

Strokes traceSeries(const Series& series, const TimeScale& scale, bool withSpread,
                    const std::function<double(double)>& yOf) {
    Strokes strokes;
    QList<QLineF>* lines = &strokes.kept;
    std::optional<QPointF> pen;
    const auto lineTo = [&](double x, double y) {
        if (pen && (*pen - QPointF(x, y)).manhattanLength() > 0.01) {
            addStroke(*lines, *pen, QPointF(x, y));
        }
        pen = QPointF(x, y);
    };
    for (const SeriesPoint& point : series.points) {
        if (point.range.end < scale.range.begin || point.range.begin > scale.range.end) {
            continue;
        }
        const double from = scale.xOf(point.range.begin);
        pen = point.joined ? pen : std::nullopt;
        const double to = scale.xOf(point.range.end);
        if (withSpread && point.low < point.high && to - from < 3) {
            const double before = pen ? pen->y() : yOf(point.first);
            const double top = std::min(yOf(point.high), before) - 0.5;
            const double left = std::round(pen ? pen->x() : from);
            lineTo(from, before);
            strokes.spreads.emplace_back(QPointF(std::max(left, std::round(from) - 1), top),
                                         QPointF(std::max(std::round(to), left + 1),
                                                 std::max(yOf(point.low), before) + 0.5));
            pen = QPointF(to, yOf(point.last));
            continue;
        }
        if (pen) {
            lineTo(from, pen->y());
        }
        lineTo(from, yOf(point.first));
        lines = point.discarded ? &strokes.discarded : &strokes.kept;
        if (withSpread && point.low < point.high) {
            lineTo(from, yOf(point.high));
            lineTo(from, yOf(point.low));
        }
        lineTo(to, yOf(point.last));
    }
    return strokes;
}

} // namespace

TimelineChart::TimelineChart(const Timeline& timeline, TimeRange range, const QRectF& box,
                             const Theme& colours, std::span<const Fold> folds)
    : timeline_(&timeline), colours_(&colours), scale_(TimeScale::inside(box, range, folds)),
      top_(box.top()) {
    double y = top_ + timeAxisHeight;
    const auto row = [&](double height) {
        y += height;
        return QRectF(scale_.left, y - height, scale_.width(), height);
    };
    states_ = row(std::clamp(std::round(box.height() * 0.12), 22.0, 44.0));
    episodes_ = row(timeline.episodes.empty() ? 0 : 14);
    checkpoints_ = row(9);
    events_ = row(16);
    const double legendWidth = box.right() - scale_.left - 4;
    const double legendRoom = std::max(legendHeight(legend(), legendWidth), legendLineHeight);
    legend_ = QRectF(scale_.left, box.bottom() - legendRoom, legendWidth, legendRoom);

    // Progress gets the most room: a rollback is a small drop on a long climb.
    const auto weightOf = [&](Track track) {
        const double weight = track == Track::Progress ? 1.5 : 1;
        return timeline.tracks[track].points.empty() ? 0 : weight;
    };
    const double room = legend_.top() - 2 - y;
    double weights = 0;
    for (const Track track : allOf<Track>()) {
        weights += weightOf(track);
    }
    for (const Track track : allOf<Track>()) {
        tracks_[track] =
            row(weightOf(track) == 0 ? 0 : std::floor(room * weightOf(track) / weights));
    }
}

QRectF TimelineChart::plot() const {
    return {states_.topLeft(), tracks_.values.back().bottomRight()};
}

std::vector<LegendEntry> TimelineChart::legend() const {
    std::set<State> states;
    for (const StateBlock& block : timeline_->states) {
        states.insert(block.state);
    }
    std::vector<LegendEntry> entries;
    for (const State state : states) {
        entries.insert(
            state == State::Training ? entries.begin() : entries.end(),
            {qs(describe(state).title), colours_->states[state], state == State::Rollback});
    }
    if (!timeline_->episodes.empty()) {
        entries.push_back({"Slowdown", withAlpha(colours_->layers[Layer::Slowdown], episodeAlpha)});
    }
    for (const auto& [kind, label] : {std::pair{MarkKind::Incident, "Incident"},
                                      {MarkKind::Warning, "Survived fault"},
                                      {MarkKind::Save, "Saved"},
                                      {MarkKind::Load, "Loaded"},
                                      {MarkKind::FailedSave, "Save failed"},
                                      {MarkKind::Profile, "Profiled"}}) {
        if (std::ranges::count(timeline_->marks, kind, &Mark::kind) > 0) {
            entries.push_back(
                {label, {}, false, [this, shown = kind](QPainter& painter, QPointF centre) {
                     drawMarkSymbol(painter, centre, shown, *colours_);
                 }});
        }
    }
    return entries;
}

void TimelineChart::draw(QPainter& painter) const {
    drawTimeAxis(painter, scale_, top_, *colours_);
    const auto name = [&](const QRectF& row, const char* text) {
        drawLabel(painter, gutterBox(scale_, row.top(), row.height()), Qt::AlignLeft, text,
                  uiFont(12), colours_->muted);
    };
    name(states_, "Job state");
    name(checkpoints_.united(events_), "Events");
    drawStates(painter);
    drawEpisodes(painter);
    drawMarks(painter);
    drawIncidentLabels(painter);
    for (const Track track : allOf<Track>()) {
        if (!timeline_->tracks[track].points.empty()) {
            drawTrackName(painter, track);
            drawTrack(painter, track);
        }
    }
    drawLegend(painter, legend_, legend(), *colours_);
}

void TimelineChart::drawStates(QPainter& painter) const {
    const QFont font = uiFont(11);
    for (const StateBlock& block : timeline_->states) {
        if (!block.range.overlaps(scale_.range)) {
            continue;
        }
        const QRectF box =
            scale_.boxOf(block.range, states_.bottom() - block.top * states_.height(),
                         (block.top - block.bottom) * states_.height());
        const QColor colour = colours_->states[block.state];
        // Smoothed edges would leave a pale seam between neighbours.
        painter.setRenderHint(QPainter::Antialiasing, false);
        painter.fillRect(box, colour);
        painter.setRenderHint(QPainter::Antialiasing);
        const bool whole = block.top - block.bottom == 1;
        if (block.state == State::Rollback && whole) {
            drawHatching(painter, box, withAlpha(Qt::white, 0.3));
        }
        const QString title = qs(describe(block.state).title);
        if (whole && box.width() > 50 && box.width() > textWidth(font, title) + 24) {
            drawLabel(painter, box, Qt::AlignHCenter, title, font, inkOn(colour));
        }
    }
}

void TimelineChart::drawEpisodes(QPainter& painter) const {
    if (timeline_->episodes.empty()) {
        return;
    }
    drawLabel(painter, gutterBox(scale_, episodes_.top(), episodes_.height()), Qt::AlignLeft,
              "Slowdowns", uiFont(12), colours_->muted);
    const QColor colour = colours_->layers[Layer::Slowdown];
    const QFont font = uiFont(10);
    std::vector<QRectF> boxes;
    for (const Finding* episode : timeline_->episodes) {
        boxes.push_back(scale_.boxOf(episode->range, episodes_.top() + 1, episodes_.height() - 1,
                                     episode->range.overlaps(scale_.range) ? 2 : 0));
        painter.fillRect(boxes.back(),
                         withAlpha(colour, boxes.back().width() < 6 ? 1 : episodeAlpha));
    }
    // A label goes inside its episode or else beside it, wherever no other is in the way.
    std::vector<QRectF> labels;
    for (const std::size_t i : costliestFirst(timeline_->episodes)) {
        if (boxes[i].width() < 6) {
            continue;
        }
        const QString text = qs(labelOf(*timeline_->episodes[i]));
        const double width = textWidth(font, text);
        const bool inside = width + 8 <= boxes[i].width();
        const QRectF box((inside ? boxes[i].left() : boxes[i].right()) + 4, boxes[i].top(), width,
                         boxes[i].height());
        const auto inTheWay = [&](const QRectF& other) { return other.intersects(box); };
        if (box.right() <= scale_.right + TimeScale::rightGutter &&
            std::ranges::none_of(labels, inTheWay) &&
            (inside || std::ranges::none_of(boxes, inTheWay))) {
            drawLabel(painter, labels.emplace_back(box), Qt::AlignLeft, text, font, colours_->text);
        }
    }
}

void TimelineChart::drawMarks(QPainter& painter) const {
    // The row stays, so that the tracks do not jump as marks come into view.
    if (timeline_->marks.empty() && scale_.range == timeline_->range) {
        drawLabel(painter, checkpoints_.united(events_), Qt::AlignLeft,
                  "No checkpoint or fault is marked in this time.", uiFont(11), colours_->muted);
    }
    for (const Mark& mark : timeline_->marks) {
        if (scale_.range.touches(mark.time)) {
            const QRectF& row = mark.kind == MarkKind::Incident ? events_ : checkpoints_;
            if (mark.profiled) {
                painter.fillRect(scale_.boxOf(mark.profiled->range, row.center().y() - 0.5, 3),
                                 colours_->layers[Layer::Model]);
            }
            drawMarkSymbol(
                painter,
                {scale_.xOf(mark.time), row.center().y() + (isCheckpoint(mark.kind) ? 1 : 0.5)},
                mark.kind, *colours_);
        }
    }
}

void TimelineChart::drawIncidentLabels(QPainter& painter) const {
    constexpr double gap = markRadius + 4;
    // A label that is cut shorter than this says nothing.
    constexpr double leastRoom = 110;
    const QFont font = uiFont(11);
    std::vector<const Mark*> incidents;
    for (const Mark& mark : timeline_->marks) {
        if (mark.kind == MarkKind::Incident && scale_.range.touches(mark.time)) {
            incidents.push_back(&mark);
        }
    }
    // From the right, because the mark at the end of a run has room only on its left.
    double limit = scale_.right + TimeScale::rightGutter - 4;
    for (std::size_t i = incidents.size(); i-- > 0;) {
        const double x = scale_.xOf(incidents[i]->time);
        const double after = limit - x - gap;
        const double before =
            x - gap - (i > 0 ? scale_.xOf(incidents[i - 1]->time) + gap : scale_.left);
        const double room = std::max(after, before);
        // A host's name is left out rather than cut, since part of it would read as another host.
        const QString whole = qs(labelOf(*incidents[i]));
        const QString label = textWidth(font, whole) <= room ? whole : whole.section(" · ", 0, 0);
        const double width = std::min(textWidth(font, label), room);
        limit = x - gap;
        if (width >= std::min(textWidth(font, label), leastRoom)) {
            const QRectF box(width <= after ? x + gap : x - gap - width, events_.top(), width,
                             events_.height());
            drawLabel(painter, box, Qt::AlignLeft, label, font, colours_->text);
            limit = std::min(x, box.left()) - gap;
        }
    }
}

void TimelineChart::drawTrack(QPainter& painter, Track track) const {
    const Series& series = timeline_->tracks[track];
    const QRectF row = tracks_[track];
    painter.fillRect(QRectF(row.left(), row.top(), row.width(), 1), withAlpha(colours_->line, 0.7));
    const QRectF plot = row.adjusted(0, 4, 0, -3);
    const bool flat = trackValue(track, series.low) == trackValue(track, series.high);
    const auto yOf = [&](double value) {
        const double share =
            series.high > series.low ? (value - series.low) / (series.high - series.low) : 0.5;
        return plot.bottom() - std::clamp(share, 0.0, 1.0) * plot.height();
    };
    const Strokes strokes = traceSeries(series, scale_, track != Track::Progress, yOf);
    const Layer layer = track == Track::Mfu ? Layer::Model : Layer::Useful;
    const bool plain = track != Track::Mfu && track != Track::Progress;
    painter.setPen(QPen(plain ? colours_->series : colours_->layers[layer],
                        track == Track::Progress ? 1.5 : 1, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(strokes.kept);
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const QRectF& spread : strokes.spreads) {
        painter.fillRect(spread, painter.pen().color());
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colours_->states[State::Rollback], 2, Qt::SolidLine, Qt::RoundCap));
    painter.drawLines(strokes.discarded);
    for (const Time time : series.notFinite) {
        drawMarkSymbol(painter, {scale_.xOf(time), plot.top() + 2}, MarkKind::FailedSave,
                       *colours_);
    }

    drawClipped(painter, track, plot);
    const QRectF side(row.right() + 6, row.top() + 1, TimeScale::rightGutter - 8, row.height() - 1);
    const auto label = [&](Qt::Alignment where, const QString& text) {
        drawLabel(painter, side, Qt::AlignLeft | where, text, uiFont(10), colours_->muted);
    };
    if (flat) {
        label(Qt::AlignVCenter, trackValue(track, series.high));
    } else if (side.height() < 26) {
        const QString range = trackRange(track, series.low, series.high);
        drawLabel(painter, side.adjusted(-2, 0, 1, 0), Qt::AlignLeft, range,
                  uiFont(textWidth(uiFont(10), range) > side.width() ? 9 : 10), colours_->muted);
    } else {
        label(Qt::AlignTop, trackValue(track, series.high));
        label(Qt::AlignBottom, trackValue(track, series.low));
    }
}

/// The furthest values beyond the axis are written under the name, where they cover no line.
void TimelineChart::drawTrackName(QPainter& painter, Track track) const {
    constexpr double nameHeight = 14;
    constexpr double noteHeight = 11;
    const QString note = describeExtremes(track, timeline_->tracks[track], scale_.range);
    const QRectF row = tracks_[track];
    const bool noted = !note.isEmpty() && row.height() >= nameHeight + noteHeight - 3;
    const double top = row.center().y() - (nameHeight + (noted ? noteHeight : 0)) / 2;
    drawLabel(painter, gutterBox(scale_, top - 2, nameHeight + 4), Qt::AlignLeft,
              titleOfTrack(track), uiFont(12), colours_->muted);
    if (noted) {
        drawLabel(painter, gutterBox(scale_, top + nameHeight, noteHeight + 3), Qt::AlignLeft, note,
                  uiFont(10, QFont::Medium), colours_->layerTexts[Layer::Slowdown]);
    }
}

/// An arrow marks each value beyond the axis.
void TimelineChart::drawClipped(QPainter& painter, Track track, const QRectF& plot) const {
    const Series& series = timeline_->tracks[track];
    for (const bool above : {true, false}) {
        const auto beyond = [&](const SeriesPoint& point) {
            const double distance = above ? point.high - series.high : series.low - point.low;
            return point.range.overlaps(scale_.range) ? distance : 0;
        };
        const double tip = above ? plot.top() - 3 : plot.bottom() + 3;
        const double base = above ? tip + 4 : tip - 4;
        painter.setPen(Qt::NoPen);
        painter.setBrush(colours_->layerTexts[Layer::Slowdown]);
        for (const SeriesPoint& point : series.points) {
            if (const double x = scale_.boxOf(point.range, 0, 0).center().x(); beyond(point) > 0) {
                painter.drawPolygon(QPolygonF({{x, tip}, {x + 3, base}, {x - 3, base}}));
            }
        }
        painter.setBrush(Qt::NoBrush);
    }
}

QString TimelineChart::rowAt(double y) const {
    const auto holds = [y](const QRectF& row) { return row.top() <= y && y < row.bottom(); };
    for (const auto& [row, name] : {std::pair{states_, "Job state"},
                                    {episodes_, "Slowdowns"},
                                    {checkpoints_.united(events_), "Events"}}) {
        if (holds(row)) {
            return name;
        }
    }
    for (const Track track : allOf<Track>()) {
        if (holds(tracks_[track])) {
            return titleOfTrack(track);
        }
    }
    return {};
}

int TimelineChart::heightFor(const Timeline& timeline, int eachTrack) {
    constexpr int withoutTracks = 116;
    return withoutTracks + eachTrack * static_cast<int>(std::ranges::count_if(
                                           timeline.tracks.values, [](const Series& series) {
                                               return !series.points.empty();
                                           }));
}

const Mark* TimelineChart::markAt(QPointF point) const {
    const Mark* nearest = nullptr;
    double distance = markRadius + 3;
    for (const Mark& mark : timeline_->marks) {
        const QRectF& row = mark.kind == MarkKind::Incident ? events_ : checkpoints_;
        const double apart = std::abs(scale_.xOf(mark.time) - point.x());
        if (point.y() >= row.top() && point.y() < row.bottom() && apart < distance &&
            scale_.range.touches(mark.time)) {
            nearest = &mark;
            distance = apart;
        }
    }
    return nearest;
}

} // namespace badput::ui
