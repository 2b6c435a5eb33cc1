#include "ui/incidents/incidents_page.h"

#include "core/report/attempt_table.h"
#include "core/report/verdict.h"
#include "core/words/incidents.h"
#include "ui/common/prose.h"
#include "ui/common/qt_text.h"
#include "ui/common/table.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/incidents/chain_view.h"
#include "ui/incidents/hang_view.h"
#include "ui/incidents/story_view.h"

#include <QHeaderView>
#include <QScrollArea>
#include <QStackedWidget>
#include <QTabBar>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace badput::ui {

IncidentsPage::IncidentsPage(Session& session)
    : session_(&session), lists_(makeTabs("Lists")), incidents_(new Table("Incidents")),
      attempts_(new Table("Attempts")), details_(new QWidget),
      title_(new ElidedLabel(13, "", QFont::DemiBold)), parts_(makeTabs("Parts of the incident")),
      reasons_(makeParagraph({}, 12)), chain_(new ChainView(session)), hang_(new HangView),
      cost_(new QWidget), story_(new StoryView(session)), mix_(new Table("Failure mix")),
      patterns_(makeParagraph({}, 12)), across_(makeHeading("Across the run")) {
    constexpr int mostRowsShown = 6;
    incidents_->wrapCells(mostRowsShown);
    attempts_->wrapCells(mostRowsShown);
    patterns_->setObjectName("patterns");
    patterns_->setAlignment(Qt::AlignTop);
    auto* scroll = new QScrollArea;
    scroll->setAccessibleName("Patterns");
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setWidgetResizable(true);
    scroll->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    scroll->setMinimumHeight(32);
    scroll->setWidget(patterns_);
    mix_->setFixedWidth(480);
    auto* across = makeBox<QHBoxLayout>(nullptr, {}, 20);
    across->addWidget(mix_);
    across->addWidget(scroll, 1);
    auto* heading = makeBox<QHBoxLayout>(nullptr, {0, 4, 0, 0}, 12);
    heading->addWidget(makeHeading("What it cost"), 1);
    heading->addWidget(makeLabel("Short parts are drawn wider than they were", 11, "muted"));
    QPushButton* link = makeButton("Export…", "link", [this] {
        emit session_->figureExportWanted({"story", title_->text().toStdString(),
                                           "Short parts are drawn wider than they were",
                                           IncidentStory{shown_}});
    });
    link->setFont(uiFont(12));
    heading->addWidget(link);

    auto* pages = new QStackedWidget;
    const auto addPart = [&](const QString& name, QWidget* part) {
        parts_->addTab(name);
        pages->addWidget(part);
        return part;
    };
    auto* cause = makeBox<QVBoxLayout>(addPart("Cause", new QWidget), {0, 8, 0, 0}, 8);
    reasons_->setObjectName("confidence");
    cause->addWidget(chain_);
    cause->addWidget(reasons_);
    cost_->setObjectName("incidentCost");
    auto* cost = makeBox<QVBoxLayout>(cost_, {}, 8);
    cost->addLayout(heading);
    cost->addWidget(story_);
    cause->addWidget(cost_);
    cause->addWidget(across_);
    cause->addLayout(across, 1);
    addPart("Who waits for whom", hang_);
    connect(parts_, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);

    auto* details = makeBox<QVBoxLayout>(details_, {}, 6);
    details->addWidget(title_);
    details->addWidget(parts_);
    details->addWidget(pages, 1);
    lists_->addTab("Incidents");
    lists_->addTab("Attempts");
    auto* column = makeBox<QVBoxLayout>(this, {16, 2, 16, 8}, 6);
    column->addWidget(lists_);
    // The list takes the room that it can use before the details grow.
    constexpr int first = 100;
    column->addWidget(incidents_, first);
    column->addWidget(attempts_, first);
    column->addWidget(details_, 1);
    column->addStretch();
    connect(lists_, &QTabBar::currentChanged, this, &IncidentsPage::showList);
    connect(attempts_, &Table::rowChosen, this, [this](std::size_t row) {
        const Report& report = *results_.report;
        const auto entry =
            std::ranges::find(report.incidents, report.attempts[row].index,
                              [](const IncidentReport& one) { return one.incident->attempt; });
        session_->setFocus(entry != report.incidents.end() ? Focus{{}, {}, entry->index} : Focus());
    });
    connect(&session, &Session::runChanged, this, &IncidentsPage::reload);
    connect(incidents_, &Table::rowChosen, this, [this](std::size_t row) {
        session_->setFocus({{}, {}, results_.report->incidents[row].index});
    });
    // The row of the incident that is shown is selected already, so a click on it changes no
    // selection.
    for (Table* table : {incidents_, attempts_}) {
        connect(table, &Table::clicked, table, [table] {
            for (const std::size_t row : table->chosenRows()) {
                emit table->rowChosen(row);
            }
        });
        connect(table, &Table::rowActivated, table, &Table::rowChosen);
    }
    connect(&session, &Session::focusChanged, this, [this] {
        if (const auto index = session_->focus().incident;
            index && *index < results_.report->allIncidents.size()) {
            showIncident(*index);
        }
    });
}

