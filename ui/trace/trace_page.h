#pragma once

#include "core/report/trace_tables.h"
#include "ui/common/latest_job.h"
#include "ui/common/session.h"

#include <QStackedWidget>

class QComboBox;
class QLineEdit;

namespace badput::ui {

class Table;
class TraceView;

/// The kernel timeline, above tables of the kernels, collectives, ranks and idle gaps.
class TracePage : public QStackedWidget {
    Q_OBJECT
public:
    explicit TracePage(Session& session);

    /// Puts the session's zoom on the trace.
    void enter();
    void jumpTo(const SpanPlace& place);
    void focusSearch();

private:
    QWidget* makeTools();
    QWidget* makeTables();
    void reload();
    void takeCollectives(Collectives collectives);
    void jumpToCollective(std::size_t index);

    Session* session_;
    TraceView* view_;
    QLineEdit* search_;
    QComboBox* windowChoice_;
    Table* kernels_;
    Table* groups_;
    Table* collectiveRows_;
    Table* ranks_;
    Table* gapRows_;
    /// The tables borrow from these.
    std::shared_ptr<const Run> run_;
    std::shared_ptr<const Collectives> collectives_;
    std::vector<IdleGap> gaps_;
    std::vector<TraceWindow> windows_;
    LatestJob job_;
};

} // namespace badput::ui
