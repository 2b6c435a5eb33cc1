#pragma once

#include "core/analysis/decisions/acceptance.h"
#include "core/analysis/goodput/report.h"
#include "core/analysis/views/heatmap.h"
#include "core/analysis/views/rank_table.h"
#include "core/analysis/views/trace_scene.h"
#include "core/model/parallel.h"
#include "core/run/case_location.h"
#include "core/run/log_reader.h"

namespace badput {

/// An open run: what every command and the window ask their questions of. It never changes, so any
/// thread may use it. Results borrow from it.
class Run {
public:
    /// `overrides` go on top of the saved settings. Throws `Error` or `Cancelled`.
    static std::shared_ptr<const Run> open(std::span<const Path> paths,
                                           const UserSettings& overrides, Progress& progress,
                                           const OpenOptions& options = {});

    /// The same records under other settings of the user's.
    std::shared_ptr<const Run> withSettings(const UserSettings& settings, Progress& progress) const;

    const CaseLocation& location() const;
    const UserSettings& userSettings() const { return userSettings_; }
    const History& history() const { return history_; }
    std::span<const Source> sources() const;
    const CaseFile& file() const;
    /// Which of its chunks hold the steps as they are analysed.
    ChunkKind stepKind() const;

    Report report(TimeRange window) const;
    Report report() const { return report(history_.window); }
    Heatmap heatmap(const HeatmapOptions& options, TimeRange range, int mostColumns, int mostBands,
                    Progress& progress) const;
    RankTable rankTable(const Report& report, Progress& progress) const;
    /// It borrows from both arguments.
    RankEvidence rankEvidence(const Report& report, Progress& progress) const;
    /// The spans of a profile, and of those that share its file.
    std::vector<RankScene> scenes(std::size_t profile, Progress& progress) const;
    Collectives collectives() const;
    LogPage log(const LogQuery& query, Progress& progress) const;
    /// A line with its neighbours: as stored or, if it was not, from a source that has not changed.
    std::vector<Excerpt> context(SourceLine where, Progress& progress) const;

    /// Writes a chart or report to a file or "-". Refuses to replace one of the run's own files.
    void writeOutput(const Path& target, std::string_view content) const;
    void refuseOwnFile(const Path& target) const;

    struct Records;
    Run(std::shared_ptr<const Records> records, UserSettings settings);

private:
    void quote(Report& report) const;

    std::shared_ptr<const Records> records_;
    UserSettings userSettings_;
    History history_;
};

} // namespace badput
