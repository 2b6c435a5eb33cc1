#include "core/run/log_reader.h"

#include "core/model/units.h"
#include "core/run/log_source.h"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

namespace badput {
namespace {

constexpr std::size_t mostRowsRead = 60'000;
constexpr std::size_t mostSourcesMerged = 200;
constexpr std::size_t mostHits = 20'000;

std::string withoutNumbers(std::string_view text) {
    std::string shape(text.substr(0, 300));
    std::erase_if(shape, [](char c) { return (c >= '0' && c <= '9') || c == ' '; });
    return shape;
}

/// A line joins an earlier one like it if another speaker printed that, within two minutes.
void foldRepeats(LogPage& page, std::optional<SourceLine> cited) {
    struct Fold {
        std::size_t row = 0;
        std::set<std::pair<SourceId, std::string>> speakers;
    };
    std::unordered_map<std::string, std::vector<Fold>> folds;
    std::vector<LogRow> rows;
    for (LogRow& row : page.rows) {
        const std::pair speaker(row.where.source, row.speaker);
        std::vector<Fold>& alike = folds[withoutNumbers(row.text)];
        constexpr std::size_t mostOpen = 16;
        std::erase_if(alike, [&](const Fold& fold) {
            return row.time - rows[fold.row].time > std::chrono::minutes(2) ||
                   (alike.size() > mostOpen && &fold == alike.data());
        });
        const auto fold = std::ranges::find_if(
            alike, [&](const Fold& f) { return !f.speakers.contains(speaker); });
        if (fold == alike.end()) {
            alike.push_back({rows.size(), {speaker}});
            rows.push_back(std::move(row));
            continue;
        }
        fold->speakers.insert(speaker);
        LogRow& shown = rows[fold->row];
        row.speakers = ++shown.speakers;
        if (row.where == cited) {
            shown = std::move(row);
        }
    }
    page.rows = std::move(rows);
}

class LogMerger {
public:
    LogMerger(std::vector<LogSource> logs, Progress& progress)
        : logs_(std::move(logs)), progress_(&progress) {}

    LogPage around(std::optional<SourceLine> line, Time time) {
        const auto isCited = [&](const LogSource& log) { return line && log.id() == line->source; };
        std::ranges::stable_sort(logs_, {}, [&](const LogSource& log) {
            return std::pair(!isCited(log), log.distanceFrom(time));
        });
        if (logs_.size() > mostSourcesMerged) {
            page_.note = fmt::format("The {} nearest of {} logs are merged. ", mostSourcesMerged,
                                     formatCount(std::ssize(logs_)));
            logs_.erase(logs_.begin() + mostSourcesMerged, logs_.end());
        }
        for (const LogSource& log : logs_) {
            const std::size_t each =
                std::clamp<std::size_t>(mostRowsRead / 2 / logs_.size(), 150, 3000);
            const LogSource::Stretch stretch = isCited(log)
                                                   ? log.aroundLine(line->line, 3000, *progress_)
                                                   : log.aroundTime(time, each, *progress_);
            time = isCited(log) && stretch.pivot < stretch.rows.size()
                       ? stretch.rows[stretch.pivot].time
                       : time;
            add(stretch);
        }
        // Outside this, some log's lines would be missing without a word.
        std::erase_if(page_.rows, [&](const LogRow& row) {
            return (row.time < whole_.begin && row.time < time) ||
                   (row.time > whole_.end && row.time > time);
        });
        return finish();
    }

    LogPage search(const std::string& text) {
        for (const LogSource& log : logs_) {
            if (page_.rows.size() < mostHits) {
                std::ranges::move(log.find(text, mostHits - page_.rows.size(), *progress_),
                                  std::back_inserter(page_.rows));
            }
        }
        page_.note = fmt::format("{}{} found. ", page_.rows.size() >= mostHits ? "The first " : "",
                                 formatCount(std::ssize(page_.rows), "line"));
        return finish();
    }

private:
    void add(const LogSource::Stretch& stretch) {
        if (stretch.rows.empty()) {
            return;
        }
        whole_.begin =
            stretch.moreBefore ? std::max(whole_.begin, stretch.rows.front().time) : whole_.begin;
        whole_.end =
            stretch.moreAfter ? std::min(whole_.end, stretch.rows.back().time) : whole_.end;
        page_.moreBefore = page_.moreBefore || stretch.moreBefore;
        page_.moreAfter = page_.moreAfter || stretch.moreAfter;
        page_.rows.insert(page_.rows.end(), stretch.rows.begin(), stretch.rows.end());
    }

    LogPage finish() {
        std::ranges::stable_sort(page_.rows, {},
                                 [](const LogRow& row) { return std::tie(row.time, row.where); });
        return std::move(page_);
    }

    std::vector<LogSource> logs_;
    Progress* progress_;
    LogPage page_;
    TimeRange whole_{Time::min(), Time::max()};
};

} // namespace

LogPage readLog(const CaseFile& file, std::span<const Source> sources, const History& history,
                const LogQuery& query, Progress& progress) {
    std::vector<LogSource> logs = listLogs(file, sources, history, query.line);
    const auto gone = std::ranges::count_if(logs, std::not_fn(&LogSource::unchanged));
    const bool none = logs.empty();
    LogMerger merger(std::move(logs), progress);
    LogPage page =
        query.search.empty() ? merger.around(query.line, query.time) : merger.search(query.search);
    if (query.fold) {
        foldRepeats(page, query.line);
    }
    auto focus = std::ranges::find(page.rows, query.line, &LogRow::where);
    if (focus == page.rows.end() && query.search.empty()) {
        focus = std::ranges::find_if(page.rows,
                                     [&](const LogRow& row) { return row.time >= query.time; });
        focus -= focus == page.rows.end() && !page.rows.empty() ? 1 : 0;
    }
    if (focus != page.rows.end()) {
        page.focus = static_cast<std::size_t>(focus - page.rows.begin());
    }
    if (gone > 0) {
        page.note +=
            fmt::format("Of {} that changed or moved, only the lines kept as evidence are shown.",
                        formatCount(gone, "log"));
    }
    page.note = none ? "This run has no console or kernel log. Add the job's output to its folder."
                     : page.note;
    return page;
}

} // namespace badput
