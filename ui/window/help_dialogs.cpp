#include "ui/window/help_dialogs.h"

#include "ui/common/widgets.h"

#include <QMenu>
#include <QMessageBox>

namespace badput::ui {

QDialog* makeKeysDialog(QWidget* window) {
    std::vector<std::pair<QString, QString>> rows{{"Drag", "Select a range"},
                                                  {"Shift+drag", "Pan"},
                                                  {"Ctrl+wheel", "Zoom at the pointer"},
                                                  {"Wheel, Up, Down", "Scroll the rows of a chart"},
                                                  {"Ctrl+1 to 8", "Go to a page"},
                                                  {"Left, Right", "Step through the waterfall"}};
    for (const QMenu* menu : window->findChildren<QMenu*>()) {
        for (const QAction* action : menu->actions()) {
            QStringList keys;
            for (const QKeySequence& key : action->shortcuts()) {
                keys << key.toString(QKeySequence::NativeText);
            }
            if (!keys.isEmpty()) {
                rows.emplace_back(keys.join(" or "), action->text().remove('&').remove("…"));
            }
        }
    }
    auto* dialog = new QDialog(window);
    dialog->setWindowTitle("Keys");
    auto* grid = new QGridLayout(dialog);
    grid->setContentsMargins(24, 20, 24, 20);
    grid->setHorizontalSpacing(18);
    grid->setVerticalSpacing(8);
    grid->setColumnMinimumWidth(2, 14);
    const int perColumn = static_cast<int>(rows.size() + 1) / 2;
    for (int index = 0; const auto& [keys, meaning] : rows) {
        grid->addWidget(makeHeading(keys), index % perColumn, index / perColumn * 3);
        grid->addWidget(makeLabel(meaning), index % perColumn, index / perColumn * 3 + 1);
        ++index;
    }
    return dialog;
}

QDialog* makeMessageDialog(const QString& title, const QString& text, QWidget* window) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Ok, window);
    box->setTextFormat(Qt::PlainText);
    return box;
}

} // namespace badput::ui
