#pragma once

#include "core/model/progress.h"

#include <QFutureWatcher>

#include <functional>
#include <memory>

namespace badput::ui {

/// Runs work off the GUI thread, one piece at a time. Of the requests made meanwhile only the
/// latest runs, so a drag never builds a queue.
class LatestJob : public QObject {
    Q_OBJECT

public:
    LatestJob();
    ~LatestJob() override;

    /// `work(progress)` runs on another thread, and `done(result)` on this one.
    template <class Work, class Done>
    void request(Work work, Done done) {
        waiting_ = [work = std::move(work), done = std::move(done)](Progress& progress) -> Finish {
            auto result = std::make_shared<decltype(work(progress))>(work(progress));
            return [done, result] { done(std::move(*result)); };
        };
        startWaiting();
    }

    /// Nothing that was requested before will be delivered.
    void cancel();
    bool busy() const { return progress_ != nullptr; }
    /// Null unless busy.
    const Progress* progress() const { return progress_.get(); }

signals:
    void failed(const QString& message);

private:
    using Finish = std::function<void()>;

    void startWaiting();
    void deliver();

    std::function<Finish(Progress&)> waiting_;
    std::unique_ptr<Progress> progress_;
    QFutureWatcher<Finish> watcher_;
};

} // namespace badput::ui
