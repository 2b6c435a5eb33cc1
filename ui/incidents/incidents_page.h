#pragma once

#include "ui/common/session.h"

#include <QWidget>

class QLabel;
class QTabBar;

namespace badput::ui {

class ChainView;
class HangView;
class StoryView;
class Table;

/// The run's incidents and attempts, the cause and the story of the chosen one, and what they add
/// up to.
class IncidentsPage : public QWidget {
    Q_OBJECT

public:
    explicit IncidentsPage(Session& session);

private:
    void reload();
    void showList();
    void showIncident(std::size_t index);

    Session* session_;
    Results results_; ///< That the tables borrow from.
    QTabBar* lists_;
    Table* incidents_;
    Table* attempts_;
    QWidget* details_;
    QLabel* title_;
    QTabBar* parts_;
    QLabel* reasons_;
    ChainView* chain_;
    HangView* hang_;
    QWidget* cost_; ///< The story and its heading.
    StoryView* story_;
    Table* mix_;
    QLabel* patterns_;
    QLabel* across_;
    std::size_t shown_ = 0;
};

} // namespace badput::ui
