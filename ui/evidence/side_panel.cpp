#include "ui/evidence/side_panel.h"

#include "ui/common/widgets.h"
#include "ui/evidence/detail_page.h"
#include "ui/evidence/loss_tree.h"

#include <QScrollArea>
#include <QTimer>

namespace badput::ui {

SidePanel::SidePanel(Session& session) : QSplitter(Qt::Vertical) {
    setObjectName("sidePanel");
    setHandleWidth(1);
    setChildrenCollapsible(false);
    setMinimumWidth(300);

    auto* details = new QScrollArea;
    details->setAccessibleName("Evidence");
    details->setWidgetResizable(true);
    details->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* settling = new QTimer(this);
    settling->setSingleShot(true);
    const auto rebuild = [this, details, settling, &session] {
        settling->stop();
        if (!session.isOpen()) {
            return;
        }
        // The old page may be the one whose link was just clicked.
        if (QWidget* old = details->takeWidget()) {
            old->deleteLater();
        }
        auto* page = new DetailPage(session);
        connect(page, &DetailPage::settingsWanted, this, &SidePanel::settingsWanted);
        details->setWidget(page);
    };
    connect(settling, &QTimer::timeout, this, rebuild);
    // Laying out a page takes longer than a frame, so during a drag the charts go first.
    connect(&session, &Session::focusChanged, this, [=, &session, wasSummary = false]() mutable {
        const bool summary = session.focus() == Focus() && !session.inspected();
        std::exchange(wasSummary, summary) && summary&& session.selection() ? settling->start(80)
                                                                            : rebuild();
    });

    auto* losses = new QWidget;
    auto* column = makeBox<QVBoxLayout>(losses, {8, 10, 4, 4}, 4);
    QLabel* heading = makeHeading("Largest losses");
    heading->setIndent(8);
    column->addWidget(heading);
    column->addWidget(new LossTree(session));

    addWidget(details);
    addWidget(losses);
    setSizes({7200, 2800});
}

} // namespace badput::ui
