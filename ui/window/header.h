#pragma once

#include "ui/common/session.h"

#include <QFrame>

class QComboBox;
class QLabel;
class QPushButton;

namespace badput::ui {

/// The run's name and its leading figures, for the selection if there is one.
class Header : public QFrame {
    Q_OBJECT

public:
    explicit Header(Session& session);

signals:
    void exportWanted();
    void settingsWanted();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    /// The widgets are kept, because a drag changes their texts many times a second.
    struct Slot {
        QWidget* all = nullptr;
        QLabel* sign = nullptr;
        QLabel* value = nullptr;
        QLabel* name = nullptr;
        QLabel* note = nullptr;
    };

    static Slot makeSlot();
    void show(const Report& report);
    void makeRoomForTitle();

    QLabel* title_;
    QLabel* subtitle_;
    std::array<Slot, 8> slots_;
    QComboBox* gpu_;
    QPushButton* mfuSettings_;
};

} // namespace badput::ui
