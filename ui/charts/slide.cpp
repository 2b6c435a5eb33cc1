#include "ui/charts/slide.h"

#include "core/report/phrases.h"
#include "ui/charts/heatmap_chart.h"
#include "ui/charts/timeline_chart.h"
#include "ui/charts/waterfall_chart.h"
#include "ui/common/qt_text.h"

#include <QGraphicsScene>

namespace badput::ui {
namespace {

constexpr double slideMargin = 24;
constexpr double slideHeaderHeight = 78;
constexpr double slideFooterHeight = 34;

/// A slide is read from further away than a window, so everything on it is drawn larger.
double magnification(QSize size) {
    return std::max(1.0, std::min(size.width() / 1066.0, size.height() / 600.0));
}

QRectF pageOf(QSize size) {
    return {QPointF(), QSizeF(size) / magnification(size)};
}

QRectF chartBoxOf(QSize size) {
    return pageOf(size).adjusted(slideMargin - 16, slideHeaderHeight, -12, -slideFooterHeight);
}

QRectF heatmapBoxOf(QSize size) {
    return chartBoxOf(size).adjusted(0, timeAxisHeight, 0, 0);
}

void drawWaterfall(QPainter& painter, QRectF box, const Report& report, const Theme& colours) {
    std::vector<WaterfallBar> bars = waterfallBars(report);
    const QRectF top(slideMargin, box.top() - 6, box.right() - slideMargin, legendLineHeight);
    const std::vector<LegendEntry> legend = waterfallLegend(bars, colours);
    drawLegend(painter, top, legend, colours);
    box.setTop(top.top() + legendHeight(legend, top.width()) + 4);
    QGraphicsScene scene;
    auto* chart = new WaterfallChart;
    scene.addItem(chart);
    chart->present(std::move(bars), box.size(), colours);
    scene.render(&painter, box, QRectF(QPointF(), box.size()));
}

QString unitsOf(const Slide& slide) {
    switch (slide.kind) {
    case ChartKind::Waterfall: return "Losses in " + waterfallUnits(*slide.results.report);
    case ChartKind::Timeline: return "Progress is the step number; a drop is a rollback";
    case ChartKind::Heatmap: break;
    }
    return qs(describeCells(slide.heatmap));
}

} // namespace

void Slide::prepare(const HeatmapOptions& options, Progress& progress) {
    const TimeRange window = results.report->window;
    if (kind == ChartKind::Timeline) {
        timeline =
            buildTimeline(results.run->history(), window,
                          static_cast<int>(TimeScale::inside(chartBoxOf(size), window).width()));
    } else if (kind == ChartKind::Heatmap) {
        const QSize capacity = HeatmapChart::capacity(heatmapBoxOf(size));
        heatmap =
            results.run->heatmap(options, window, capacity.width(), capacity.height(), progress);
    }
}

QString Slide::title() const {
    QString subject =
        kind == ChartKind::Waterfall ? "where the capacity went" : "what the job was doing";
    if (kind == ChartKind::Heatmap) {
        subject = heatmap.hosts ? "hosts and their faults"
                                : qs(titleOf(heatmap.measure)).toLower() + ", by " +
                                      qs(nameOf(heatmap.grouping));
    }
    return qs(runTitle(*results.report)) + ": " + subject;
}

void Slide::draw(QPainter& painter, const Theme& colours) const {
    const Report& report = *results.report;
    painter.setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing);
    painter.fillRect(QRectF(QPointF(), size + QSize(2, 2)),
                     colours.page); // PDF rounds its page up.
    painter.scale(magnification(size), magnification(size));
    const QRectF page = pageOf(size);
    const double width = page.width() - 2 * slideMargin;

    int titlePixels = 21;
    while (titlePixels > 13 && textWidth(uiFont(titlePixels, QFont::DemiBold), title()) > width) {
        --titlePixels;
    }
    drawLabel(painter, {slideMargin, 16, width, 28}, Qt::AlignLeft, title(),
              uiFont(titlePixels, QFont::DemiBold), colours.text);
    drawLabel(painter, {slideMargin, 44, width, 20}, Qt::AlignLeft, qs(describeGoodput(report)),
              uiFont(13), colours.muted);

    const QString scope = qs(describeRun(report) + " · " + formatRange(report.window));
    const QRectF footer(slideMargin, page.bottom() - slideFooterHeight + 2, width,
                        slideFooterHeight - 6);
    const bool oneLine = textWidth(uiFont(11), scope + unitsOf(*this)) + 24 < width;
    drawLabel(painter, footer, Qt::AlignLeft | (oneLine ? Qt::AlignVCenter : Qt::AlignTop),
              unitsOf(*this), uiFont(11), colours.muted);
    drawLabel(painter, footer, oneLine ? Qt::AlignRight : Qt::AlignLeft | Qt::AlignBottom, scope,
              uiFont(11), colours.muted);

    const QRectF box = chartBoxOf(size);
    if (kind == ChartKind::Waterfall) {
        drawWaterfall(painter, box, report, colours);
    } else if (kind == ChartKind::Timeline) {
        TimelineChart(timeline, report.window, box, colours).draw(painter);
    } else {
        const HeatmapChart chart(heatmap, report.window, heatmapBoxOf(size), colours);
        drawTimeAxis(painter, chart.scale(), box.top(), colours);
        chart.draw(painter);
    }
}

} // namespace badput::ui