void IncidentsPage::reload() {
    incidents_->setTable({});
    attempts_->setTable({});
    mix_->setTable({});
    story_->showIncident(std::nullopt);
    chain_->showIncident(nullptr);
    hang_->showIncident({}, nullptr);
    results_ = session_->whole();
    const Report* report = results_.report.get();
    if (report == nullptr) {
        return;
    }
    const bool interrupted = report->postMortem->subject != nullptr;
    const DataTable incidents = incidentTable(*report);
    incidents_->setTable(incidents);
    // The cause is what the reader came for, so it follows the attempt's number.
    const auto cause = std::ranges::find(incidents.headers, "Cause") - incidents.headers.begin();
    incidents_->header()->moveSection(incidents_->header()->visualIndex(static_cast<int>(cause)),
                                      1);
    attempts_->setTable(attemptTable(*report));
    lists_->setTabVisible(0, interrupted);
    lists_->setCurrentIndex(interrupted ? 0 : 1);
    showList();
    details_->setVisible(interrupted);
    if (!interrupted) {
        return;
    }
    mix_->setTable(failureMixTable(*report));
    mix_->setVisible(hasFailureMix(*report));
    QStringList sentences;
    std::ranges::transform(describePatterns(*report), std::back_inserter(sentences), prose);
    patterns_->setText(sentences.join("\n\n"));
    across_->setVisible(!sentences.isEmpty());
    showIncident(
        static_cast<std::size_t>(report->postMortem->subject - report->allIncidents.data()));
}

void IncidentsPage::showList() {
    incidents_->setVisible(lists_->currentIndex() == 0);
    attempts_->setVisible(lists_->currentIndex() == 1);
}

void IncidentsPage::showIncident(std::size_t index) {
    const Incident& incident = results_.report->allIncidents[index];
    title_->setText(QString("Attempt %1: ").arg(incident.attempt + 1) + qs(titleOf(incident)));
    const auto& listed = results_.report->incidents;
    incidents_->showChosen(static_cast<std::size_t>(
        std::ranges::find(listed, index, &IncidentReport::index) - listed.begin()));
    const auto& attempts = results_.report->attempts;
    attempts_->showChosen(static_cast<std::size_t>(
        std::ranges::find(attempts, incident.attempt, &AttemptReport::index) - attempts.begin()));
    story_->showIncident(shown_ = index);
    cost_->setVisible(!story_->story()->parts.empty());
    reasons_->setText(
        prose(fmt::format("{} {}", fmt::join(reasonsFor(*results_.report, incident), " "),
                          describeConfidence(incident))));
    chain_->showIncident(&incident);
    hang_->showIncident(results_, &incident);
    parts_->setVisible(!incident.waits.empty());
    parts_->setCurrentIndex(incident.fault == nullptr && !incident.waits.empty() &&
                                    (incident.dumps != nullptr || incident.chain.empty())
                                ? 1
                                : 0);
}

} // namespace badput::ui
