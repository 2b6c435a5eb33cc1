#pragma once

#include "ui/charts/slide.h"
#include "ui/common/session.h"
#include "ui/window/opening.h"

#include <QFileDialog>
#include <QMainWindow>
#include <QTimer>

class QStackedWidget;

namespace badput::ui {

class ExportDialog;
class Follower;
class RunPage;
class RunsPage;
class StartPage;

/// In `QSettings`.
constexpr const char* darkKey = "darkTheme";

/// Sets the names, font, icon and theme that the window needs. Call once, before making one.
void prepareApplication();

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// `first` is opened in the background while the pages are built.
    explicit MainWindow(const std::optional<OpenRequest>& first = {});
    ~MainWindow() override;

    void open(const OpenRequest& request);
    Session& session() { return session_; }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void addFileMenu();
    void addViewMenu();
    void addAnalyseMenu();
    void addHelpMenu();
    void addStatusBar();
    /// An action that is enabled only while a run shows.
    QAction* addRunAction(QMenu& menu, const QString& text, const QList<QKeySequence>& keys,
                          std::function<void()> act);

    /// It touches no widget until the event loop delivers the result.
    void startOpening(const OpenRequest& request);
    void showOpening();
    void connectRunsPage();
    void openPaths(const QStringList& paths);
    void follow(bool on);
    void askForInput(QFileDialog::FileMode mode);
    using Save = std::function<void(const Run&, const Path&, Progress&)>;
    void askWhereToSave(const QString& title, const QString& name, const Save& save);
    void askWhereToSaveCase();
    void askWhereToSaveAnonymousCase();
    void askWhereToSaveTrace();
    ExportDialog* showExport(std::optional<Slide> other = {});
    void exportWidget(QWidget* chart);
    /// With no range, on the incident in focus, else the selection, else what is in view.
    void writeNote(TimeRange range);
    void askWhichLogToDescribe();
    void describeLog(const QString& file);
    void showStart(const QString& failure);
    void showPage(QWidget* page);

    Session session_;
    QStackedWidget* pages_ = nullptr;
    StartPage* start_ = nullptr;
    RunPage* runPage_ = nullptr;
    RunsPage* runsPage_ = nullptr;
    QWidget* backToRuns_ = nullptr;
    Follower* follower_ = nullptr;
    QList<QAction*> runActions_;
    QAction* followAction_ = nullptr;
    QString opening_;
    OpenRequest request_; ///< The latest.
    OpenRequest ofRuns_;  ///< The one that the page of runs shows.
    QTimer progressTimer_;
    LatestJob openJob_;
    LatestJob saveJob_;
};

} // namespace badput::ui
