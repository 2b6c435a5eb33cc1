#include "ui/evidence/side_panel.h"

#include "ui/common/widgets.h"
#include "ui/evidence/detail_page.h"
#include "ui/evidence/loss_tree.h"

#include <QScrollArea>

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
    connect(&session, &Session::focusChanged, this, [this, details, &session] {
        // The old page may be the one whose link was just clicked.
        if (QWidget* old = details->takeWidget()) {
            old->deleteLater();
        }
        auto* page = new DetailPage(session);
        connect(page, &DetailPage::settingsWanted, this, &SidePanel::settingsWanted);
        details->setWidget(page);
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
