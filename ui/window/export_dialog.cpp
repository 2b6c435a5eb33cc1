#include "ui/window/export_dialog.h"

#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"

#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QGuiApplication>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QStackedWidget>

namespace badput::ui {
namespace {

constexpr QSize previewSize(880, 495);

QComboBox* makeChoice(const QString& name, const QStringList& choices) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setAccessibleName(name);
    box->setMinimumWidth(120);
    box->addItems(choices);
    return box;
}

} // namespace

ExportDialog::ExportDialog(Session& session, const HeatmapOptions& heatmap, QWidget* parent)
    : QDialog(parent), session_(&session), heatmap_(heatmap),
      what_(makeChoice("What", {"Waterfall", "Timeline", "Heatmap", "Numbers"})),
      format_(makeChoice("Format", {})), theme_(makeChoice("Theme", {"Light", "Dark"})),
      picture_(new QLabel), text_(new QPlainTextEdit), previews_(new QStackedWidget),
      message_(makeParagraph({}, 12, "infra")), actions_(new QWidget) {
    setWindowTitle("Export");
    text_->setReadOnly(true);
    text_->setFont(codeFont(11));
    text_->setFrameShape(QFrame::NoFrame);
    text_->setLineWrapMode(QPlainTextEdit::NoWrap);
    previews_->setObjectName("preview");
    previews_->setFixedSize(previewSize + QSize(2, 2));
    previews_->addWidget(picture_);
    previews_->addWidget(text_);

    QPushButton* save = makeButton("Save…", "primary", [this] { askWhereToSave(); });
    save->setObjectName("save");
    save->setDefault(true);
    QPushButton* copyButton = makeButton("Copy", "", [this] { copy(); });
    copyButton->setObjectName("copy");
    auto* actions = makeBox<QHBoxLayout>(actions_, {}, 8);
    actions->addWidget(copyButton);
    actions->addWidget(save);

    auto* row = makeBox<QHBoxLayout>(nullptr, {}, 8);
    for (QComboBox* box : {what_, format_, theme_}) {
        row->addWidget(box);
    }
    row->addWidget(message_, 1);
    row->addWidget(makeButton("Close", "", [this] { reject(); }));
    row->addWidget(actions_);
    auto* column = makeBox<QVBoxLayout>(this, {16, 16, 16, 14}, 12);
    column->addWidget(previews_);
    column->addLayout(row);

    connect(what_, &QComboBox::currentIndexChanged, this, &ExportDialog::prepare);
    connect(format_, &QComboBox::currentIndexChanged, this, &ExportDialog::showPreview);
    connect(theme_, &QComboBox::currentIndexChanged, this, &ExportDialog::showPreview);
    connect(&job_, &LatestJob::failed, message_, &QLabel::setText);
    prepare();
}

std::optional<ChartKind> ExportDialog::chosenChart() const {
    return fromName<ChartKind>(what_->currentText().toLower().toStdString());
}

const Theme& ExportDialog::chosenTheme() const {
    return theme_->currentIndex() == 0 ? Theme::light() : Theme::dark();
}

QString ExportDialog::extension() const {
    static constexpr std::array ofReports{"txt", "json", "md", "csv"};
    const auto index = static_cast<std::size_t>(format_->currentIndex());
    return chosenChart() ? Names<PictureFormat>::values.at(index) : ofReports.at(index);
}

QByteArray ExportDialog::content() const {
    if (chosenChart()) {
        return renderPicture(slide_, static_cast<PictureFormat>(format_->currentIndex()),
                             chosenTheme());
    }
    return QByteArray::fromStdString(
        writeReport(*slide_.results.report, static_cast<ReportFormat>(format_->currentIndex())));
}

void ExportDialog::listFormats() {
    const QStringList formats = chosenChart() ? QStringList{"PNG", "SVG", "PDF"}
                                              : QStringList{"Text", "JSON", "Markdown", "CSV"};
    if (format_->itemText(0) != formats.front()) {
        const QSignalBlocker quiet(format_);
        format_->clear();
        format_->addItems(formats);
    }
    theme_->setVisible(chosenChart().has_value());
}

void ExportDialog::prepare() {
    listFormats();
    actions_->setEnabled(false);
    const ChartKind kind = chosenChart().value_or(ChartKind::Waterfall);
    // What is exported is what the window shows: the selection, or else a time chart's zoom.
    const TimeRange range = session_->selection().value_or(
        kind == ChartKind::Waterfall ? session_->window() : session_->zoom());
    job_.request(
        [run = session_->run(), kind, range, options = heatmap_](Progress& progress) {
            Slide slide{.kind = kind, .results = Results::of(run, range)};
            slide.prepare(options, progress);
            return slide;
        },
        [this](Slide slide) {
            slide_ = std::move(slide);
            showPreview();
        });
}

void ExportDialog::showPreview() {
    if (!ready() || !slide_.results.report) {
        return;
    }
    if (chosenChart()) {
        QPixmap preview =
            QPixmap::fromImage(renderImage(slide_, chosenTheme())
                                   .scaled(previewSize * devicePixelRatio(), Qt::KeepAspectRatio,
                                           Qt::SmoothTransformation));
        preview.setDevicePixelRatio(devicePixelRatio());
        picture_->setPixmap(preview);
    } else {
        constexpr qsizetype mostPreviewed = 100'000;
        text_->setPlainText(QString::fromUtf8(content().left(mostPreviewed)));
    }
    previews_->setCurrentIndex(chosenChart() ? 0 : 1);
    actions_->setEnabled(true);
}

void ExportDialog::askWhereToSave() {
    auto* dialog =
        new QFileDialog(this, "Save as", {}, format_->currentText() + " (*." + extension() + ")");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(extension());
    dialog->selectFile(what_->currentText().toLower() + '.' + extension());
    connect(dialog, &QFileDialog::fileSelected, this, &ExportDialog::saveTo);
    dialog->open();
}

void ExportDialog::saveTo(const QString& file) {
    // A name typed with another format's extension asks for that format.
    const int typed = format_->findText(QFileInfo(file).suffix(), Qt::MatchFixedString);
    format_->setCurrentIndex(typed >= 0 ? typed : format_->currentIndex());
    try {
        slide_.results.run->writeOutput(toPath(file), content().toStdString());
        emit exported("Saved " + file);
        accept();
    } catch (const Error& error) {
        message_->setText(error.what());
    }
}

void ExportDialog::copy() {
    auto* clip = new QMimeData;
    if (!chosenChart()) {
        clip->setText(QString::fromUtf8(content()));
    } else {
        // Whatever cannot paste vectors takes the image.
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
