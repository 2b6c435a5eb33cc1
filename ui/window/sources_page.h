#pragma once

#include "ui/common/session.h"

#include <QWidget>

namespace badput::ui {

/// What was read, and what was skipped and why.
class SourcesPage : public QWidget {
public:
    explicit SourcesPage(Session& session);
};

} // namespace badput::ui
