#include "ui/window/header.h"

#include "core/analysis/configuration/gpu_peaks.h"
#include "core/words/caveats.h"
#include "core/words/headline.h"
#include "core/words/phrases.h"
#include "ui/charts/drawing.h"
#include "ui/common/qt_text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QStyle>

namespace badput::ui {
namespace {

constexpr int titleSize = 18;

QComboBox* makeGpuChoice(Session& session) {
    QStringList names;
    for (const GpuPeaks& device : gpuPeakTable()) {
        names << qs(device.names.front());
    }
    QComboBox* choice = makeChoice("Choose the GPU", names);
    choice->setPlaceholderText("Choose GPU for MFU");
    choice->setCurrentIndex(-1);
    choice->setMaxVisibleItems(24);
    choice->setFocusPolicy(Qt::TabFocus);
    choice->setFont(uiFont(12));
    choice->setFixedWidth(158);
    choice->setToolTip(wrappedTip("MFU is measured against the GPU's peak speed. Your choice is "
                                  "remembered for other runs that do not name their GPU."));
    QObject::connect(choice, &QComboBox::textActivated, &session,
                     [&session, choice](const QString& name) {
                         session.chooseGpu(name.toStdString());
                         choice->setCurrentIndex(-1);
                     });
    return choice;
}

} // namespace

Header::Header(Session& session)
    : title_(new ElidedLabel(titleSize, "", QFont::DemiBold)),
      subtitle_(new ElidedLabel(12, "muted")), gpu_(makeGpuChoice(session)),
      mfuSettings_(makeButton("Add MFU…", "link", [this] { emit settingsWanted(); })) {
    setObjectName("header");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    auto* row = makeBox<QHBoxLayout>(this, {16, 5, 16, 4}, 0);
    auto* names = makeBox<QVBoxLayout>(nullptr, {0, 4, 0, 0}, 2);
    title_->setObjectName("title");
    title_->setMinimumWidth(120);
    names->addWidget(title_);
    names->addWidget(subtitle_);
    names->addStretch();
    row->addLayout(names, 1);
    for (Slot& slot : slots_) {
        slot = makeSlot();
        row->addWidget(slot.all);
    }
    row->addSpacing(18);
    row->addWidget(gpu_);
    row->addWidget(mfuSettings_);
    row->addSpacing(12);
    row->addWidget(makeButton("Settings…", "", [this] { emit settingsWanted(); }));
    row->addSpacing(8);
    QPushButton* exportButton = makeButton("Export…", "primary", [this] { emit exportWanted(); });
    exportButton->setObjectName("exportButton");
    row->addWidget(exportButton);
    connect(&session, &Session::reportChanged, this, [this, &session] { show(session.report()); });
}

Header::Slot Header::makeSlot() {
    const Slot slot{new QWidget, makeLabel({}, 16, "muted"), makeLabel({}, 20, "", QFont::DemiBold),
                    makeLabel({}, 12, "muted"), makeLabel({}, 10, "muted")};
    slot.sign->setFixedWidth(24);
    slot.sign->setAlignment(Qt::AlignCenter);
    auto* grid = new QGridLayout(slot.all);
    grid->setContentsMargins({});
    grid->setSpacing(0);
    grid->addWidget(slot.sign, 0, 0);
    for (int line = 0; QLabel * label : {slot.value, slot.name, slot.note}) {
        grid->addWidget(label, line++, 1);
    }
    slot.all->hide();
    return slot;
}

void Header::show(const Report& report) {
    title_->setText(qs(runTitle(report)));
    title_->setToolTip(plainTip(title_->text()));
    subtitle_->setText(qs(describeRun(report)));
    subtitle_->setToolTip(wrappedTip(describeRunAndWindow(report) +
                                     "\nTP, PP, DP, CP and EP are the degrees of tensor, pipeline, "
                                     "data, context and expert parallelism."));
    std::vector<HeadlineFigure> figures = headlineFigures(report);
    figures.resize(slots_.size());
    for (std::size_t i = 0; i < slots_.size(); ++i) {
        const Slot& slot = slots_.at(i);
        const HeadlineFigure& figure = figures[i];
        slot.all->setVisible(!figure.name.empty());
        slot.all->setToolTip(tipOfTerm(qs(figure.name)));
        slot.sign->setText(qs(figure.sign));
        slot.value->setText(qs(figure.value));
        slot.value->setObjectName(qs(figure.name));
        slot.name->setText(qs(figure.name));
        slot.note->setText(qs(figure.note));
        if (const QString tone = qs(nameOf(figure.layer)); slot.value->property("tone") != tone) {
            slot.value->setProperty("tone", tone);
            slot.value->style()->polish(slot.value);
        }
    }
    const std::vector<MfuInput>& missing = report.missingForMfu.inputs;
    const bool hasSteps = report.paid.goodput.time > 0.0;
    gpu_->setVisible(hasSteps && missing == std::vector{MfuInput::Peak});
    mfuSettings_->setVisible(hasSteps && !missing.empty() && !report.step.tracedMfu() &&
                             missing != std::vector{MfuInput::Peak});
    mfuSettings_->setToolTip(wrappedTip(withoutFlags(describeMfu(report))));
    makeRoomForTitle();
}

void Header::resizeEvent(QResizeEvent* event) {
    QFrame::resizeEvent(event);
    makeRoomForTitle();
}

/// The title first gets smaller. Then the last figures go, which the side panel shows too.
void Header::makeRoomForTitle() {
    constexpr std::size_t alwaysShown = 6;
    constexpr int smallSize = 14;
    const auto fits = [this](int size) {
        layout()->invalidate();
        const int others = layout()->sizeHint().width() - layout()->itemAt(0)->sizeHint().width();
        return textWidth(uiFont(size, QFont::DemiBold), title_->text()) < width() - others;
    };
    for (const Slot& slot : std::span(slots_).subspan(alwaysShown)) {
        slot.all->setVisible(!slot.name->text().isEmpty());
    }
    for (std::size_t shown = slots_.size(); shown > alwaysShown && !fits(smallSize); --shown) {
        slots_.at(shown - 1).all->hide();
    }
    title_->setFont(uiFont(fits(titleSize) ? titleSize : smallSize, QFont::DemiBold));
}

} // namespace badput::ui
