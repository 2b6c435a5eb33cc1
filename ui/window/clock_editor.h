#pragma once

#include "ui/common/session.h"

class QWidget;

namespace badput::ui {

/// Sets one source's zone and offset.
QWidget* makeClockEditor(Session& session, const Source& source);

} // namespace badput::ui
