#pragma once

#include "core/report/report_writer.h"
#include "ui/charts/picture.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QStackedWidget;

namespace badput::ui {

/// Shows a chart or the numbers as they will be exported, and saves or copies them.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    ExportDialog(Session& session, const HeatmapOptions& heatmap, QWidget* parent);

    /// Whether the preview shows what is chosen.
    bool ready() const { return !job_.busy(); }

signals:
    void exported(const QString& message);

private:
    std::optional<ChartKind> chosenChart() const;
    const Theme& chosenTheme() const;
    QString extension() const;
    QByteArray content() const;
    void listFormats();
    void prepare();
    void showPreview();
    void askWhereToSave();
    void saveTo(const QString& file);
    void copy();

    Session* session_;
    HeatmapOptions heatmap_;
    Slide slide_;
    QComboBox* what_;
    QComboBox* format_;
    QComboBox* theme_;
    QLabel* picture_;
    QPlainTextEdit* text_;
    QStackedWidget* previews_;
    QLabel* message_;
    QWidget* actions_;
    LatestJob job_;
};

} // namespace badput::ui
