#pragma once

#include "core/report/figure.h"
#include "ui/common/theme.h"

#include <QPainter>

namespace badput::ui {

void drawPlot(QPainter& painter, const Plot& plot, const QRectF& box, const Theme& colours);

} // namespace badput::ui
