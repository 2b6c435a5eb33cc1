#pragma once

#include "core/analysis/assembly/clocks.h"
#include "core/run/log_reader.h"

#include <functional>

namespace badput {

/// One text log, read again from the blocks that its import recorded.
class LogSource {
public:
    struct Stretch {
        std::vector<LogRow> rows;
        std::size_t pivot = 0;
        bool moreBefore = false;
        bool moreAfter = false;
    };

    LogSource(const CaseFile& file, const Source& source, const SourceClock& clock,
              std::vector<LogBlockRecord> blocks, std::map<std::int64_t, const Fault*> faults,
              TimeRange times);

    SourceId id() const { return source_->id; }
    /// Otherwise only its excerpts can be shown.
    bool unchanged() const { return unchanged_; }
    Duration distanceFrom(Time time) const;

    /// Up to `radius` lines on each side.
    Stretch aroundLine(std::int64_t line, std::size_t radius, Progress& progress) const;
    Stretch aroundTime(Time time, std::size_t radius, Progress& progress) const;
    /// The lines that hold `text`, in any case.
    std::vector<LogRow> find(const std::string& text, std::size_t most, Progress& progress) const;

private:
    /// Gets whole lines with the number of the first, and returns whether to go on.
    using Visit = std::function<bool(std::string_view, std::int64_t)>;

    void readFrom(std::size_t block, Progress& progress, const Visit& visit) const;
    void addRows(std::string_view text, std::int64_t firstLine, std::vector<LogRow>& rows) const;
    Time timeBefore(std::int64_t line) const;
    Stretch around(std::size_t block, std::size_t radius,
                   const std::function<bool(const LogRow&)>& reached, Progress& progress) const;

    const CaseFile* file_;
    const Source* source_;
    const SourceClock* clock_;
    std::vector<LogBlockRecord> blocks_; ///< Never empty.
    std::map<std::int64_t, const Fault*> faults_;
    TimeRange times_;
    bool unchanged_;
};

/// The run's console and kernel logs, and the file of `cited` if that is text.
std::vector<LogSource> listLogs(const CaseFile& file, std::span<const Source> sources,
                                const History& history, std::optional<SourceLine> cited);

} // namespace badput
