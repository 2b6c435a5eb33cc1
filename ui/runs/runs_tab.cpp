#include "ui/runs/runs_tab.h"

#include "core/cluster/cluster_tables.h"
#include "core/model/units.h"
#include "ui/charts/time_axis.h"
#include "ui/common/qt_text.h"
#include "ui/common/table.h"
#include "ui/common/widgets.h"

#include <QHeaderView>
#include <QLineEdit>

namespace badput::ui {
namespace {

/// With one more column, which has no text and is painted.
DataTable withChart(DataTable table, std::string title) {
    table.cell = [cell = table.cell, last = table.headers.size()](std::size_t row,
                                                                  std::size_t column) {
        return column < last ? cell(row, column) : DataCell{" "};
    };
    table.headers.push_back(std::move(title));
    return table;
}

} // namespace

RunsTab::RunsTab()
    : query_(new QLineEdit),
      compare_(makeButton("Compare the two", "",
                          [this] {
                              const RunChoice two = chosen();
                              emit comparisonWanted(*cluster_->runs[two.at(0)].logged,
                                                    *cluster_->runs[two.at(1)].logged);
                          })),
      totals_(makeParagraph({}, 12)), runs_(new Table("Runs")),
      bars_(new Table("Summed waterfall")), runsOfBar_(new Table("Runs of the bar")) {
    query_->setObjectName("runFilter");
    query_->setPlaceholderText("Filter by name, user, outcome or cause");
    query_->setFixedWidth(300);
    totals_->setObjectName("runTotals");
    totals_->setAlignment(Qt::AlignTop);
    compare_->setObjectName("compareRuns");
    runs_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    addPainters();
    auto* tools = makeBox<QHBoxLayout>(nullptr, {}, 10);
    tools->addWidget(query_);
    tools->addWidget(
        makeLabel("Double-click a run to open it. Select runs to sum only those.", 12, "muted"), 1);
    tools->addWidget(compare_);
    auto* below = new QWidget;
    auto* lower = makeBox<QVBoxLayout>(below, {0, 8, 0, 0}, 4);
    lower->addWidget(totals_);
    lower->addWidget(makeSplitter("runBars", Qt::Horizontal, {{bars_, 64}, {runsOfBar_, 36}}), 1);
    auto* column = makeBox<QVBoxLayout>(this, {0, 8, 0, 0}, 6);
    column->addLayout(tools);
    column->addWidget(makeSplitter("runs", Qt::Vertical, {{runs_, 56}, {below, 44}}), 1);
    connect(query_, &QLineEdit::textChanged, this, &RunsTab::filter);
    connect(runs_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &RunsTab::sum);
    connect(runs_, &Table::rowActivated, this, [this](std::size_t row) { open(matching_[row]); });
    connect(bars_, &Table::rowChosen, this, [this](std::size_t row) {
        runsOfBar_->setTable(runsOfBarTable(*cluster_, waterfall_[openBar_ = row]));
    });
    connect(runsOfBar_, &Table::rowActivated, this,
            [this](std::size_t row) { open(waterfall_[openBar_].runs[row].first); });
}

void RunsTab::addPainters() {
    const auto chartColumnOf = [](const DataTable& table) {
        return static_cast<int>(table.headers.size());
    };
    runs_->setPainter(chartColumnOf(runTable({}, matching_)), [this](QPainter& painter,
                                                                     const QRectF& box,
                                                                     std::size_t row) {
        const Cluster::Run& run = cluster_->runs[matching_[row]];
        const TimeScale scale{axis_, box.left(), box.right()};
        if (!isWallClock(run.window.begin)) {
            drawLabel(painter, box.adjusted(0, -3, 0, 3), Qt::AlignLeft, "no date", uiFont(11),
                      theme().muted);
            return;
        }
        // A run too short for its states to show has the colour of the one that takes most of it.
        painter.fillRect(scale.boxOf(run.window, box.top(), box.height(), 2),
                         run.logged != nullptr && run.logged->timeGoodput > 0.5
                             ? theme().states[State::Training]
                             : theme().neutral);
        for (std::size_t i = 0; run.logged != nullptr && i < run.logged->states.size(); ++i) {
            const auto [range, state] = run.logged->states[i];
            painter.fillRect(scale.boxOf(range, box.top(), box.height()), theme().states[state]);
        }
    });
    bars_->setPainter(chartColumnOf(summedBarTable(waterfall_)),
                      [this](QPainter& painter, const QRectF& box, std::size_t row) {
                          const SummedBar& bar = waterfall_[row];
                          painter.fillRect(QRectF(box.left() + box.width() * bar.to, box.top(),
                                                  std::max(1.0, box.width() * (bar.from - bar.to)),
                                                  box.height()),
                                           theme().layers[describe(bar.id).layer]);
                      });
}

void RunsTab::setCluster(std::shared_ptr<const Cluster> cluster) {
    job_.cancel();
    for (Table* table : {runs_, bars_, runsOfBar_}) {
        table->setTable({});
    }
    cluster_ = std::move(cluster);
    filter();
}

void RunsTab::filter() {
    runs_->setTable({});
    matching_ = runsMatching(*cluster_, query_->text().toStdString());
    axis_ = windowOf(*cluster_, matching_);
    runs_->setTable(withChart(runTable(*cluster_, matching_),
                              axis_.empty() ? "States"
                                            : formatTime(axis_.begin).substr(0, 10) + " to " +
                                                  formatTime(axis_.end).substr(0, 10)));
    constexpr int widestText = 230;
    for (int column = 0; column < runs_->header()->count(); ++column) {
        runs_->setColumnWidth(column, std::min(runs_->columnWidth(column), widestText));
    }
    sum();
}

RunChoice RunsTab::chosen() const {
    RunChoice runs = runs_->chosenRows();
    std::ranges::transform(runs, runs.begin(), [&](std::size_t row) { return matching_[row]; });
    return runs.empty() ? matching_ : runs;
}

void RunsTab::sum() {
    RunChoice runs = chosen();
    compare_->setEnabled(runs.size() == 2 && std::ranges::all_of(runs, [&](std::size_t run) {
                             return cluster_->runs[run].logged != nullptr;
                         }));
    job_.request(
        [cluster = cluster_, runs = std::move(runs)](Progress&) {
            return std::pair(totalsOf(*cluster, runs), summedWaterfall(*cluster, runs));
        },
        [this](std::pair<Totals, std::vector<SummedBar>> sums) {
            bars_->setTable({});
            runsOfBar_->setTable({});
            waterfall_ = std::move(sums.second);
            totals_->setText(sums.first.runs == 0 ? "No run matches."
                                                  : qs(describeTotals(sums.first)));
            bars_->setTable(withChart(summedBarTable(waterfall_), "Waterfall"));
            bars_->parentWidget()->setVisible(!waterfall_.empty());
            bars_->setCurrentIndex(bars_->model()->index(0, 0));
        });
}

void RunsTab::open(std::size_t run) {
    if (const RunSummary* logged = cluster_->runs[run].logged) {
        emit runWanted(*logged);
    } else {
        totals_->setText("Only the scheduler's record of this job is here. Add its log to the "
                         "folder to open it.");
    }
}

} // namespace badput::ui
