#pragma once

#include "ui/common/session.h"

class QDialog;
class QWidget;

namespace badput::ui {

/// Edits the note on `range` or, if `incident` is not null, that one's note and cause.
QDialog* makeNoteDialog(Session& session, const Incident* incident, TimeRange range,
                        QWidget* parent);

} // namespace badput::ui
