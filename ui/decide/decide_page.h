#pragma once

#include "ui/common/session.h"

class QWidget;

namespace badput::ui {

/// What if, goodput over time, acceptance and comparison, on tabs of their own.
QWidget* makeDecidePage(Session& session);

} // namespace badput::ui
