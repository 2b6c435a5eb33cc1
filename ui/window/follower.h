#pragma once

#include "ui/common/session.h"

#include <QFrame>
#include <QTimer>

class QLabel;
class QPushButton;

namespace badput::ui {

/// Keeps the session up with files that grow, and is the banner that says what is new.
class Follower : public QFrame {
    Q_OBJECT

public:
    explicit Follower(Session& session);

    void start(std::vector<Path> paths, unsigned threads);
    void stop();

private:
    struct Update {
        Results results; ///< Empty if no file has changed.
        std::vector<std::string> news;
    };

    void look();
    void take(Update update);
    void showState(const QString& failure = {});

    Session* session_;
    std::vector<Path> paths_;
    OpenOptions options_;
    QStringList news_;
    QLabel* state_;
    QLabel* alarm_;
    QPushButton* dismiss_;
    QTimer timer_;
    QElapsedTimer looking_;
    LatestJob job_;
};

} // namespace badput::ui
