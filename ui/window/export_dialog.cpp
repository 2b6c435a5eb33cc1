#include "ui/window/export_dialog.h"

#include "core/privacy/run_names.h"
#include "core/report/post_mortem_document.h"
#include "core/report/report_writer.h"
#include "ui/charts/picture.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/documents/document_file.h"
#include "ui/documents/document_view.h"

#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QGuiApplication>
#include <QLineEdit>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QStackedWidget>

namespace badput::ui {
namespace {

constexpr QSize previewSize(880, 495);

const QString withChartFiles = "Markdown and chart files";

} // namespace

ExportDialog::ExportDialog(Session& session, const HeatmapOptions& heatmap,
                           std::optional<Slide> other, QWidget* parent)
    : QDialog(parent), session_(&session), heatmap_(heatmap), other_(std::move(other)),
      what_(makeChoice("What", {"Waterfall", "Timeline", "Heatmap", "Numbers", "Post-mortem"})),
      format_(makeChoice("Format", {})), theme_(makeChoice("Theme", {"Light", "Dark"})),
      size_(makeChoice("Size", {"For a slide", "For a page"})),
      bars_(makeChoice("Bars", {"By kind of loss", "By layer", "By cause"})),
      units_(makeChoice("Units", {"Percent", "Hours", "GPU-hours", "Money"})),
      title_(new QLineEdit), anonymous_(new QCheckBox("Replace names")), picture_(new QLabel),
      text_(new QPlainTextEdit), document_(new DocumentView(session)),
      previews_(new QStackedWidget), message_(makeParagraph({}, 12, "infra")),
      actions_(new QWidget) {
    setWindowTitle("Export");
    if (other_) {
        what_->insertItem(0, "This chart");
        what_->setCurrentIndex(0);
    }
    title_->setObjectName("Title");
    title_->setAccessibleName("Title");
    title_->setPlaceholderText("Your own title");
    anonymous_->setObjectName("anonymous");
    anonymous_->setToolTip("Of hosts and users, for sharing outside");
    picture_->setAlignment(Qt::AlignCenter);
    text_->setReadOnly(true);
    text_->setFont(codeFont(11));
    text_->setFrameShape(QFrame::NoFrame);
    text_->setLineWrapMode(QPlainTextEdit::NoWrap);
    previews_->setObjectName("preview");
    previews_->setFixedSize(previewSize + QSize(2, 2));
    previews_->addWidget(picture_);
    previews_->addWidget(text_);

    previews_->addWidget(document_);

    QPushButton* save = makeButton("Save…", "primary", [this] { askWhereToSave(); });
    save->setObjectName("save");
    save->setDefault(true);
    QPushButton* copyButton = makeButton("Copy", "", [this] { copy(); });
    copyButton->setObjectName("copy");
    auto* actions = makeBox<QHBoxLayout>(actions_, {}, 8);
    actions->addWidget(copyButton);
    actions->addWidget(save);

    auto* row = makeBox<QHBoxLayout>(nullptr, {}, 8);
    row->addWidget(title_, 1);
    row->addWidget(anonymous_);
    auto* looks = makeBox<QHBoxLayout>(nullptr, {}, 8);
    for (QComboBox* box : {what_, format_, size_, theme_, bars_, units_}) {
        box->setMinimumWidth(box == format_ ? 190 : 110);
        looks->addWidget(box);
    }
    looks->addStretch();
    row->addWidget(message_, 1);
    row->addWidget(makeButton("Close", "", [this] { reject(); }));
    row->addWidget(actions_);
    auto* column = makeBox<QVBoxLayout>(this, {16, 16, 16, 14}, 12);
    column->addWidget(previews_);
    column->addLayout(looks);
    column->addLayout(row);

    for (QComboBox* box : {what_, size_}) {
        connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::prepare);
    }
    for (QComboBox* box : {format_, theme_, bars_, units_}) {
        connect(box, &QComboBox::currentIndexChanged, this, &ExportDialog::showPreview);
    }
    connect(title_, &QLineEdit::textChanged, this, &ExportDialog::showPreview);
    connect(anonymous_, &QCheckBox::toggled, this, &ExportDialog::prepare);
    connect(&job_, &LatestJob::failed, message_, &QLabel::setText);
    // Edits that were saved a moment ago arrive with the next run.
    connect(&session, &Session::runChanged, this, [this] {
        if (session_->isOpen() && !session_->advancing()) {
            prepare();
        }
    });
    prepare();
}

