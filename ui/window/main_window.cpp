#include "ui/window/main_window.h"

#include "core/privacy/anonymous_case.h"
#include "core/report/trace_export.h"
#include "core/run/window_bounds.h"
#include "core/simulate/simulator.h"
#include "core/words/phrases.h"
#include "ui/common/prose.h"
#include "ui/common/qt_text.h"
#include "ui/common/widgets.h"
#include "ui/common/window_style.h"
#include "ui/evidence/note_dialog.h"
#include "ui/runs/runs_page.h"
#include "ui/window/dialect_dialog.h"
#include "ui/window/export_dialog.h"
#include "ui/window/follower.h"
#include "ui/window/help_dialogs.h"
#include "ui/window/opening.h"
#include "ui/window/post_mortem_dialog.h"
#include "ui/window/run_page.h"
#include "ui/window/settings_dialog.h"
#include "ui/window/start_page.h"

#include <QApplication>
#include <QCloseEvent>
#include <QDragEnterEvent>
#include <QMimeData>
#include <QPointer>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>

namespace badput::ui {
namespace {

constexpr const char* geometryKey = "geometry";
constexpr int messageMilliseconds = 6000;

QStringList localFilesIn(const QMimeData& dropped) {
    QStringList files;
    for (const QUrl& url : dropped.urls()) {
        if (url.isLocalFile()) {
            files << url.toLocalFile();
        }
    }
    return files;
}

} // namespace

void prepareApplication() {
    QApplication::setOrganizationName("badput");
    QApplication::setApplicationName("Badput");
    QApplication::setDesktopFileName("badput");
    QApplication::setStyle(new WindowStyle);
    QApplication::setFont(uiFont(13));
    QApplication::setWindowIcon(QIcon(":/icon.svg"));
    const bool desktopIsDark = QApplication::palette().window().color().lightness() < 128;
    applyTheme(QSettings().value(darkKey, desktopIsDark).toBool() ? Theme::dark() : Theme::light());
}

MainWindow::MainWindow(const std::optional<OpenRequest>& first) {
    if (first) {
        startOpening(*first);
    }
    pages_ = new QStackedWidget;
    start_ = new StartPage;
    runPage_ = new RunPage(session_);
    runsPage_ = new RunsPage(session_);
    backToRuns_ = makeButton("‹ Back to all runs", "link", [this] { open(OpenRequest(ofRuns_)); });
    follower_ = new Follower(session_);
    runPage_->addBanner(follower_);
    setAcceptDrops(true);
    pages_->setObjectName("page");
    pages_->addWidget(start_);
    pages_->addWidget(runPage_);
    pages_->addWidget(runsPage_);
    connectRunsPage();
    setCentralWidget(pages_);
    addFileMenu();
    addViewMenu();
    addAnalyseMenu();
    addHelpMenu();
    addStatusBar();
    if (!restoreGeometry(QSettings().value(geometryKey).toByteArray())) {
        resize(QSize(1600, 960).boundedTo(screen()->availableSize() - QSize(0, 28)));
    }

    connect(start_, &StartPage::folderWanted, this,
            [this] { askForInput(QFileDialog::Directory); });
    connect(start_, &StartPage::filesWanted, this,
            [this] { askForInput(QFileDialog::ExistingFiles); });
    connect(start_, &StartPage::demoWanted, this, [this] { open({{}, true}); });
    connect(start_, &StartPage::descriptionWanted, this, &MainWindow::askWhichLogToDescribe);
    connect(start_, &StartPage::pathsWanted, this, &MainWindow::openPaths);
    connect(start_, &StartPage::cancelWanted, this, [this] { showStart({}); });
    connect(runPage_, &RunPage::exportWanted, this, [this] { showExport(); });
    connect(&session_, &Session::figureExportWanted, this, [this](const Figure& figure) {
        showExport(Slide{.figure = figure, .results = session_.results()});
    });
    connect(&session_, &Session::widgetExportWanted, this, &MainWindow::exportWidget);
    connect(&session_, &Session::postMortemWanted, this, [this] {
        auto* dialog = new PostMortemDialog(session_, this);
        connect(dialog, &PostMortemDialog::exportWanted, this,
                [this] { showExport()->choosePostMortem(); });
        showDialog(dialog);
    });
    connect(&session_, &Session::noteWanted, this, &MainWindow::writeNote);
    connect(runPage_, &RunPage::settingsWanted, this,
            [this] { showDialog(new SettingsDialog(session_, this)); });
    connect(&session_, &Session::descriptionWanted, this, &MainWindow::describeLog);
    connect(&openJob_, &LatestJob::failed, this, &MainWindow::showStart);
    connect(&saveJob_, &LatestJob::failed, &session_, &Session::failed);
    connect(&session_, &Session::failed, this, [this](const QString& message) {
        if (findChild<QDialog*>("failureDialog") == nullptr) {
            QDialog* dialog = makeMessageDialog("Badput", message, this);
            dialog->setObjectName("failureDialog");
            showDialog(dialog);
        }
    });
    connect(&progressTimer_, &QTimer::timeout, this, [this] {
        if (const Progress* progress = openJob_.progress()) {
            start_->showProgress(opening_, *progress);
        }
    });
    first ? showOpening() : showStart({});
}

MainWindow::~MainWindow() {
    // The widgets refer to the session, which as a member would otherwise go first.
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete pages_;
}

void MainWindow::open(const OpenRequest& request) {
    showStart({});
    startOpening(request);
    showOpening();
}

void MainWindow::startOpening(const OpenRequest& request) {
    request_ = request;
    QStringList paths;
    for (const Path& path : request.paths) {
        paths << QFileInfo(qs(path.string())).absoluteFilePath();
    }
    opening_ = request.demo ? "the simulated demo" : paths.join(", ");
    openJob_.request([request](Progress& progress) { return openRequest(request, progress); },
                     [this, paths](Opened opened) {
                         if (!paths.isEmpty() &&
                             (opened.runs || opened.one.run->location().keepsSettings())) {
                             StartPage::remember(paths);
                         }
                         if (opened.runs) {
                             ofRuns_ = request_;
                             runsPage_->present(std::move(opened.runs));
                             showPage(runsPage_);
                             return;
                         }
                         backToRuns_->setVisible(request_.oneRun);
                         runPage_->showOverview();
                         showPage(runPage_);
                         session_.open(std::move(opened.one));
                         runPage_->showFirstPage(session_);
                         follow(request_.options.following);
                     });
}

void MainWindow::showOpening() {
    showPage(start_);
    start_->showProgress(opening_, Progress());
    progressTimer_.start(50);
}

void MainWindow::connectRunsPage() {
    backToRuns_->setObjectName("backToRuns");
    backToRuns_->setStyleSheet("padding: 4px 16px");
    runPage_->addBanner(backToRuns_);
    connect(runsPage_, &RunsPage::runWanted, this, [this](const RunSummary& run) {
        OpenRequest request{.paths = {run.paths.begin(), run.paths.end()},
                            .settings = ofRuns_.settings,
                            .oneRun = true};
        if (!run.experiment.empty()) {
            request.settings["experiment"] = run.experiment;
        }
        open(request);
    });
    connect(runsPage_, &RunsPage::oneRunWanted, this, [this] {
        OpenRequest request = ofRuns_;
        request.oneRun = true;
        open(request);
    });
}

void MainWindow::follow(bool on) {
    const bool possible = !request_.demo && session_.run()->location().keepsSettings();
    followAction_->setEnabled(possible);
    followAction_->setChecked(on && possible);
    on&& possible ? follower_->start(request_.paths, request_.options.threads) : follower_->stop();
}

void MainWindow::openPaths(const QStringList& paths) {
    OpenRequest request;
    std::ranges::transform(paths, std::back_inserter(request.paths), toPath);
    open(request);
}

void MainWindow::showStart(const QString& failure) {
    openJob_.cancel();
    follower_->stop();
    session_.close();
    start_->showChoices(prose((failure.left(1).toUpper() + failure.mid(1)).toStdString()));
    showPage(start_);
}

void MainWindow::showPage(QWidget* page) {
    progressTimer_.stop();
    pages_->setCurrentWidget(page);
    page->setFocus();
    statusBar()->setVisible(page == runPage_);
    for (QAction* action : runActions_) {
        action->setEnabled(page == runPage_);
    }
}

void MainWindow::askForInput(QFileDialog::FileMode mode) {
    auto* dialog = new QFileDialog(this, "Open a run");
    dialog->setFileMode(mode);
    connect(dialog, &QFileDialog::filesSelected, this, &MainWindow::openPaths);
    showDialog(dialog);
}

void MainWindow::askWhereToSave(const QString& title, const QString& name, const Save& save) {
    const QString extension = name.section('.', -1);
    auto* dialog = new QFileDialog(this, title, {}, "*." + extension);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(extension);
    dialog->selectFile(name);
    connect(dialog, &QFileDialog::fileSelected, this, [this, save](const QString& file) {
        saveJob_.request(
            [run = session_.run(), file, save](Progress& progress) {
                save(*run, toPath(file), progress);
                return "Saved " + file;
            },
            [this](const QString& message) {
                statusBar()->showMessage(message, messageMilliseconds);
            });
    });
    showDialog(dialog);
}

void MainWindow::askWhereToSaveCase() {
    askWhereToSave(
        "Save as a case file", "run.badput",
        [settings = session_.settings()](const Run& run, const Path& file, Progress& progress) {
            copyCase(run.location().file, file, settings, progress);
        });
}

void MainWindow::askWhereToSaveAnonymousCase() {
    askWhereToSave(
        "Save as a case file with names replaced", "anonymised.badput",
        [settings = session_.settings()](const Run& run, const Path& file, Progress& progress) {
            const std::string warning =
                saveAnonymousCase(*run.withSettings(settings, progress), file, progress);
            if (!warning.empty()) {
                throw Error(warning);
            }
        });
}

void MainWindow::askWhereToSaveTrace() {
    askWhereToSave("Export a trace", "trace.json",
                   [range = session_.selection().value_or(session_.zoom())](
                       const Run& run, const Path& file, Progress& progress) {
                       exportTrace(run, range, file, progress);
                   });
}

void MainWindow::askWhichLogToDescribe() {
    auto* dialog = new QFileDialog(this, "Choose a step log");
    dialog->setFileMode(QFileDialog::ExistingFile);
    if (!request_.paths.empty()) {
        const QFileInfo opened(request_.paths.front());
        dialog->setDirectory(opened.isDir() ? opened.absoluteFilePath() : opened.absolutePath());
        dialog->selectFile(opened.isDir() ? QString() : opened.fileName());
    }
    connect(dialog, &QFileDialog::fileSelected, this, &MainWindow::describeLog);
    showDialog(dialog);
}

void MainWindow::describeLog(const QString& file) {
    auto* dialog = new DialectDialog(toPath(file), this);
    connect(dialog, &QDialog::accepted, this, [this, path = toPath(file)] {
        const auto holdsIt = [&](const Path& opened) {
            return std::filesystem::weakly_canonical(path).string().starts_with(
                std::filesystem::weakly_canonical(opened).string());
        };
        open(std::ranges::any_of(request_.paths, holdsIt) ? OpenRequest(request_)
                                                          : OpenRequest{{path}});
    });
    showDialog(dialog);
}

void MainWindow::exportWidget(QWidget* chart) {
    Slide slide{.figure = {"chart", chart->accessibleName().toStdString(), {}, {}},
                .results = session_.results()};
    slide.custom = [widget = QPointer(chart)](QPainter& painter, const QRectF& box) {
        if (widget != nullptr) {
            const double factor =
                std::min({box.width() / widget->width(), box.height() / widget->height(), 2.0});
            painter.translate(box.center() -
                              QPointF(widget->width(), widget->height()) * factor / 2);
            painter.scale(factor, factor);
            widget->render(&painter, {}, {}, {});
        }
    };
    showExport(std::move(slide));
}

void MainWindow::writeNote(TimeRange range) {
    const IncidentReport* focused =
        range == TimeRange() ? resolve(session_.report(), session_.focus()).incident : nullptr;
    const TimeRange usual = session_.selection().value_or(session_.zoom());
    makeNoteDialog(session_, focused != nullptr ? focused->incident : nullptr,
                   range == TimeRange() ? usual : range, this)
        ->open();
}

ExportDialog* MainWindow::showExport(std::optional<Slide> other) {
    auto* dialog = new ExportDialog(session_, runPage_->heatmapOptions(), std::move(other), this);
    connect(dialog, &ExportDialog::exported, this, [this](const QString& message) {
        statusBar()->showMessage(message, messageMilliseconds);
    });
    showDialog(dialog);
    return dialog;
}

void MainWindow::addStatusBar() {
    QPushButton* sources = makeButton({}, "link", [this] { runPage_->showSources(); });
    sources->setFont(uiFont(12));
    QLabel* clock = makeLabel({}, 12, "muted");
    statusBar()->setSizeGripEnabled(false);
    statusBar()->setFont(uiFont(12));
    statusBar()->setContentsMargins(14, 0, 12, 0);
    statusBar()->addWidget(sources);
    statusBar()->addPermanentWidget(clock);
    connect(&session_, &Session::reportChanged, this, [this, sources, clock] {
        const Report& report = session_.report();
        sources->setText(qs(describeSources(report)));
        clock->setText(QString(report.simulated() ? "Simulated data · " : "") +
                       (isWallClock(report.window.begin)
                            ? "Times in UTC"
                            : "Times count from the start of the log"));
    });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!localFilesIn(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    openPaths(localFilesIn(*event->mimeData()));
    // Never a move, after which a file manager would delete the inputs.
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (const QString failure = session_.finishSaving(); !failure.isEmpty()) {
        emit session_.failed(failure +
                             ". Save it in a case file elsewhere, or close again to give it up.");
        event->ignore();
        return;
    }
    QSettings().setValue(geometryKey, saveGeometry());
}

} // namespace badput::ui
