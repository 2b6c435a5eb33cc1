#pragma once

#include "ui/common/session.h"

#include <QTreeWidget>

namespace badput::ui {

/// The losses, largest first, each opening into its occurrences.
class LossTree : public QTreeWidget {
    Q_OBJECT

public:
    explicit LossTree(Session& session);

private:
    void fill();
    void addOccurrences(QTreeWidgetItem& parent) const;
    void followFocus();

    Session* session_;
    double largestWeight_ = 1;
    bool following_ = false;
};

} // namespace badput::ui
