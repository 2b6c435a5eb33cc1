#include "ui/evidence/verdict_card.h"

#include "core/report/verdict.h"
#include "ui/common/prose.h"
#include "ui/common/qt_text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QRegularExpression>

namespace badput::ui {
namespace {

/// Whether it has a word, such as the name of a variable, that would be cut off beside its name.
bool needsWholeWidth(const QString& text) {
    constexpr int narrowestColumn = 180;
    static const QRegularExpression breaks("[ /-]");
    const QFontMetrics metrics(uiFont(12));
    return std::ranges::any_of(text.split(breaks), [&](const QString& word) {
        return metrics.horizontalAdvance(word) > narrowestColumn;
    });
}

} // namespace

QWidget* makeVerdictCard(Session& session) {
    const Verdict verdict = verdictOf(session.report());
    auto* card = new QFrame;
    card->setObjectName("card");
    QPushButton* copy = makeButton("Copy", "link", [text = qs(verdict.text())] {
        QGuiApplication::clipboard()->setText(text);
    });
    copy->setObjectName("copyVerdict");
    copy->setFont(uiFont(11));
    auto* top = makeBox<QHBoxLayout>(nullptr, {}, 10);
    top->addWidget(makeHeading("Verdict"), 1);
    QPushButton* write = makeButton("Write the post-mortem…", "link",
                                    [&session] { emit session.postMortemWanted(); });
    write->setFont(uiFont(11));
    top->addWidget(write);
    top->addWidget(copy);

    auto* facts = new QGridLayout;
    facts->setHorizontalSpacing(10);
    facts->setVerticalSpacing(3);
    facts->setColumnStretch(1, 1);
    for (int row = 0; const auto& [name, value] : verdict.facts) {
        QLabel* label = makeLabel(qs(name), 12, "muted");
        label->setWordWrap(true);
        label->setFixedWidth(68);
        facts->addWidget(label, row, 0, Qt::AlignTop);
        QLabel* text = makeParagraph(prose(value), 12);
        if (needsWholeWidth(text->text())) {
            facts->addWidget(text, ++row, 0, 1, 2, Qt::AlignTop);
        } else {
            facts->addWidget(text, row, 1, Qt::AlignTop);
        }
        ++row;
    }
    auto* column = makeBox<QVBoxLayout>(card, {10, 7, 9, 8}, 5);
    column->addLayout(top);
    column->addWidget(makeParagraph(prose(verdict.headline), 13, "", QFont::Medium));
    column->addLayout(facts);
    return card;
}

} // namespace badput::ui
