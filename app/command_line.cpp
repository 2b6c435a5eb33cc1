#include "app/command_line.h"

#include "core/model/limits.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace badput::app {
namespace {

template <NamedEnum Enum>
CLI::IsMember oneOf() {
    return CLI::IsMember(
        std::vector<std::string>(Names<Enum>::values.begin(), Names<Enum>::values.end()));
}

template <NamedEnum Enum, class Target>
void addChoice(CLI::App& app, const std::string& flag, Target& target, const std::string& help) {
    app.add_option_function<std::string>(
           flag,
           [&target](const std::string& name) { target = fromName<Enum>(name).value_or(Enum{}); },
           help)
        ->check(oneOf<Enum>());
}

void addInput(CLI::App& app, InputOptions& input, bool required) {
    app.add_option("PATH", input.paths,
                   "Files, folders, a .badput case file, or - for standard input")
        ->required(required);
    app.add_option("--set", input.assignments, "Give or override a run setting; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    app.add_option("--threads", input.threads,
                   "Threads that read the input (default: one for each core)")
        ->check(CLI::Range(1, 1024));
}

void addWindow(CLI::App& app, InputOptions& input) {
    app.add_option("--from", input.from,
                   "Start of the window: a time, +2h from the start or -30m from the end")
        ->type_name("T");
    app.add_option("--to", input.to,
                   "End of the window, likewise; `now` counts the time since the run died")
        ->type_name("T");
}

class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("--version", "badput " BADPUT_VERSION);
        app_.require_subcommand(1);
        app_.footer(R"(Examples:
  badput logs/                                 open a run in the window
  badput demo                                  open a simulated run
  badput report logs/                          print where its capacity went
  badput export logs/ --chart waterfall -o waterfall.svg
  badput report --help                         a command's own options

Exit codes: 0 done, 1 failed, 2 bad usage.)");
        addOpen();
        addImport();
        addReport();
        addExport();
        addSimulate();
    }

    std::optional<Command> parse(std::vector<std::string> arguments) {
        const auto isFirst = [&](std::string_view word) {
            return !arguments.empty() && arguments[0] == word;
        };
        const bool named =
            !app_.get_subcommands([&](CLI::App* sub) { return isFirst(sub->get_name()); }).empty();
        if (!named && !isFirst("--help") && !isFirst("-h") && !isFirst("--version")) {
            refuseMistypedCommand(arguments);
            arguments.insert(arguments.begin(), "open");
        }
        std::ranges::reverse(arguments);
        try {
            app_.parse(arguments);
        } catch (const CLI::Success& request) {
            app_.exit(request);
            return std::nullopt;
        } catch (const CLI::ParseError& error) {
            throw UsageError(error.what());
        }
        return chosen_;
    }

