#pragma once

#include "core/report/figure.h"
#include "ui/common/theme.h"

#include <QPainter>

namespace badput::ui {

void drawBridge(QPainter& painter, const Bridge& bridge, const QRectF& box, const Theme& colours);

} // namespace badput::ui
