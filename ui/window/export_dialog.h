#pragma once

#include "core/privacy/anonymiser.h"
#include "core/report/document.h"
#include "ui/charts/slide.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QStackedWidget;

namespace badput::ui {

class DocumentView;

/// Shows a chart, the numbers or the post-mortem as they will be exported, and saves or copies
/// them.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    /// `other`, a chart from elsewhere in the window, becomes the first choice.
    ExportDialog(Session& session, const HeatmapOptions& heatmap, std::optional<Slide> other,
                 QWidget* parent);

    void choosePostMortem();

    /// Whether the preview shows what is chosen.
    bool ready() const { return !job_.busy(); }

signals:
    void exported(const QString& message);

private:
    bool isChart() const;
    bool isPostMortem() const;
    const Theme& chosenTheme() const;
    QString extension() const;
    Document postMortem() const;
    std::unique_ptr<LabelRenaming> renaming() const;
    /// `file` is where it will be written, which chart files go beside.
    QByteArray content(const Path& file = {}) const;
    void showChoices();
    void prepare();
    void showPreview();
    void showDocument(Document document);
    void askWhereToSave();
    void saveTo(const QString& file);
    void copy();

    Session* session_;
    HeatmapOptions heatmap_;
    std::optional<Slide> other_;
    Slide slide_;
    std::vector<Slide> figures_; ///< Of the post-mortem.
    /// Only while names are to be replaced. Each use takes a copy, so that its aliases start anew.
    std::optional<Anonymiser> anonymiser_;
    QComboBox* what_;
    QComboBox* format_;
    QComboBox* theme_;
    QComboBox* size_;
    QComboBox* bars_;
    QComboBox* units_;
    QLineEdit* title_;
    QCheckBox* anonymous_;
    QLabel* picture_;
    QPlainTextEdit* text_;
    DocumentView* document_;
    QStackedWidget* previews_;
    QLabel* message_;
    QWidget* actions_;
    LatestJob job_;
};

} // namespace badput::ui