void ExportDialog::choosePostMortem() {
    what_->setCurrentText("Post-mortem");
}

bool ExportDialog::isPostMortem() const {
    return what_->currentText() == "Post-mortem";
}

bool ExportDialog::isChart() const {
    return !isPostMortem() && what_->currentText() != "Numbers";
}

const Theme& ExportDialog::chosenTheme() const {
    if (slide_.custom) {
        return theme(); // A widget draws itself.
    }
    return theme_->currentIndex() == 0 ? Theme::light() : Theme::dark();
}

QString ExportDialog::extension() const {
    const QString name = format_->currentText().toLower().section(' ', 0, 0);
    return QMap<QString, QString>{{"text", "txt"}, {"markdown", "md"}}.value(name, name);
}

Document ExportDialog::postMortem() const {
    return writePostMortem(*slide_.results.report, slide_.ownTitle);
}

std::unique_ptr<LabelRenaming> ExportDialog::renaming() const {
    return anonymiser_ ? std::make_unique<LabelRenaming>(*anonymiser_) : nullptr;
}

QByteArray ExportDialog::content(const Path& file) const {
    const int format = format_->currentIndex();
    if (isChart()) {
        const auto renamed = renaming();
        return renderPicture(slide_, static_cast<PictureFormat>(format), chosenTheme());
    }
    return QByteArray::fromStdString(
        isPostMortem() ? renderDocument(postMortem(),
                                        documentFormatOf("document." + extension().toStdString()),
                                        figures_, *slide_.results.report, anonymous_->isChecked(),
                                        format_->currentText() == withChartFiles
                                            ? chartFilesBeside(file, slide_.results.run)
                                            : SaveChart())
                       : writeReport(*slide_.results.report, static_cast<ReportFormat>(format)));
}

void ExportDialog::showChoices() {
    const QStringList ofText = isPostMortem()
                                   ? QStringList{"HTML", "PDF", "Markdown", withChartFiles}
                                   : QStringList{"Text", "JSON", "Markdown", "CSV"};
    const QStringList formats = isChart() ? QStringList{"PNG", "SVG", "PDF"} : ofText;
    if (format_->itemText(0) != formats.front()) {
        const QSignalBlocker quiet(format_);
        format_->clear();
        format_->addItems(formats);
    }
    const bool widget = what_->currentText() == "This chart" && other_->custom;
    size_->setEnabled(isChart());
    theme_->setEnabled(isChart() && !widget);
    bars_->setEnabled(what_->currentText() == "Waterfall");
    units_->setEnabled(bars_->isEnabled());
    title_->setEnabled(isChart() || isPostMortem());
    anonymous_->setEnabled(title_->isEnabled() && !widget);
    const QSignalBlocker quiet(anonymous_);
    anonymous_->setChecked(anonymous_->isChecked() && anonymous_->isEnabled());
}

void ExportDialog::prepare() {
    showChoices();
    actions_->setEnabled(false);
    const RunChart kind = fromName<RunChart>(what_->currentText().toLower().toStdString())
                              .value_or(RunChart::Waterfall);
    Slide wanted = what_->currentText() == "This chart"
                       ? *other_
                       : Slide{.figure = {{}, {}, {}, kind}, .results = {}};
    wanted.foldsIdle = !session_->canFold() || !session_->folds().empty();
    wanted.size = size_->currentIndex() == 0 ? slideSize : pageSize;
    // What is exported is what the window shows: the selection, or else a time chart's zoom.
    const TimeRange range = session_->selection().value_or(
        kind == RunChart::Waterfall ? session_->window() : session_->zoom());
    job_.request(
        [run = session_->run(), wanted, range, options = heatmap_, document = isPostMortem(),
         anonymous = anonymous_->isChecked()](Progress& progress) {
            Slide slide = wanted;
            slide.results = Results::of(run, range);
            slide.prepare(options, progress);
            return std::tuple(
                slide,
                prepareFigures(document ? writePostMortem(*slide.results.report, {}) : Document(),
                               slide.results, progress),
                anonymous ? std::optional(anonymiserOf(*slide.results.report)) : std::nullopt);
        },
        [this](auto prepared) {
            std::tie(slide_, figures_, anonymiser_) = std::move(prepared);
            showPreview();
        });
}

