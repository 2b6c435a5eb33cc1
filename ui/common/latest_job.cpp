#include "ui/common/latest_job.h"

#include <QThreadPool>
#include <QtConcurrentRun>

#include <sys/resource.h>

namespace badput::ui {
namespace {

/// More threads than cores, so that a quick job never waits behind a long one.
QThreadPool* jobPool() {
    static QThreadPool pool;
    pool.setMaxThreadCount(16);
    return &pool;
}

/// With few cores, jobs would otherwise take turns with the GUI thread and hold up its frames.
/// Linux keeps a nice value for each thread, and ignores Qt's priorities.
void yieldToGuiThread() {
#ifdef __linux__
    constexpr int nicer = 5;
    thread_local const int own = getpriority(PRIO_PROCESS, 0);
    setpriority(PRIO_PROCESS, 0, own + nicer);
#endif
}

} // namespace

LatestJob::LatestJob() {
    connect(&watcher_, &QFutureWatcherBase::finished, this, &LatestJob::deliver);
}

LatestJob::~LatestJob() {
    cancel();
    watcher_.waitForFinished();
}

void LatestJob::cancel() {
    waiting_ = nullptr;
    if (progress_) {
        progress_->cancel();
    }
}

void LatestJob::startWaiting() {
    if (busy() || !waiting_) {
        return;
    }
    progress_ = std::make_unique<Progress>();
    watcher_.setFuture(QtConcurrent::run(
        jobPool(),
        [this, work = std::exchange(waiting_, nullptr), progress = progress_.get()]() -> Finish {
            yieldToGuiThread();
            try {
                return work(*progress);
            } catch (const std::exception& error) {
                return [this, message = QString::fromUtf8(error.what())] { emit failed(message); };
            }
        }));
}

void LatestJob::deliver() {
    const bool cancelled = std::exchange(progress_, nullptr)->cancelled();
    const Finish finish = watcher_.result();
    startWaiting();
    if (!cancelled) {
        finish();
    }
}

} // namespace badput::ui
