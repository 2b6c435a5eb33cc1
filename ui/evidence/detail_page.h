#pragma once

#include "ui/common/session.h"

#include <QGridLayout>
#include <QWidget>

namespace badput::ui {

/// What is known about the session's focus or, without one, about the whole window.
class DetailPage : public QWidget {
    Q_OBJECT

public:
    explicit DetailPage(Session& session);

signals:
    void settingsWanted();

private:
    void showRun();
    void showSpan(const SpanDetails& details);
    void showLoss(const Loss& loss);
    void showOccurrence(const Loss& loss, const Occurrence& occurrence);
    void showIncident(const IncidentReport& entry);

    void addTrail(const Loss* loss, const QString& last);
    void addTitle(const std::string& title, const std::string& explanation);
    void addHeading(const QString& text);
    void addFact(const QString& name, const std::string& value);
    void addCost(const Amount& amount);
    void addCause(const Explanation& cause);
    void addNotes();
    void addUtilisation();
    void addVerdict();
    void addIncidents();
    void addUserNotes();
    void addLink(const QString& text, const QString& aside, const Focus& target);
    void addLink(const QString& text, const SpanPlace& target);
    void addAction(const QString& text, const QString& aside, std::function<void()> pressed);

    Session* session_;
    const Report* report_;
    QVBoxLayout* column_;
    QGridLayout* facts_ = nullptr;
};

} // namespace badput::ui
