#include "ui/evidence/note_dialog.h"

#include "core/model/units.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace badput::ui {

QDialog* makeNoteDialog(Session& session, const Incident* incident, TimeRange range,
                        QWidget* parent) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Your note");
    dialog->resize(520, 260);
    range = incident != nullptr ? TimeRange{incident->anchor, incident->anchor} : range;
    auto* text = new QPlainTextEdit;
    text->setObjectName("noteText");
    text->setAccessibleName("Note");
    text->setTabChangesFocus(true);
    for (const Note& note : notesIn(session.run()->userSettings())) {
        text->setPlainText(note.range == range ? qs(note.text) : text->toPlainText());
    }
    auto* cause = new QComboBox(dialog);
    cause->setObjectName("noteCause");
    cause->setAccessibleName("Cause");
    cause->addItem("The cause as found");
    for (const Category category : allOf<Category>()) {
        cause->addItem(qs(titleOf(category)), qs(nameOf(category)));
    }
    auto* host = new QLineEdit(dialog);
    host->setAccessibleName("Host");
    host->setPlaceholderText("on this host, if any");
    if (incident != nullptr && incident->corrected) {
        cause->setCurrentIndex(static_cast<int>(incident->category) + 1);
        host->setText(qs(incident->host));
    }
    cause->setVisible(incident != nullptr);
    host->setVisible(incident != nullptr);
    QPushButton* save = makeButton("Save", "primary", [=, &session] {
        UserSettings settings = session.run()->userSettings();
        setNote(settings, {range, text->toPlainText().toStdString()});
        setCorrection(settings, {range.begin, cause->currentData().toString().toStdString(),
                                 host->text().trimmed().toStdString()});
        session.changeSettings(settings);
        dialog->accept();
    });
    save->setObjectName("saveNote");
    auto* row = makeBox<QHBoxLayout>(nullptr, {}, 8);
    row->addWidget(cause);
    row->addWidget(host);
    row->addStretch();
    row->addWidget(makeButton("Cancel", "", [dialog] { dialog->reject(); }));
    row->addWidget(save);
    auto* column = makeBox<QVBoxLayout>(dialog, {18, 14, 18, 14}, 10);
    column->addWidget(
        makeParagraph(qs(incident != nullptr ? incident->cause.title : formatRange(range)), 13, "",
                      QFont::DemiBold));
    column->addWidget(text, 1);
    column->addLayout(row);
    text->setFocus();
    return dialog;
}

} // namespace badput::ui
