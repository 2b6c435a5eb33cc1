#include "ui/overview/waterfall_view.h"

#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QMouseEvent>
#include <QToolTip>

namespace badput::ui {
namespace {

class WaterfallHeading : public QWidget {
public:
    WaterfallHeading(Session& session, const WaterfallView& view)
        : session_(&session), view_(&view) {
        setFixedHeight(30);
        connect(&view, &WaterfallView::barsChanged, this, qOverload<>(&QWidget::update));
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        if (!session_->isOpen()) {
            return;
        }
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        QRectF rest(16, 9, width() - 28, legendLineHeight);
        const auto write = [&](const QString& text, const QFont& font, const QColor& colour) {
            drawLabel(painter, rest, Qt::AlignLeft, text, font, colour);
            rest.setLeft(rest.left() + textWidth(font, text) + 20);
        };
        write("Where the capacity went", uiFont(13, QFont::DemiBold), theme().text);
        const std::vector<WaterfallBar>& bars = view_->chart().bars();
        // An empty chart that is shown says so itself.
        const QString whyEmpty =
            view_->isHidden() ? "The logs do not show how the time was spent." : "";
        write(bars.empty() ? whyEmpty : "In " + waterfallUnits(session_->report()), uiFont(11),
              theme().muted);
        const auto legend = waterfallLegend(bars, theme());
        if (legendHeight(legend, rest.width()) <= rest.height()) {
            drawLegend(painter, rest, legend, theme());
        }
    }

private:
    const Session* session_;
    const WaterfallView* view_;
};

} // namespace

WaterfallView::WaterfallView(Session& session) : session_(&session), chart_(new WaterfallChart) {
    setScene(new QGraphicsScene(this));
    scene()->addItem(chart_);
    setAccessibleName("Waterfall of losses");
    setFrameShape(QFrame::NoFrame);
    setAlignment(Qt::AlignLeft | Qt::AlignTop);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setRenderHint(QPainter::Antialiasing);
    setMouseTracking(true);
    setMinimumHeight(140);
    connect(&session, &Session::reportChanged, this, &WaterfallView::present);
    connect(&session, &Session::focusChanged, this, [this] { hover(nullptr); });
}

void WaterfallView::present() {
    if (!session_->isOpen()) {
        return;
    }
    std::vector<WaterfallBar> bars = waterfallBars(session_->report(), {grouping_});
    QSizeF size = viewport()->size();
    size.setHeight(std::max(size.height(), WaterfallLayout(bars, size).leastHeight));
    setSceneRect({QPointF(), size});
    setBackgroundBrush(theme().page);
    chart_->present(std::move(bars), size, theme());
    emit barsChanged();
}

void WaterfallView::setGrouping(BarGrouping grouping) {
    grouping_ = grouping;
    present();
}

void WaterfallView::hover(const WaterfallBar* bar) {
    chart_->setEmphasis(session_->focus(), bar);
    viewport()->setCursor(bar != nullptr ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void WaterfallView::resizeEvent(QResizeEvent* event) {
    QGraphicsView::resizeEvent(event);
    present();
}

void WaterfallView::changeEvent(QEvent* event) {
    QGraphicsView::changeEvent(event);
    if (event->type() == QEvent::StyleChange) {
        present();
    }
}

void WaterfallView::mouseMoveEvent(QMouseEvent* event) {
    const WaterfallBar* bar = chart_->barAt(mapToScene(event->pos()));
    hover(bar);
    QToolTip::showText(event->globalPosition().toPoint(), bar != nullptr ? bar->tip : QString(),
                       this);
}

void WaterfallView::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        const WaterfallBar* bar = chart_->barAt(mapToScene(event->pos()));
        session_->setFocus(bar != nullptr ? bar->focus() : Focus());
    }
}

void WaterfallView::keyPressEvent(QKeyEvent* event) {
    const std::vector<WaterfallBar>& bars = chart_->bars();
    const int direction = event->key() == Qt::Key_Right ? 1 : -1;
    if (bars.empty() || (event->key() != Qt::Key_Right && event->key() != Qt::Key_Left)) {
        event->ignore();
        return;
    }
    const auto current =
        std::ranges::find(bars, Focus{session_->focus().loss, {}, session_->focus().incident},
                          &WaterfallBar::focus) -
        bars.begin();
    const auto next = std::clamp<std::ptrdiff_t>(current + direction, 0, std::ssize(bars) - 1);
    session_->setFocus(bars[static_cast<std::size_t>(next)].focus());
}

void WaterfallView::leaveEvent(QEvent* /*event*/) {
    hover(nullptr);
}

QWidget* makeWaterfallPanel(Session& session) {
    auto* panel = new QWidget;
    auto* view = new WaterfallView(session);
    QComboBox* grouping = makeChoice("Bar grouping", {"By kind of loss", "By layer", "By cause"});
    grouping->setFont(uiFont(12));
    grouping->setFocusPolicy(Qt::TabFocus);
    QObject::connect(grouping, &QComboBox::currentIndexChanged, view,
                     [view](int index) { view->setGrouping(static_cast<BarGrouping>(index)); });
    QObject::connect(&session, &Session::runChanged, panel, [=, &session] {
        const bool empty = session.isOpen() && waterfallBars(*session.whole().report, {}).empty();
        view->setVisible(!empty);
        grouping->setVisible(!empty);
        setCollapsed(*panel, empty);
    });
    auto* top = makeBox<QHBoxLayout>(nullptr, {0, 2, 12, 0}, 0);
    top->addWidget(new WaterfallHeading(session, *view), 1);
    top->addWidget(grouping);
    auto* layout = makeBox<QVBoxLayout>(panel, {}, 0);
    layout->addLayout(top);
    layout->addWidget(view, 1);
    return panel;
}

} // namespace badput::ui
