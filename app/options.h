#pragma once

#include "core/analysis/views/heatmap.h"
#include "core/io/files.h"
#include "core/model/parallel.h"
#include "core/report/report_writer.h"
#include "core/simulate/scenario.h"

#include <variant>

/// What each command was asked to do.
namespace badput::app {

struct InputOptions {
    std::vector<Path> paths;
    std::vector<std::string> assignments; ///< KEY=VALUE
    std::string from;
    std::string to;
    unsigned threads = coreCount();
};

struct OpenCommand {
    InputOptions input;
    bool demo = false;
};

struct ImportCommand {
    InputOptions input;
    Path output;
};

struct ReportCommand {
    InputOptions input;
    ReportFormat format = ReportFormat::Text;
    Path output = "-";
};

struct ExportCommand {
    InputOptions input;
    std::string chart = "waterfall";
    Path output;
    bool dark = false;
    int width = 1280;
    int height = 720;
    HeatmapOptions heatmap;
};

struct SimulateCommand {
    ScenarioOptions scenario;
    bool demo = false;
    Path output = "-";
    Path truth;
    Path traces;
    int traceSteps = 2;
};

using Command =
    std::variant<OpenCommand, ImportCommand, ReportCommand, ExportCommand, SimulateCommand>;

/// Each throws on failure.
void execute(const OpenCommand& command);
void execute(const ImportCommand& command);
void execute(const ReportCommand& command);
void execute(const ExportCommand& command);
void execute(const SimulateCommand& command);

/// The part of `export` that needs Qt.
void drawChart(const ExportCommand& command);

} // namespace badput::app
