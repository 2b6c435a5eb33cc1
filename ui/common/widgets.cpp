#include "ui/common/widgets.h"

#include "ui/common/theme.h"

#include <QPainter>

namespace badput::ui {
namespace {

void styleLabel(QLabel& label, int pixels, const char* tone, QFont::Weight weight) {
    label.setTextFormat(Qt::PlainText);
    label.setFont(uiFont(pixels, weight));
    label.setProperty("tone", tone);
}

} // namespace

QLabel* makeLabel(const QString& text, int pixels, const char* tone, QFont::Weight weight) {
    auto* label = new QLabel;
    styleLabel(*label, pixels, tone, weight);
    label->setText(text);
    return label;
}

QLabel* makeParagraph(const QString& text, int pixels, const char* tone, QFont::Weight weight) {
    QLabel* label = makeLabel(text, pixels, tone, weight);
    label->setWordWrap(true);
    label->setMinimumWidth(1);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setFocusPolicy(Qt::NoFocus);
    return label;
}

QLabel* makeHeading(const QString& text) {
    return makeLabel(text, 13, "", QFont::DemiBold);
}

QPushButton* makeButton(const QString& text, const char* tone, std::function<void()> pressed) {
    auto* button = new QPushButton(text);
    button->setProperty("tone", tone);
    button->setCursor(Qt::PointingHandCursor);
    button->setFocusPolicy(Qt::TabFocus);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, button, std::move(pressed));
    return button;
}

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

QTabBar* makeTabs(const QString& name) {
    auto* tabs = new QTabBar;
    tabs->setObjectName(name);
    tabs->setAccessibleName(name);
    tabs->setDrawBase(false);
    tabs->setExpanding(false);
    tabs->setUsesScrollButtons(false);
    return tabs;
}

ElidedLabel::ElidedLabel(int pixels, const char* tone, QFont::Weight weight) {
    styleLabel(*this, pixels, tone, weight);
}

QSize ElidedLabel::minimumSizeHint() const {
    return {1, QLabel::minimumSizeHint().height()};
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.drawText(contentsRect(), static_cast<int>(alignment()) | Qt::TextSingleLine,
                     fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1));
}

} // namespace badput::ui
