#include "ui/window/mapping_dialog.h"

#include "core/model/text.h"
#include "core/model/units.h"
#include "ui/common/qt_text.h"
#include "ui/common/table.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QLineEdit>

namespace badput::ui {
namespace {

DataTable trialTable(const MappingTrial& trial) {
    return tableOf({"Line", "Step", "Rank", "Length", "Data wait", "Loss", "Start"}, trial.steps,
                   [](const StepRecord& step) {
                       const auto known = [](const auto& maybe) {
                           return maybe ? std::optional(*maybe) : std::nullopt;
                       };
                       const auto loss = [](std::int64_t value) {
                           return value == lossNotFinite
                                      ? "not finite"
                                      : formatAmount(static_cast<double>(value) / lossScale);
                       };
                       return std::array{
                           DataCell{std::to_string(step.line), step.line},
                           DataCell{formatCount(step.step), step.step},
                           cellOf(known(step.rank), [](Rank rank) { return std::to_string(rank); }),
                           cellOf(std::optional(step.duration), formatDuration),
                           cellOf(known(step.data), formatDuration),
                           cellOf(known(step.loss), loss),
                           DataCell{formatTime(step.start, 3)}};
                   });
}

} // namespace

MappingDialog::MappingDialog(Path file, QWidget* parent)
    : QDialog(parent), file_(std::move(file)), sample_(makeParagraph({}, 11, "muted")),
      name_(new QLineEdit), kind_(new QComboBox), unit_(new QComboBox), pattern_(new QLineEdit),
      patternRow_(new QWidget), keyRows_(new QWidget), steps_(new Table("Steps read")),
      outcome_(makeParagraph({}, 12)),
      save_(makeButton("Save and open", "primary", [this] { save(); })) {
    setWindowTitle("Map a log");
    resize(820, 620);
    sample_->setFont(codeFont(11));
    kind_->addItems({"JSON lines", "CSV", "Text"});
    unit_->addItems({"seconds", "milliseconds", "microseconds", "nanoseconds"});
    pattern_->setObjectName("pattern");
    pattern_->setFont(codeFont(12));
    outcome_->setObjectName("outcome");
    save_->setObjectName("saveMapping");

    auto* general = makeBox<QHBoxLayout>(nullptr, {}, 8);
    for (const auto& [label, field] : std::initializer_list<std::pair<const char*, QWidget*>>{
             {"Name", name_}, {"Format", kind_}, {"Lengths are in", unit_}}) {
        field->setAccessibleName(label);
        general->addWidget(makeLabel(label));
        general->addWidget(field);
    }
    auto* patternLines = makeBox<QVBoxLayout>(patternRow_, {}, 4);
    patternLines->addWidget(pattern_);
    patternLines->addWidget(makeParagraph(
        "A regular expression with a group (?P<step>…), and any of time, start, elapsed, duration, "
        "loss, rank, "
        "compute, data, comm and tokens. Launchers' prefixes and a leading date are read for you.",
        12, "muted"));
    auto* grid = new QGridLayout(keyRows_);
    grid->setContentsMargins({});
    static constexpr std::array labels{"Step",      "End time", "Start time", "Elapsed",
                                       "Length",    "Loss",     "Rank",       "Compute",
                                       "Data wait", "Comm",     "Tokens"};
    for (int index = 0; const char* label : labels) {
        QComboBox* key = keys_[static_cast<StepField>(index)] = new QComboBox;
        key->setAccessibleName(label);
        key->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        grid->addWidget(makeLabel(label), index / 3, index % 3 * 2);
        grid->addWidget(key, index / 3, index % 3 * 2 + 1);
        grid->setColumnStretch(index++ % 3 * 2 + 1, 1);
    }
    auto* buttons = makeBox<QHBoxLayout>(nullptr, {}, 8);
    buttons->addWidget(outcome_, 1);
    buttons->addWidget(makeButton("Cancel", "", [this] { reject(); }), 0, Qt::AlignBottom);
    buttons->addWidget(save_, 0, Qt::AlignBottom);
    auto* column = makeBox<QVBoxLayout>(this, {20, 16, 20, 16}, 10);
    column->addWidget(makeHeading(qs(file_.filename().string())));
    column->addWidget(sample_);
    column->addLayout(general);
    column->addWidget(patternRow_);
    column->addWidget(keyRows_);
    column->addWidget(steps_, 1);
    column->addLayout(buttons);

    for (QComboBox* box : findChildren<QComboBox*>()) {
        connect(box, &QComboBox::activated, this, &MappingDialog::preview);
    }
    connect(pattern_, &QLineEdit::textEdited, this, &MappingDialog::preview);
    connect(&job_, &LatestJob::failed, outcome_, &QLabel::setText);
    save_->setEnabled(false);
    job_.request([path = file_](Progress& progress) { return proposeMapping(path, progress); },
                 [this](const MappingProposal& proposal) { showProposal(proposal); });
}

void MappingDialog::showProposal(const MappingProposal& proposal) {
    const Mapping& mapping = proposal.mapping;
    QStringList lines;
    for (const std::string& line : proposal.lines) {
        lines << qs(printable(shortened(line, 220)));
    }
    sample_->setText(lines.join('\n'));
    name_->setText(qs(mapping.name));
    kind_->setCurrentIndex(static_cast<int>(mapping.kind));
    unit_->setCurrentIndex(static_cast<int>(mapping.unit));
    pattern_->setText(qs(mapping.pattern));
    pattern_->setCursorPosition(0);
    for (const auto& [field, box] : keys_) {
        box->addItem(qs(noValue));
        for (const std::string& key : proposal.keys) {
            box->addItem(qs(key));
        }
        box->setCurrentText(mapping.keys[field].empty() ? qs(noValue)
                                                        : qs(mapping.keys[field].front()));
    }
    preview();
}

Mapping MappingDialog::typed() const {
    Mapping mapping;
    mapping.name = name_->text().trimmed().toStdString();
    mapping.kind = static_cast<MappingKind>(kind_->currentIndex());
    mapping.unit = static_cast<TimeUnit>(unit_->currentIndex());
    mapping.pattern = mapping.kind == MappingKind::Text ? pattern_->text().toStdString() : "";
    for (const auto& [field, box] : keys_) {
        if (box->currentIndex() > 0) {
            mapping.keys[field] = {box->currentText().toStdString()};
        }
    }
    return mapping;
}

void MappingDialog::preview() {
    const Mapping mapping = typed();
    patternRow_->setVisible(mapping.kind == MappingKind::Text);
    keyRows_->setVisible(mapping.kind != MappingKind::Text);
    job_.request(
        [path = file_, mapping](Progress& progress) { return tryMapping(path, mapping, progress); },
        [this](MappingTrial trial) {
            steps_->setTable({});
            trial_ = std::move(trial);
            steps_->setTable(trialTable(trial_));
            save_->setEnabled(!trial_.steps.empty());
            const char* fine = trial_.estimated
                                   ? "These steps have no clock, so their times count from 0."
                                   : "The mapping will apply to every log that it fits.";
            outcome_->setText(trial_.problem.empty() ? fine : qs(trial_.problem));
        });
}

void MappingDialog::save() {
    try {
        saveMapping(typed());
        accept();
    } catch (const std::runtime_error& error) {
        outcome_->setText(error.what());
    }
}

} // namespace badput::ui
