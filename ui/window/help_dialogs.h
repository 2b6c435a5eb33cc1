#pragma once

#include <QDialog>

namespace badput::ui {

/// Lists the mouse gestures, and the keys of every action in `window`'s menus.
QDialog* makeKeysDialog(QWidget* window);
QDialog* makeMessageDialog(const QString& title, const QString& text, QWidget* window);

} // namespace badput::ui