void ExportDialog::showPreview() {
    if (!ready() || !slide_.results.report) {
        return;
    }
    const auto units = static_cast<Units>(units_->isEnabled() ? units_->currentIndex() : 0);
    message_->setText(whatUnitsNeed(*slide_.results.report, units));
    slide_.style = {static_cast<BarGrouping>(bars_->currentIndex()),
                    message_->text().isEmpty() ? units : Units::Percent};
    slide_.ownTitle = title_->text().trimmed().toStdString();
    if (isChart()) {
        const auto renamed = renaming();
        QPixmap preview =
            QPixmap::fromImage(renderImage(slide_, chosenTheme())
                                   .scaled(previewSize * devicePixelRatio(), Qt::KeepAspectRatio,
                                           Qt::SmoothTransformation));
        preview.setDevicePixelRatio(devicePixelRatio());
        picture_->setPixmap(preview);
    } else if (isPostMortem()) {
        Document document = postMortem();
        if (auto anonymiser = anonymiser_) {
            anonymise(document, *anonymiser);
        }
        text_->setPlainText(qs(toText(document)));
        showDocument(std::move(document));
    } else {
        constexpr qsizetype mostPreviewed = 100'000;
        text_->setPlainText(QString::fromUtf8(content().left(mostPreviewed)));
    }
    previews_->setCurrentIndex(isChart() ? 0 : 1);
    if (isPostMortem()) {
        previews_->setCurrentWidget(document_);
    }
    actions_->setEnabled(true);
}

void ExportDialog::showDocument(Document document) {
    // On screen a chart would keep its real names, which the saved file will not have.
    for (auto& item : document) {
        if (std::holds_alternative<Figure>(item) && anonymous_->isChecked()) {
            item = Paragraph{"(A chart goes here, with its names replaced.)"};
        }
    }
    document_->present(std::move(document), slide_.results, figures_);
}

void ExportDialog::askWhereToSave() {
    auto* dialog =
        new QFileDialog(this, "Save as", {}, format_->currentText() + " (*." + extension() + ")");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(extension());
    dialog->selectFile(what_->currentText().toLower().section(' ', -1) + '.' + extension());
    connect(dialog, &QFileDialog::fileSelected, this, &ExportDialog::saveTo);
    dialog->open();
}

void ExportDialog::saveTo(const QString& file) {
    // A name typed with another format's extension asks for that format.
    const int typed = format_->findText(QFileInfo(file).suffix(), Qt::MatchFixedString);
    format_->setCurrentIndex(typed >= 0 ? typed : format_->currentIndex());
    try {
        slide_.results.run->writeOutput(toPath(file), content(toPath(file)).toStdString());
        emit exported("Saved " + file);
        accept();
    } catch (const Error& error) {
        message_->setText(error.what());
    }
}

void ExportDialog::copy() {
    auto* clip = new QMimeData;
    if (!isChart()) {
        clip->setText(isPostMortem() ? text_->toPlainText() : QString::fromUtf8(content()));
    } else {
        // Whatever cannot paste vectors takes the image.
        const auto renamed = renaming();
        clip->setImageData(renderImage(slide_, chosenTheme()));
        if (extension() != "png") {
            clip->setData(extension() == "svg" ? "image/svg+xml" : "application/pdf", content());
        }
    }
    QGuiApplication::clipboard()->setMimeData(clip);
    emit exported("Copied to the clipboard");
    accept();
}

} // namespace badput::ui
