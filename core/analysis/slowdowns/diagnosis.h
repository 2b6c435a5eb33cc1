#pragma once

#include "core/analysis/slowdowns/telemetry.h"

namespace badput {

/// Adds what telemetry and timers show to a history, from what the file keeps of that where it can.
class Diagnoser {
public:
    Diagnoser(History& history, const CaseFile& file, std::span<const Source> sources)
        : history_(&history), file_(&file), sources_(sources) {}

    void findUtilisation();
    void diagnoseFindings();

    /// What was worked out anew, by key.
    std::map<std::string, std::string> takeAdded() { return std::move(added_); }

private:
    const TelemetryReader& reader();

    History* history_;
    const CaseFile* file_;
    std::span<const Source> sources_;
    std::optional<TelemetryReader> reader_;
    std::map<std::string, std::string> added_;
};

} // namespace badput
