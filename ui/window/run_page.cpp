#include "ui/window/run_page.h"

#include "core/model/units.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/evidence/side_panel.h"
#include "ui/overview/heatmap_panel.h"
#include "ui/overview/ranks_page.h"
#include "ui/overview/timeline_view.h"
#include "ui/overview/waterfall_view.h"
#include "ui/window/header.h"
#include "ui/window/sources_page.h"

#include <QStackedWidget>
#include <QTabBar>

namespace badput::ui {
namespace {

QSplitter* makeSplitter(Qt::Orientation orientation,
                        std::initializer_list<std::pair<QWidget*, int>> parts) {
    auto* splitter = new QSplitter(orientation);
    splitter->setHandleWidth(1);
    splitter->setChildrenCollapsible(false);
    QList<int> sizes;
    for (const auto& [widget, percent] : parts) {
        splitter->addWidget(widget);
        sizes << percent * 100; // Larger than any screen, so that they act as proportions.
    }
    splitter->setSizes(sizes);
    return splitter;
}

} // namespace

RunPage::RunPage(Session& session) : tabs_(new QTabBar), heatmap_(new HeatmapPanel(session)) {
    auto* pages = new QStackedWidget;
    const auto addPage = [&](const QString& name, QWidget* page) {
        tabs_->addTab(name);
        pages->addWidget(page);
    };
    addPage("Overview", makeOverview(session));
    addPage("Ranks", new RanksPage(session));
    addPage("Sources", new SourcesPage(session));
    connect(tabs_, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);

    auto* left = new QWidget;
    auto* leftColumn = makeBox<QVBoxLayout>(left, {}, 0);
    leftColumn->addWidget(makeTabRow(session));
    leftColumn->addWidget(pages, 1);

    auto* header = new Header(session);
    auto* side = new SidePanel(session);
    connect(header, &Header::exportWanted, this, &RunPage::exportWanted);
    connect(header, &Header::settingsWanted, this, &RunPage::settingsWanted);
    connect(side, &SidePanel::settingsWanted, this, &RunPage::settingsWanted);

    auto* column = makeBox<QVBoxLayout>(this, {}, 0);
    column->addWidget(header);
    column->addWidget(makeSplitter(Qt::Horizontal, {{left, 74}, {side, 26}}), 1);
}

QWidget* RunPage::makeOverview(Session& session) {
    return makeSplitter(
        Qt::Vertical,
        {{new TimelineView(session), 36}, {heatmap_, 28}, {makeWaterfallPanel(session), 36}});
}

QWidget* RunPage::makeTabRow(Session& session) {
    tabs_->setDrawBase(false);
    tabs_->setExpanding(false);
    tabs_->setAccessibleName("Pages");
    auto* scope = new ElidedLabel(12, "muted");
    scope->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    QPushButton* clear = makeButton("Clear", "link", [&session] { session.select(std::nullopt); });
    QPushButton* all =
        makeButton("Show all", "link", [&session] { session.setZoom(session.window()); });
    const auto update = [&session, scope, clear, all] {
        const auto selection = session.selection();
        scope->setText(selection ? "Selected " + qs(formatDuration(selection->length()) + ": " +
                                                    formatRange(*selection))
                                 : "Drag to select a range · W and S zoom · ? lists the keys");
        clear->setVisible(selection.has_value());
        all->setVisible(session.zoom() != session.window());
    };
    connect(&session, &Session::reportChanged, this, update);
    connect(&session, &Session::zoomChanged, this, update);

    auto* frame = new QFrame;
    frame->setObjectName("tabRow");
    auto* row = makeBox<QHBoxLayout>(frame, {16, 0, 12, 0}, 12);
    row->addWidget(tabs_);
    row->addWidget(scope, 1);
    for (QPushButton* link : {clear, all}) {
        link->setFont(uiFont(12));
        row->addWidget(link);
    }
    return frame;
}

const HeatmapOptions& RunPage::heatmapOptions() const {
    return heatmap_->options();
}

void RunPage::showOverview() {
    tabs_->setCurrentIndex(0);
}

void RunPage::showSources() {
    tabs_->setCurrentIndex(tabs_->count() - 1);
}

} // namespace badput::ui
