#pragma once

#include "ui/common/session.h"

#include <QTimer>
#include <QWidget>

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTreeView;

namespace badput::ui {

/// All the run's text logs as one, around a line or a time.
class LogView : public QWidget {
    Q_OBJECT

public:
    explicit LogView(Session& session);

    void showLine(SourceLine line);
    void focusSearch();
    const LogPage& page() const;
    bool settled() const { return !job_.busy() && !typing_.isActive(); }

protected:
    void showEvent(QShowEvent* event) override;

private:
    class Model;

    void fetch();
    void take(LogPage page);
    void goTo(const LogRow& row);

    Session* session_;
    Model* model_;
    QTreeView* rows_;
    QLineEdit* search_;
    QCheckBox* fold_;
    QPushButton* earlier_;
    QPushButton* later_;
    QLabel* note_;
    QLabel* whole_;
    std::optional<LogQuery> query_;
    QTimer typing_;
    LatestJob job_;
};

} // namespace badput::ui
