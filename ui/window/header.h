#pragma once

#include "ui/common/session.h"

#include <QFrame>

class QHBoxLayout;
class QLabel;

namespace badput::ui {

/// The run's name and the goodput equation, for the selection if there is one.
class Header : public QFrame {
    Q_OBJECT

public:
    explicit Header(Session& session);

signals:
    void exportWanted();
    void settingsWanted();

private:
    struct Figure {
        QLabel* value = nullptr;
        QLabel* caption = nullptr;
    };

    Figure addFigure(const QString& caption, const char* tone, const QString& meaning);
    void show(const Report& report);

    QHBoxLayout* row_;
    QLabel* title_;
    QLabel* subtitle_;
    Figure total_;
    Figure infra_;
    Figure framework_;
    Figure model_;
    Figure interruptions_;
    Figure recovery_;
    Figure notTraining_;
};

} // namespace badput::ui
