#pragma once

#include "core/analysis/goodput/report.h"

class QWidget;

namespace badput::ui {

/// What ended the run and what to do now, with a link that copies it.
QWidget* makeVerdictCard(const Report& report);

} // namespace badput::ui
