#pragma once

#include "ui/common/session.h"

#include <QSplitter>

namespace badput::ui {

/// The evidence for the focus, above the list of losses.
class SidePanel : public QSplitter {
    Q_OBJECT

public:
    explicit SidePanel(Session& session);

signals:
    void settingsWanted();
};

} // namespace badput::ui
