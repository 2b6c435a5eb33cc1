#include "ui/charts/time_axis.h"

#include "core/model/units.h"
#include "ui/common/qt_text.h"

#include <QDateTime>
#include <QLocale>
#include <QTimeZone>

namespace badput::ui {
namespace {

using namespace std::chrono_literals;

Duration roundStep(Duration least) {
    for (Duration decade = 1ns; decade < 10s; decade *= 10) {
        for (const int multiple : {1, 2, 5}) {
            if (decade * multiple >= least) {
                return decade * multiple;
            }
        }
    }
    for (const Duration step : std::initializer_list<Duration>{
             10s, 15s, 30s, 1min, 2min, 5min, 10min, 15min, 30min, 1h, 2h, 3h, 6h, 12h, 24h, 48h}) {
        if (step >= least) {
            return step;
        }
    }
    return std::chrono::ceil<std::chrono::weeks>(least);
}

QString dateLabel(Time time, const char* format) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
    return QLocale::c().toString(QDateTime::fromSecsSinceEpoch(seconds, QTimeZone::utc()), format);
}

QString tickLabel(Time time, Duration step) {
    int decimals = 0;
    for (Duration unit = 1s; unit > step; unit /= 10) {
        ++decimals;
    }
    QString full = qs(formatTime(time, decimals));
    if (!isWallClock(time)) {
        return full;
    }
    if (step >= 1min) {
        const bool midnight = time.time_since_epoch() % 24h == 0h;
        const char* day = step > 30 * 24h ? "d MMM yyyy" : "d MMM";
        return dateLabel(time, midnight ? day : "HH:mm");
    }
    return full.section(' ', 1);
}

} // namespace

double TimeScale::xOf(Time time) const {
    return range.empty()
               ? left
               : left + width() * std::clamp(ratio(time - range.begin, range.length()), 0.0, 1.0);
}

Time TimeScale::timeAt(double x) const {
    return range.begin + scaled(range.length(), std::clamp((x - left) / width(), 0.0, 1.0));
}

QRectF TimeScale::boxOf(TimeRange part, double top, double height, double leastWidth) const {
    const double from = xOf(part.begin);
    const double length = xOf(part.end) - from;
    const double shown = std::max(length, leastWidth);
    return {from - (shown - length) / 2, top, shown, height};
}

std::vector<Tick> timeTicks(const TimeScale& scale) {
    if (scale.range.empty() || scale.width() <= 0) {
        return {};
    }
    const double room = scale.range.length() < 10s ? 125 : 84;
    const Duration step = roundStep(scaled(scale.range.length(), room / scale.width()));
    std::vector<Tick> ticks;
    for (Time time(scale.range.begin.time_since_epoch() / step * step); time <= scale.range.end;
         time += step) {
        if (time >= scale.range.begin) {
            ticks.push_back({time, tickLabel(time, step)});
        }
    }
    return ticks;
}

void drawTimeAxis(QPainter& painter, const TimeScale& scale, double top, const Theme& colours) {
    const QFont font = uiFont(11);
    const QString origin = isWallClock(scale.range.begin)
                               ? dateLabel(scale.range.begin, "d MMM") + " UTC"
                               : "Own clock";
    const QRectF gutter = gutterBox(scale, top, timeAxisHeight - 5);
    drawLabel(painter, gutter, Qt::AlignLeft, origin, font, colours.muted);
    for (const Tick& tick : timeTicks(scale)) {
        const double x = scale.xOf(tick.time);
        const double width = textWidth(font, tick.label);
        if (x - width / 2 > gutter.left() + textWidth(font, origin) + 6) {
            drawLabel(painter, {x - width / 2, top, width, gutter.height()}, Qt::AlignHCenter,
                      tick.label, font, colours.muted);
        }
        painter.fillRect(QRectF(x - 0.5, top + timeAxisHeight - 5, 1, 4), colours.neutral);
    }
}

QRectF gutterBox(const TimeScale& scale, double top, double height) {
    constexpr double margin = 16;
    return {scale.left - TimeScale::leftGutter + margin, top, TimeScale::leftGutter - margin - 8,
            height};
}

} // namespace badput::ui
