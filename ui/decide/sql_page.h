#pragma once

#include "core/sql/query.h"
#include "ui/common/session.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace badput::ui {

class Table;

class SqlPage : public QWidget {
    Q_OBJECT

public:
    explicit SqlPage(Session& session);

    const SqlResult& result() const { return result_; }

private:
    void run();
    void save();
    void jumpTo(std::size_t row);
    void stop(const QString& message);

    Session* session_;
    QPlainTextEdit* query_;
    QPushButton* cancel_;
    QLabel* status_;
    Table* rows_;
    SqlResult result_;
    LatestJob job_;
};

} // namespace badput::ui
