#include "ui/charts/bridge_chart.h"

#include "ui/charts/drawing.h"
#include "ui/charts/value_scale.h"
#include "ui/common/qt_text.h"

namespace badput::ui {

void drawBridge(QPainter& painter, const Bridge& bridge, const QRectF& box, const Theme& colours) {
    const double slot =
        std::min(44.0, (box.height() - 22) / static_cast<double>(bridge.bars.size()));
    const int pixels = slot < 16 ? 10 : 12;
    double names = 0;
    double values = 0;
    std::vector<double> ends{0};
    for (const Bridge::Bar& bar : bridge.bars) {
        names = std::max(names, textWidth(uiFont(pixels, QFont::DemiBold), qs(bar.title)));
        values = std::max(values, textWidth(uiFont(pixels, QFont::DemiBold), qs(bar.value)));
        ends.insert(ends.end(), {bar.from, bar.to});
    }
    const QRectF plot(box.left() + names + 12, box.top(), box.width() - names - values - 24,
                      slot * static_cast<double>(bridge.bars.size()));
    const ValueScale scale({{}, Quantity::Percent}, ends, plot.left(), plot.right());
    for (const auto& [value, label] : scale.ticks(110)) {
        painter.fillRect(QRectF(scale.place(value) - 0.5, plot.top(), 1, plot.height()),
                         withAlpha(colours.line, 0.7));
        drawLabel(painter, {scale.place(value) - 40, plot.bottom() + 3, 80, 16}, Qt::AlignHCenter,
                  label, uiFont(11), colours.muted);
    }
    const auto boxOf = [&](Share from, Share to, double top, double height) {
        return QRectF(scale.place(std::min(from, to)), top,
                      std::max(1.5, std::abs(scale.place(to) - scale.place(from))), height);
    };
    for (double top = plot.top(); const Bridge::Bar& bar : bridge.bars) {
        const QFont font = uiFont(pixels, bar.total ? QFont::DemiBold : QFont::Normal);
        QRectF shape = boxOf(bar.from, bar.to, top + slot * 0.14, slot * 0.72);
        double right = shape.right();
        if (bar.was) {
            const QRectF was =
                boxOf(bar.was->first, bar.was->second, shape.top(), shape.height() * 0.32);
            painter.fillRect(was, colours.neutral);
            shape.setTop(was.bottom() + 1);
            right = std::max(right, was.right());
        } else if (&bar != &bridge.bars.back()) {
            painter.fillRect(QRectF(scale.place(bar.to) - 0.5, shape.bottom(), 1, slot * 0.28),
                             colours.neutral);
        }
        painter.fillRect(shape, colours.layers[bar.layer]);
        drawLabel(painter, {box.left(), top, names + 4, slot}, Qt::AlignRight, qs(bar.title), font,
                  colours.text);
        drawLabel(painter, {right + 6, top, values + 4, slot}, Qt::AlignLeft, qs(bar.value), font,
                  colours.text);
        top += slot;
    }
}

} // namespace badput::ui
