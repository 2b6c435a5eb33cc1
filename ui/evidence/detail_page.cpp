#include "ui/evidence/detail_page.h"

#include "core/model/text.h"
#include "core/report/search.h"
#include "core/report/verdict.h"
#include "core/words/caveats.h"
#include "core/words/incidents.h"
#include "core/words/losses.h"
#include "core/words/phrases.h"
#include "core/words/slowdowns.h"
#include "core/words/step.h"
#include "ui/common/prose.h"
#include "ui/common/qt_text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/evidence/evidence_card.h"
#include "ui/evidence/peer_chart.h"
#include "ui/evidence/verdict_card.h"

#include <QProgressBar>
#include <QRegularExpression>

namespace badput::ui {

DetailPage::DetailPage(Session& session)
    : session_(&session), report_(&session.report()),
      column_(makeBox<QVBoxLayout>(this, {16, 12, 14, 12}, 7)) {
    setObjectName("sideContent");
    setAttribute(Qt::WA_StyledBackground);
    const Focused focused = resolve(*report_, session.focus());
    if (session.inspected()) {
        showSpan(*session.inspected());
    } else if (focused.occurrence != nullptr) {
        showOccurrence(*focused.loss, *focused.occurrence);
    } else if (focused.loss != nullptr) {
        showLoss(*focused.loss);
    } else if (focused.incident != nullptr) {
        showIncident(*focused.incident);
    } else {
        showRun();
    }
    column_->addStretch();
}

void DetailPage::showRun() {
    column_->addWidget(
        makeLabel(session_->selection() ? "The selection" : "The run", 17, "", QFont::DemiBold));
    if (report_->length()) {
        column_->addWidget(makeParagraph(qs(formatRange(report_->window)), 12, "muted"));
    }
    if (!session_->selection()) {
        column_->addWidget(makeVerdictCard(*session_));
    }
    if (session_->run()->hasOnlyTraces()) {
        addVerdict();
    }
    addIncidents();
    for (const auto& [name, value] : keyFigures(*report_)) {
        addFact(qs(name), value);
    }
    addNotes();
    if (!report_->slowdowns.empty()) {
        addHeading("Costliest slowdowns");
    }
    for (const SlowdownReport* slowdown : costliestSlowdowns(*report_, 4)) {
        addLink(qs(titleOf(*slowdown->finding)), qs(formatDuration(slowdown->lost.time)),
                focusOnFinding(*report_, slowdown->index));
    }
    addUserNotes();
    if (!session_->run()->hasOnlyTraces()) {
        addVerdict();
    }
    addUtilisation();
}

void DetailPage::addIncidents() {
    constexpr std::size_t mostListed = 12;
    std::vector<const IncidentReport*> incidents = costliestIncidents(*report_, mostListed);
    if (incidents.empty()) {
        return;
    }
    const bool all = incidents.size() == report_->incidents.size();
    if (!all) {
        std::ranges::stable_sort(incidents, std::greater(),
                                 [](const IncidentReport* entry) { return entry->lost.weight; });
    }
    addHeading(all ? "Incidents" : "Costliest incidents");
    const auto titleOfEntry = [](const IncidentReport* entry) { return titleOf(*entry->incident); };
    for (const IncidentReport* entry : incidents) {
        const std::string title = titleOfEntry(entry);
        const bool repeats = std::ranges::count(incidents, title, titleOfEntry) > 1;
        addLink((repeats ? QString("Attempt %1: ").arg(entry->incident->attempt + 1) : "") +
                    qs(title),
                qs(entry->lostKnown ? "cost " + formatDuration(entry->lost.time) : ""),
                {{}, {}, entry->index});
    }
    column_->addSpacing(3);
}

void DetailPage::addUserNotes() {
    std::vector<PlacedNote> notes(report_->userNotes.begin(), report_->userNotes.end());
    std::erase_if(notes, [&](const PlacedNote& note) {
        return !report_->wholeRun && !note.unmatched() && !note.range.overlaps(report_->window);
    });
    if (!notes.empty() || session_->selection()) {
        addHeading("Your notes");
    }
    for (const PlacedNote& note : notes) {
        addAction(qs(describeNote(note)).simplified(),
                  note.unmatched() ? "on no incident" : qs(formatTime(note.range.begin)),
                  [session = session_, range = note.range] { emit session->noteWanted(range); });
    }
    if (const auto range = session_->selection()) {
        addAction("Write a note on this range…", {},
                  [session = session_, range] { emit session->noteWanted(*range); });
    }
}

void DetailPage::addVerdict() {
    const StepWords step = describeStep(*report_);
    if (step.finding.empty() && step.comparison.empty()) {
        return;
    }
    addHeading("Inside the step");
    column_->addWidget(makeParagraph(
        prose(step.finding + ' ' + step.advice + ' ' + step.comparison).trimmed(), 12));
    if (const Loss* loss =
            report_->step.largest ? report_->find(*report_->step.largest) : nullptr) {
        addLink(qs(titleOf(*loss)), qs(formatDuration(loss->amount.time)), {loss->id});
    }
    for (const std::string* text : {&step.path, &step.lateRank, &step.flops}) {
        if (!text->empty()) {
            column_->addWidget(makeParagraph(prose(*text), 12));
        }
    }
}

void DetailPage::showSpan(const SpanDetails& details) {
    const Loss* loss = resolve(*report_, session_->focus()).loss;
    addTrail(loss, "Span");
    addTitle(shortened(details.title, 120), "");
    for (const auto& [name, value] : details.facts) {
        addFact(qs(name), value);
    }
    for (const auto& [text, place] : details.related) {
        addLink(qs(text), place);
    }
    column_->addWidget(new EvidenceCard(*session_, details.evidence));
}

void DetailPage::addUtilisation() {
    const auto figures = utilisationFigures(*report_);
    if (figures.empty()) {
        return;
    }
    addHeading("Utilisation over the run");
    for (const auto& [name, share] : figures) {
        auto* bar = new QProgressBar;
        bar->setTextVisible(false);
        bar->setValue(qRound(100 * share));
        auto* row = makeBox<QHBoxLayout>(nullptr, {}, 10);
        row->addWidget(makeLabel(qs(name), 12, "muted"), 4);
        row->addWidget(bar, 4);
        row->addWidget(makeLabel(qs(formatPercent(share)), 12), 2, Qt::AlignRight);
        column_->addLayout(row);
    }
    column_->addWidget(makeParagraph(prose(explainUtilisation(*report_)), 12, "muted"));
}

void DetailPage::addNotes() {
    if (report_->caveats.empty()) {
        return;
    }
    auto* notice = new QFrame;
    notice->setObjectName("notice");
    auto* lines = makeBox<QVBoxLayout>(notice, {10, 7, 8, 7}, 5);
    for (const std::string& note : describeCaveats(*report_)) {
        lines->addWidget(makeParagraph(prose(note), 12));
    }
    if (!report_->goodput.total) {
        lines->addWidget(
            makeButton("Open the run's settings…", "link", [this] { emit settingsWanted(); }));
    }
    Session* session = session_;
    if (report_->silentSince) {
        lines->addWidget(
            makeButton("Mark the run as dead", "link", [session] { session->markDead(true); }));
    } else if (report_->paid.charges(State::Down) && session->canCountToNow() &&
               !session->countsToNow()) {
        lines->addWidget(makeButton("Count the time until now", "link",
                                    [session] { session->countToNow(true); }));
    }
    column_->addWidget(notice);
}

void DetailPage::showLoss(const Loss& loss) {
    addTrail(nullptr, qs(titleOf(loss)));
    addTitle(titleOf(loss), meaningOf(loss));
    addCost(report_->paid.partOf(loss.id, loss.amount));
    addFact("Basis", describeBasis(*report_, loss));
    const std::vector<Occurrence>& occurrences = report_->occurrencesOf(loss);
    if (occurrences.empty()) {
        return;
    }
    if (report_->split && activitiesOf(*report_->split, loss.id)) {
        addAction("Show it by operator and module", {},
                  [session = session_] { emit session->operatorsWanted(); });
    }
    if (const auto instances = largestInstances(*report_, loss, 5); !instances.empty()) {
        addHeading("Largest instances in the trace");
        for (const Evidence& instance : instances) {
            addLink(
                QString("Rank %1: ").arg(report_->traces->profiles[instance.span->profile].rank) +
                    qs(instance.text),
                *instance.span);
        }
    }
    const Occurrence& largest = occurrences.front();
    const Explanation words = explain(*report_, largest);
    addHeading(occurrences.size() == 1 ? "Cause"
                                       : QString("Largest of %1").arg(occurrences.size()));
    addLink(qs(words.title), qs(formatDuration(largest.amount.time)), {loss.id, 0});
    column_->addWidget(makeParagraph(prose(words.text)));
    addCause(words);
}

void DetailPage::showOccurrence(const Loss& loss, const Occurrence& occurrence) {
    const Explanation words = explain(*report_, occurrence);
    addTrail(&loss, qs(words.title));
    addTitle(words.title, words.text);
    addCost(report_->paid.partOf(loss.id, occurrence.amount));
    if (!occurrence.ranges.empty()) {
        addFact("When",
                formatRange(occurrence.ranges.front().unitedWith(occurrence.ranges.back())));
    }
    addFact("Where", describeCulprits(words));
    addFact("Basis", describeBasis(*report_, loss));
    if (occurrence.incident) {
        addLink("All that this incident cost", {}, {{}, {}, occurrence.incident});
    }
    addCause(words);
}

void DetailPage::showIncident(const IncidentReport& entry) {
    const Incident& incident = *entry.incident;
    const Explanation words = explain(*report_, incident);
    addTrail(nullptr, "Incident");
    addTitle(words.title, words.text);
    if (entry.lostKnown) {
        addFact("Cost", describeLoss(*report_, entry));
    }
    addFact("Made of", describeLostStates(entry));

    addFact("When", describeTime(*report_, incident));
    addFact("Where", describeCulprits(words));
    addFact("Category",
            std::string(titleOf(incident.category)) + (incident.planned ? ", planned" : ""));
    addFact("Confidence", incident.corrected() ? "" : std::string(nameOf(incident.confidence)));
    addFact("After a restart", incident.planned ? "" : std::string(titleOf(incident.lasts)));
    addFact("Recovery", describeRecovery(*report_, incident));
    addFact("Your note", incident.note);
    addAction(incident.note.empty() ? "Write a note or correct the cause…"
                                    : "Change the note or the cause…",
              {}, [session = session_] { emit session->noteWanted({}); });
    addCause(words);
}

void DetailPage::addTrail(const Loss* loss, const QString& last) {
    auto* trail = makeBox<QHBoxLayout>(nullptr, {}, 6);
    const auto addStep = [&](const QString& text, const Focus& target) {
        QPushButton* link =
            makeButton(text, "link", [session = session_, target] { session->setFocus(target); });
        link->setFont(uiFont(12));
        trail->addWidget(link);
        trail->addWidget(makeLabel("›", 12, "muted"));
    };
    addStep("Run", {});
    if (loss != nullptr) {
        addStep(qs(titleOf(*loss)), {loss->id});
    }
    auto* here = new ElidedLabel(12, "muted");
    here->setText(last);
    trail->addWidget(here, 1);
    column_->addLayout(trail);
}

void DetailPage::addTitle(const std::string& title, const std::string& explanation) {
    QLabel* label = makeParagraph(qs(title), 17, "", QFont::DemiBold);
    label->setObjectName("detailTitle");
    column_->addWidget(label);
    if (!explanation.empty()) {
        column_->addWidget(makeParagraph(prose(explanation)));
    }
}

void DetailPage::addHeading(const QString& text) {
    column_->addSpacing(5);
    column_->addWidget(makeHeading(text));
}

void DetailPage::addFact(const QString& name, const std::string& value) {
    if (value.empty()) {
        return;
    }
    if (facts_ == nullptr) {
        facts_ = new QGridLayout;
        facts_->setContentsMargins(0, 3, 0, 0);
        facts_->setHorizontalSpacing(14);
        facts_->setVerticalSpacing(4);
        facts_->setColumnStretch(1, 1);
        column_->addLayout(facts_);
    }
    const int row = facts_->count() / 2;
    facts_->addWidget(makeLabel(name, 12, "muted"), row, 0, Qt::AlignTop);
    facts_->addWidget(makeParagraph(prose(value), 12), row, 1);
}

void DetailPage::addCost(const Amount& amount) {
    addFact("Share",
            amount.weight > 0 ? formatPercent(report_->paid.shareOf(amount)) + " of capacity" : "");
    addFact("Cost", describeAmount(*report_, amount));
}

void DetailPage::addCause(const Explanation& cause) {
    if (!cause.advice.empty()) {
        addHeading("What to do");
        column_->addWidget(makeParagraph(prose(cause.advice)));
    }
    if (!cause.evidence.empty()) {
        addHeading("Evidence");
    }
    for (const PeerSeries& series : cause.series) {
        auto* chart = new PeerChart(series);
        chart->setAccessibleName(qs(describeSeries(series)));
        session_->offerExport(chart);
        column_->addWidget(chart);
    }
    for (const Evidence& evidence : cause.evidence) {
        column_->addWidget(new EvidenceCard(*session_, evidence));
    }
}

void DetailPage::addLink(const QString& text, const QString& aside, const Focus& target) {
    addAction(text, aside, [session = session_, target] { session->setFocus(target); });
}

void DetailPage::addLink(const QString& text, const SpanPlace& target) {
    addAction(text, qs(formatDuration(target.range.length())),
              [session = session_, target] { emit session->spanWanted(target); });
}

void DetailPage::addAction(const QString& text, const QString& aside,
                           std::function<void()> pressed) {
    QPushButton* link = makeButton({}, "link", std::move(pressed));
    link->setAccessibleName(text);
    // A title wraps, since it often ends in the answer. A kernel's name has nowhere to break.
    static const QRegularExpression unbreakable(R"(\S{30})");
    QLabel* label =
        text.contains(unbreakable) ? new ElidedLabel(12, "model") : makeLabel({}, 12, "model");
    label->setText(qs(shortened(text.toStdString(), 160)));
    label->setWordWrap(!text.contains(unbreakable));
    label->setMinimumWidth(1);
    link->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    auto* row = makeBox<QHBoxLayout>(link, {}, 8);
    row->addWidget(label, 1);
    row->addWidget(makeLabel(aside, 12, "muted"), 0, Qt::AlignTop);
    column_->addWidget(link);
}

} // namespace badput::ui
