#pragma once

#include "core/analysis/incidents/story.h"
#include "ui/common/session.h"

#include <QWidget>

namespace badput::ui {

class StoryView : public QWidget {
    Q_OBJECT

public:
    explicit StoryView(Session& session);

    void showIncident(std::optional<std::size_t> incident);
    const std::optional<Story>& story() const { return story_; }

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    QRectF chartBox() const { return QRectF(rect()).adjusted(1, 0, -1, 0); }

    Session* session_;
    std::optional<Story> story_;
};

} // namespace badput::ui
