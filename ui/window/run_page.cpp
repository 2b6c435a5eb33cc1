#include "ui/window/run_page.h"

#include "core/model/units.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/decide/decide_page.h"
#include "ui/decide/sql_page.h"
#include "ui/evidence/side_panel.h"
#include "ui/incidents/incidents_page.h"
#include "ui/incidents/log_page.h"
#include "ui/overview/heatmap_panel.h"
#include "ui/overview/ranks_page.h"
#include "ui/overview/timeline_view.h"
#include "ui/overview/waterfall_view.h"
#include "ui/trace/trace_page.h"
#include "ui/window/header.h"
#include "ui/window/sources_page.h"

#include <QComboBox>
#include <QShortcut>
#include <QStackedWidget>
#include <QTabBar>

namespace badput::ui {
namespace {

QWidget* makeExperimentChoice(Session& session) {
    auto* choice = new QComboBox;
    choice->setObjectName("Experiment");
    choice->setAccessibleName("Experiment");
    choice->setFont(uiFont(12));
    choice->setFocusPolicy(Qt::TabFocus);
    choice->setFixedWidth(220);
    QObject::connect(choice, &QComboBox::activated, &session, [&session](int index) {
        session.chooseExperiment(
            session.whole().report->experiments[static_cast<std::size_t>(index)].name);
    });
    QObject::connect(&session, &Session::runChanged, choice, [&session, choice] {
        choice->clear();
        if (session.isOpen()) {
            const Report& report = *session.whole().report;
            for (const Experiment& experiment : report.experiments) {
                choice->addItem(
                    QString("%1 of %2: ").arg(choice->count() + 1).arg(report.experiments.size()) +
                    qs(experiment.name));
            }
            choice->setCurrentIndex(static_cast<int>(report.chosenExperiment));
        }
        choice->setVisible(choice->count() > 1);
    });
    return choice;
}

} // namespace

RunPage::RunPage(Session& session)
    : tabs_(makeTabs("Pages")), heatmap_(new HeatmapPanel(session)), trace_(new TracePage(session)),
      log_(new LogView(session)), incidents_(new IncidentsPage(session)) {
    auto* pages = new QStackedWidget;
    const auto addPage = [&](const QString& name, QWidget* page) {
        const int index = tabs_->addTab(name);
        pages->addWidget(page);
        connect(new QShortcut(QKeySequence(QString("Ctrl+%1").arg(index + 1)), this),
                &QShortcut::activated, this, [this, index] { tabs_->setCurrentIndex(index); });
    };
    addPage("Overview", makeOverview(session));
    addPage("Incidents", incidents_);
    addPage("Ranks", new RanksPage(session));
    addPage("Step trace", trace_);
    addPage("Log", log_);
    addPage("Decide", makeDecidePage(session));
    addPage("SQL", new SqlPage(session));
    addPage("Sources", new SourcesPage(session));
    connect(tabs_, &QTabBar::currentChanged, this, [this, pages, &session](int index) {
        pages->widget(index) == trace_ ? trace_->enter() : session.showTrace(std::nullopt);
        pages->setCurrentIndex(index);
    });
    connect(&session, &Session::spanWanted, this, [this, pages](const SpanPlace& place) {
        tabs_->setCurrentIndex(pages->indexOf(trace_));
        trace_->jumpTo(place);
    });
    connect(&session, &Session::operatorsWanted, this, [this] {
        showPage(trace_);
        trace_->showOperators();
    });
    connect(&session, &Session::logWanted, this, [this, pages](SourceLine line) {
        log_->showLine(line);
        tabs_->setCurrentIndex(pages->indexOf(log_));
    });
    connect(&session, &Session::timeWanted, this, [this, &session](TimeRange range) {
        const std::vector<Profile>& profiles = session.run()->traces().profiles;
        const auto traced = std::ranges::find_if(profiles, [&](const Profile& profile) {
            return !range.empty() && profile.extent.contains(range.begin) &&
                   4 * range.length() < profile.extent.length();
        });
        if (traced != profiles.end()) {
            emit session.spanWanted({static_cast<std::size_t>(traced - profiles.begin()), range});
            return;
        }
        showOverview();
        const Duration margin = std::max(
            range.length() * 4, range.empty() ? session.window().length() / 100 : Duration());
        session.setZoom({range.begin - margin, range.end + margin});
        session.select(range);
    });
    connect(&session, &Session::pageWanted, this, [this, pages, &session] {
        if (session.inTrace() != (pages->currentWidget() == trace_)) {
            tabs_->setCurrentIndex(session.inTrace() ? pages->indexOf(trace_) : 0);
        }
    });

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
    column->addWidget(makeSplitter("side", Qt::Horizontal, {{left, 74}, {side, 26}}), 1);
}

QWidget* RunPage::makeOverview(Session& session) {
    QSplitter* panels = makeSplitter(
        "overview", Qt::Vertical,
        {{new TimelineView(session), 36}, {heatmap_, 28}, {makeWaterfallPanel(session), 36}});
    // If every panel has shrunk, the room that is left lies below them.
    auto* page = new QWidget;
    auto* column = makeBox<QVBoxLayout>(page, {}, 0);
    column->addWidget(panels, 1);
    column->addStretch();
    return page;
}

QWidget* RunPage::makeTabRow(Session& session) {
    auto* scope = new ElidedLabel(12, "muted");
    scope->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    QPushButton* clear = makeButton("Clear", "link", [&session] { session.select(std::nullopt); });
    QPushButton* all =
        makeButton("Show all", "link", [&session] { session.setZoom(session.bounds()); });
    QPushButton* fold = makeButton({}, "link", [&session] { session.toggleFolding(); });
    fold->setObjectName("foldIdle");
    const auto update = [this, &session, scope, clear, all, fold] {
        const bool hasTimeAxis = tabs_->currentIndex() == 0 || session.inTrace();
        const char* hint = hasTimeAxis ? "Drag to select · W and S zoom · ? lists the keys" : "";
        fold->setVisible(session.canFold() && !session.inTrace());
        fold->setText(session.folds().empty() ? "Fold idle time" : "Unfold idle time");
        const auto selection = session.selection();
        scope->setText(selection ? "Selected " + qs(formatDuration(selection->length()) + ": " +
                                                    formatRange(*selection))
                                 : hint);
        clear->setVisible(selection.has_value());
        all->setVisible(session.zoom() != session.bounds());
    };
    connect(&session, &Session::reportChanged, this, update);
    connect(&session, &Session::zoomChanged, this, update);
    connect(tabs_, &QTabBar::currentChanged, this, [&session, update] {
        if (session.isOpen()) {
            update();
        }
    });

    auto* frame = new QFrame;
    frame->setObjectName("tabRow");
    auto* row = makeBox<QHBoxLayout>(frame, {16, 0, 12, 0}, 12);
    row->addWidget(tabs_);
    row->addWidget(makeExperimentChoice(session));
    row->addWidget(scope, 1);
    for (QPushButton* link : {clear, all, fold}) {
        link->setFont(uiFont(12));
        row->addWidget(link);
    }
    return frame;
}

const HeatmapOptions& RunPage::heatmapOptions() const {
    return heatmap_->options();
}

void RunPage::addBanner(QWidget* banner) {
    static_cast<QVBoxLayout*>(layout())->insertWidget(1, banner);
}

void RunPage::showOverview() {
    tabs_->setCurrentIndex(0);
}

void RunPage::showFirstPage(Session& session) {
    const Report& report = *session.whole().report;
    if (session.run()->hasOnlyTraces()) {
        showPage(trace_);
        if (const auto step = typicalStep(report)) {
            session.setZoom(*step);
        }
    } else if (!report.steps.median && !report.profiled && !report.attempts.empty()) {
        showPage(incidents_);
    } else {
        showOverview();
    }
}

void RunPage::showPage(QWidget* page) {
    tabs_->setCurrentIndex(static_cast<QStackedWidget*>(page->parentWidget())->indexOf(page));
}

bool RunPage::searchPage() {
    if (trace_->isVisible()) {
        trace_->focusSearch();
    } else if (log_->isVisible()) {
        log_->focusSearch();
    }
    return trace_->isVisible() || log_->isVisible();
}

void RunPage::showSources() {
    tabs_->setCurrentIndex(tabs_->count() - 1);
}

} // namespace badput::ui
