#include "ui/charts/drawing.h"

#include "core/model/text.h"
#include "ui/common/qt_text.h"

#include <QCache>

namespace badput::ui {
namespace {

constexpr double swatchSize = 9;
constexpr double swatchRoom = 14;
constexpr int legendPixels = 11;

thread_local LabelRenaming::Rename renameLabel;

/// Where each entry begins, from the legend's top left corner.
std::vector<QPointF> flowLegend(const std::vector<LegendEntry>& entries, double width) {
    constexpr double gap = 13;
    std::vector<QPointF> corners;
    QPointF at;
    for (const LegendEntry& entry : entries) {
        const double needed = swatchRoom + textWidth(uiFont(legendPixels), entry.label);
        if (at.x() > 0 && at.x() + needed > width) {
            at = {0, at.y() + legendLineHeight};
        }
        corners.push_back(at);
        at.rx() += needed + gap;
    }
    return corners;
}

} // namespace

double textWidth(const QFont& font, const QString& text) {
    // Each frame measures the same labels, and shaping them would be a tenth of its time.
    thread_local QCache<QString, double> widths(2000);
    const QString key = font.key() + '\n' + text;
    if (const double* known = widths.object(key)) {
        return *known;
    }
    const double width = QFontMetricsF(font).horizontalAdvance(text);
    widths.insert(key, new double(width));
    return width;
}

void drawLabel(QPainter& painter, const QRectF& box, Qt::Alignment alignment, const QString& text,
               const QFont& font, const QColor& colour) {
    painter.setFont(font);
    painter.setPen(colour);
    if (!alignment.testAnyFlags(Qt::AlignVertical_Mask)) {
        alignment |= Qt::AlignVCenter;
    }
    painter.drawText(
        box, static_cast<int>(alignment) | Qt::TextSingleLine | Qt::TextDontClip,
        QFontMetricsF(font).elidedText(
            qs(printable(renameLabel ? renameLabel(text.toStdString()) : text.toStdString())),
            Qt::ElideRight, box.width() + 1));
}

LabelRenaming::LabelRenaming(Rename rename) {
    renameLabel = std::move(rename);
}

LabelRenaming::~LabelRenaming() {
    renameLabel = nullptr;
}

void drawMessage(QPainter& painter, const QRectF& box, const QString& text, const Theme& colours) {
    painter.setFont(uiFont(12));
    painter.setPen(colours.muted);
    const double margin = std::max(12.0, (box.width() - 560) / 2);
    painter.drawText(box.adjusted(margin, 0, -margin, 0), Qt::AlignCenter | Qt::TextWordWrap, text);
}

void drawHatching(QPainter& painter, const QRectF& box, const QColor& colour) {
    constexpr double pitch = 6;
    painter.setPen(QPen(colour, 1.2, Qt::SolidLine, Qt::FlatCap));
    const double height = box.height();
    for (int line = 1; line * pitch < box.width() + height; ++line) {
        const double reach = line * pitch;
        const double lowX = std::max(0.0, reach - height);
        const double highX = std::min(reach, box.width());
        painter.drawLine(box.topLeft() + QPointF(lowX, reach - lowX),
                         box.topLeft() + QPointF(highX, reach - highX));
    }
}

QColor withAlpha(QColor colour, double alpha) {
    colour.setAlphaF(static_cast<float>(alpha));
    return colour;
}

QColor blend(const QColor& under, const QColor& over, double share) {
    const auto mix = [&](int a, int b) { return a + static_cast<int>((b - a) * share); };
    return {mix(under.red(), over.red()), mix(under.green(), over.green()),
            mix(under.blue(), over.blue())};
}

QColor colourOfName(std::string_view name, const Theme& colours) {
    // Instances of one class, and steps, differ only in their number.
    name = name.substr(0, name.find_last_not_of("0123456789") + 1);
    // The blues and purples, from 200 to 310, are left to the trace's copies and collectives.
    const auto hue = static_cast<int>((310 + std::hash<std::string_view>()(name) % 250) % 360);
    return blend(colours.page, QColor::fromHsv(hue, 130, 205), 0.42);
}

QColor inkOn(const QColor& background) {
    return qGray(background.rgb()) > 150 ? Theme::light().text : QColor(Qt::white);
}

double legendHeight(const std::vector<LegendEntry>& entries, double width) {
    return entries.empty() ? 0 : flowLegend(entries, width).back().y() + legendLineHeight;
}

void drawLegend(QPainter& painter, const QRectF& box, const std::vector<LegendEntry>& entries,
                const Theme& colours) {
    const std::vector<QPointF> corners = flowLegend(entries, box.width());
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const LegendEntry& entry = entries[i];
        const QPointF corner = box.topLeft() + corners[i];
        const QRectF swatch(corner.x(), corner.y() + (legendLineHeight - swatchSize) / 2,
                            swatchSize, swatchSize);
        if (entry.symbol) {
            entry.symbol(painter, swatch.center());
        } else {
            painter.fillRect(swatch, entry.colour);
        }
        if (entry.hatched) {
            drawHatching(painter, swatch, withAlpha(colours.page, 0.6));
        }
        drawLabel(painter,
                  QRectF(corner.x() + swatchRoom, corner.y(), box.right() - corner.x() - swatchRoom,
                         legendLineHeight),
                  Qt::AlignLeft, entry.label, uiFont(legendPixels), colours.muted);
    }
}

} // namespace badput::ui