private:
    static void refuseMistypedCommand(const std::vector<std::string>& arguments) {
        std::error_code ignored;
        if (!arguments.empty() && arguments[0].find_first_of("-./") == std::string::npos &&
            !std::filesystem::exists(arguments[0], ignored)) {
            throw UsageError(
                fmt::format("{} is neither a command nor a file or folder", arguments[0]));
        }
    }

    template <class Options>
    CLI::App& add(const std::string& name, const std::string& summary, const Options& options,
                  const std::string& examples) {
        CLI::App* command = app_.add_subcommand(name, summary);
        command->footer("Examples:\n" + examples);
        command->callback([this, &options] { chosen_ = options; });
        return *command;
    }

    void addOpen() {
        CLI::App& open =
            add("open", "Open a run in the window (the default command)", open_,
                "  badput open logs/\n  badput run.badput\n  badput logs/ --set gpus=512 --to now");
        addInput(open, open_.input, false);
        addWindow(open, open_.input);
        demo_.demo = true;
        add("demo", "Open a simulated day on 512 GPUs in the window", demo_, "  badput demo");
    }

    void addImport() {
        CLI::App& command =
            add("import", "Index logs and traces into one case file", import_,
                "  badput import logs/ traces/ -o run.badput\n"
                "  cat events.jsonl | badput import - -o run.badput --set gpus=512");
        addInput(command, import_.input, true);
        command.add_option("-o,--output", import_.output, "The case file to write")->required();
    }

    void addReport() {
        CLI::App& command = add(
            "report", "Print goodput, the waterfall and the incidents", report_,
            "  badput report logs/\n  badput report run.badput --format json\n"
            "  badput report logs/ --from +6h --to +12h --format csv\n"
            "  badput report logs/ --to now --set gpu=\"H100 SXM\" --set flops_per_step=1.8e18");
        addInput(command, report_.input, true);
        addWindow(command, report_.input);
        addChoice<ReportFormat>(command, "--format", report_.format,
                                "How to write it (default: text)");
        command.add_option("-o,--output", report_.output,
                           "Write to this file instead of standard output");
    }

    void addExport() {
        CLI::App& command =
            add("export", "Draw a chart as PNG, SVG or PDF; needs no display", export_,
                "  badput export logs/ --chart waterfall -o waterfall.svg\n"
                "  badput export logs/ --chart timeline --from -6h --dark -o timeline.png\n"
                "  badput export logs/ --chart heatmap --group host -o hosts.pdf\n"
                "  badput export logs/ --chart trace --from +1h --to +61m -o for-perfetto.json");
        addInput(command, export_.input, true);
        addWindow(command, export_.input);
        command.add_option("--chart", export_.chart, "What to draw (default: waterfall)")
            ->check(CLI::IsMember({"waterfall", "timeline", "heatmap", "trace"}));
        command
            .add_option("-o,--output", export_.output,
                        "A file ending in .png, .svg or .pdf; for a trace, .json")
            ->required();
        command.add_flag("--dark", export_.dark, "Use the dark theme");
        command
            .add_option("--width", export_.width,
                        "In points (default: 1280); a PNG has twice as many pixels")
            ->check(CLI::Range(640, 8000));
        command.add_option("--height", export_.height, "In points (default: 720)")
            ->check(CLI::Range(480, 8000));
        addChoice<Measure>(command, "--measure", export_.heatmap.measure, "What the heatmap shows");
        addChoice<Grouping>(command, "--group", export_.heatmap.grouping, "What a heatmap row is");
        addChoice<RowOrder>(command, "--sort", export_.heatmap.order, "The order of heatmap rows");
    }

    void addSimulate() {
        CLI::App& command =
            add("simulate", "Write the events of a simulated run with known losses", simulate_,
                "  badput simulate --gpus 256 --failures 3 -o run.jsonl.zst --truth truth.json\n"
                "  badput simulate --slowdown network --slowdown pause | badput report -\n"
                "  badput simulate --demo -o demo.jsonl.zst");
        ScenarioOptions& scenario = simulate_.scenario;
        const auto number = [&](const char* flag, auto& value, const char* help, auto least,
                                auto most) {
            command.add_option(flag, value, help)
                ->capture_default_str()
                ->check(CLI::Range(least, most));
        };
        number("--gpus", scenario.gpus, "GPUs, one rank each", 1, limits::highestRank);
        number("--steps", scenario.steps, "Steps to complete", 1, 100'000'000);
        number("--step-seconds", scenario.stepSeconds, "Length of a healthy step", 0.01, 3600.0);
        number("--noise", scenario.noise, "Spread of a rank's work, as a share", 0.0, 0.2);
        number("--failures", scenario.failures, "Interruptions to plant", 0, 100'000);
        number("--slowdown-size", scenario.slowdownSize,
               "Size of each slowdown, as a share of a step", 0.0, 0.6);
        command
            .add_option_function<std::vector<std::string>>(
                "--slowdown",
                [&scenario](const std::vector<std::string>& names) {
                    scenario.slowdowns.clear();
                    for (const std::string& name : names) {
                        scenario.slowdowns.push_back(
                            fromName<SlowCause>(name).value_or(SlowCause::Warmup));
                    }
                },
                "A slowdown to plant (default: straggler); every run has a warmup")
            ->check(oneOf<SlowCause>());
        command.add_option("--seed", scenario.seed, "The same seed gives the same run")
            ->capture_default_str();
        command.add_flag("--demo", simulate_.demo, "Write the demo's run instead");
        command.add_option("-o,--output", simulate_.output,
                           "Write to this file, compressed if it ends in .zst");
        command.add_option("--traces", simulate_.traces,
                           "Write profiler traces of the first ranks into this folder");
        number("--trace-steps", simulate_.traceSteps, "Steps in those traces", 1, 1'000'000);
        command.add_option("--truth", simulate_.truth,
                           "Write what really happened to this JSON file");
    }

    CLI::App app_{"Badput shows where a training run's capacity went, and why.", "badput"};
    OpenCommand open_;
    OpenCommand demo_;
    ImportCommand import_;
    ReportCommand report_;
    ExportCommand export_;
    SimulateCommand simulate_;
    std::optional<Command> chosen_;
};

} // namespace

std::optional<Command> parseCommandLine(std::vector<std::string> arguments) {
    return CommandLine().parse(std::move(arguments));
}

} // namespace badput::app
