#include "core/words/caveats.h"

#include "core/analysis/configuration/gpu_peaks.h"
#include "core/model/text.h"
#include "core/model/units.h"
#include "core/words/headline.h"
#include "core/words/sources.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

namespace badput {

namespace {

std::string missingPeak(const MissingForMfu& missing) {
    const std::string& gpu = missing.gpu;
    if (gpu.empty()) {
        return R"(the model of the GPU (for example `--set gpu="H100 SXM"`))";
    }
    if (findGpu(gpu) != nullptr) {
        return fmt::format("the peak TFLOP/s of {} at {}, which Badput does not know (for example "
                           "`--set peak_tflops=989`)",
                           inQuotes(gpu), inQuotes(missing.precision));
    }
    std::vector<std::string> variants;
    for (const GpuPeaks& device : gpuPeakTable()) {
        if (lowercase(device.names.front()).starts_with(lowercase(gpu) + ' ')) {
            variants.push_back(fmt::format("`--set gpu=\"{}\"`", device.names.front()));
        }
    }
    return variants.empty() ? fmt::format("the peak TFLOP/s of {}, which Badput does not know (for "
                                          "example `--set peak_tflops=989`)",
                                          inQuotes(gpu))
                            : fmt::format("which kind of {} it is, because their peaks differ ({})",
                                          inQuotes(gpu), fmt::join(variants, " or "));
}

ReportedProblem impossibleMfuProblem(Share mfu, const Report& report) {
    std::vector<std::string> inputs;
    ReportedProblem problem;
    for (const char* key : {"flops_per_step", "active_params", "params", "layers", "hidden",
                            "global_batch", "seq_len", "gpus", "peak_tflops"}) {
        if (const Setting* setting = report.settings.find(key)) {
            inputs.push_back(fmt::format("{}={}", key, settingText(setting->value)));
            if (setting->where) {
                problem.where = *setting->where;
                problem.file = report.fileOf(setting->where->source);
            }
        }
    }
    problem.message = fmt::format(
        "MFU would be {:.0f}%, which is impossible, from {} and a step of {}. Check that the batch "
        "counts sequences, that gpus counts the whole job and that step times are in seconds",
        mfu * 100, fmt::join(inputs, ", "),
        formatDuration(report.steps.median.value_or(Duration())));
    return problem;
}

/// Has a case for each kind of `Caveat`.
struct CaveatWriter {
    const Report* report;

    std::string operator()(caveat::Plain plain) const {
        using enum caveat::Plain;
        if (plain == ClocksCorrected) {
            return describeClockOffsets(report->clockOffsets);
        }
        static const std::map<caveat::Plain, const char*> sentences{
            {Simulated, "This run is simulated."},
            {NotRestarted, "The run was not restarted. The time since it ended is not counted "
                           "(`--to now` counts it)."},
            {WindowCut, "The time after the end of the run is not counted."},
            {DefaultGpu,
             "The logs do not name the GPU, so MFU uses the one that you saved as your default."},
            {TracesOnly, "There are only profiler traces, so this report covers only the traced "
                         "time. Add the job's log to see failures and checkpoints."},
            {RanksGuessed, "A trace does not say which rank it is from, so its rank is guessed "
                           "from the order of the GPUs."},
            {HostOnlyTrace, "A trace shows no GPU work, so its CPU operators are shown in place of "
                            "kernels. It is used only if no other trace shows GPU work."},
            {TraceWithoutClock,
             "A trace does not give the time of day, so it is drawn from where the others begin."},
            {ZonelessTimes,
             "The logs do not name their time zone, so their times are taken to be UTC. If they "
             "are not, enter the zone (for example `--set zone=Europe/Zurich`)."},
            {YearGuessed, "The logs name no year, so it is guessed from the files' dates."},
            {StepsFromLengths, "The step lines have no times, so theirs are estimated by adding up "
                               "their lengths. Pauses that the log does not time are missing."},
            {StepsFromStopwatch, "The step lines give only the time since training began, so when "
                                 "that was is estimated."},
            {StepsUntimed, "Badput found no times for the steps in this log, so their length and "
                           "cost are unknown. Printing the time on each line would give both."},
            {NoClock, "The log has no clock: times count from its start, and nothing shows "
                      "start-up, queue or downtime."},
            {UndatedAttempt, "An attempt whose log has no date is drawn next to the one before or "
                             "after it. The time between them is unknown."},
            {SavesInvisible,
             "Badput found no checkpoints in the logs, which may not mention them. The work since "
             "the last one was lost, but is counted as kept. Open the folder with the checkpoints "
             "too."}};
        return sentences.at(plain);
    }
    std::string operator()(const caveat::SilentLog& log) const {
        // Few clusters let a job run this long at all, let alone without a line of output.
        constexpr Duration longestLivingSilence = std::chrono::days(7);
        return fmt::format(
            "The log just stops{}. {} is not counted. If it is dead, say so (`--set dead=true`).",
            log.silence ? ", and has been silent for " + formatDuration(*log.silence) : "",
            log.silence > longestLivingSilence
                ? "The job is probably dead, unless this is an old copy of its log. The time since "
                  "then"
                : "The job may still be running or may be dead, so the time since then");
    }
    std::string operator()(const caveat::ImpossibleMfu& impossible) const {
        return fmt::format(
            "MFU is unknown, because the settings would put it at an impossible {:.0f}%.",
            impossible.mfu * 100);
    }
    std::string operator()(const MissingForMfu& missing) const {
        return fmt::format("To see MFU, enter {}.", describeMissing(missing));
    }
    std::string operator()(const caveat::AssumedPrecision& assumed) const {
        return fmt::format("The logs do not name the precision, so MFU assumes {}.",
                           assumed.precision);
    }
    std::string operator()(const caveat::HostClockSkew& clocks) const {
        return fmt::format(
            "The host's and the GPU's clocks seem to disagree in a trace: {}. The GPU's own times "
            "hold, but the causes of its idle time and the critical path may be wrong.",
            clocks.skew < Duration() ? "kernels begin up to " + formatDuration(-clocks.skew) +
                                           " before they are launched"
                                     : "even on an idle GPU, kernels begin at least " +
                                           formatDuration(clocks.skew) + " after their launch");
    }
    std::string operator()(const caveat::InferredSteps& steps) const {
        return fmt::format("The trace does not mark its steps, so each repeat of {} is taken for "
                           "one. To use another range, enter its name (`--set step_pattern=NAME`).",
                           inQuotes(steps.mark));
    }
    std::string operator()(const caveat::UnmatchedStepPattern& unmatched) const {
        return fmt::format(
            "No range in the trace has a name that matches the step_pattern {} from start to end.",
            inQuotes(unmatched.pattern));
    }
    std::string operator()(const caveat::ProfiledStepsDiffer& steps) const {
        const Share longer = ratio(steps.profiled, steps.logged) - 1;
        return fmt::format(
            "The profiled steps took {}, {} {} than the log's median of {}. {}",
            formatDuration(steps.profiled), formatPercent(std::abs(longer)),
            longer > 0 ? "longer" : "less", formatDuration(steps.logged),
            longer > 0 ? "The profiler probably slowed them, which overstates the idle bars."
                       : "They may be microbatches, or belong to another run.");
    }
    std::string operator()(const caveat::AveragedSteps& steps) const {
        return fmt::format("The log does not time every step, so the mean of the steps between two "
                           "lines is used for {}.",
                           formatCount(steps.count, "step"));
    }
    std::string operator()(const caveat::UncoveredTime& uncovered) const {
        return describeUnknownTime(*report, uncovered.time) +
               ", so that time is left out of every share.";
    }
    std::string operator()(const caveat::InferredFormat& inferred) const {
        return fmt::format(
            "The format of {} was inferred. The list of sources says what was taken for a step.",
            report->fileOf(inferred.source));
    }
    std::string operator()(CounterUnit unit) const {
        return fmt::format("The log counts {0}, so the steps in this report are {0}.",
                           nameOf(unit));
    }
    std::string operator()(const caveat::SavesFromFiles& saves) const {
        return fmt::format("The logs do not mention {} that {} among them, so the time of each is "
                           "estimated. Checkpoints that were deleted since are not counted.",
                           formatCount(saves.count, "checkpoint"),
                           saves.count == 1 ? "lies" : "lie");
    }
    std::string operator()(const caveat::UnknownExperiment& unknown) const {
        return fmt::format("No experiment is named {}, so the latest is shown.",
                           inQuotes(unknown.name));
    }
    std::string operator()(caveat::SeveralExperiments /*several*/) const {
        return fmt::format("The logs hold {} experiments, and this is number {}, {}. To see "
                           "another, choose it by its number (for example `--set experiment=1`).",
                           report->experiments.size(), report->chosenExperiment + 1,
                           inQuotes(report->experiments[report->chosenExperiment].name));
    }
    std::string operator()(const caveat::JobsBeside& jobs) const {
        return fmt::format(
            "This report leaves out {} that ran at the same time as this one and logged no steps.",
            formatCount(jobs.count, "job"));
    }
    std::string operator()(const caveat::NotesOfOtherRun& notes) const {
        return fmt::format(
            "Other logs lay at this path when you saved notes or settings for it, so those are not "
            "used. They come back when you open those logs, and are kept in {}.",
            notes.file);
    }
};

/// Has a case for each kind of `Caveat` that `CaveatWriter` words as a request to the user.
struct ReaderCaveatWriter {
    const Report* report;

    template <class Other>
    std::string operator()(const Other& other) const {
        return withoutFlags(CaveatWriter{report}(other));
    }
    std::string operator()(caveat::Plain plain) const {
        using enum caveat::Plain;
        static const std::map<caveat::Plain, const char*> sentences{
            {DefaultGpu, "The logs do not name the GPU, so MFU assumes the cluster's usual one."},
            {TracesOnly, "There are only profiler traces, so this report covers only the traced "
                         "time, and shows no failures or checkpoints."},
            {ZonelessTimes,
             "The logs do not name their time zone, so their times are taken to be UTC."},
            {SavesInvisible, "Badput found no checkpoints in the logs, which may not mention them. "
                             "Any work that was not saved is lost, but the figures here count it "
                             "as kept."}};
        return sentences.contains(plain) ? sentences.at(plain)
                                         : withoutFlags(CaveatWriter{report}(plain));
    }
    std::string operator()(const caveat::SilentLog& /*log*/) const {
        return "The log just stops, so the time since its last line is not counted.";
    }
    std::string operator()(const MissingForMfu& missing) const {
        return fmt::format("MFU is unknown. To work it out, Badput would need to know {}.",
                           withoutFlags(describeMissing(missing)));
    }
    std::string operator()(const caveat::InferredSteps& steps) const {
        return fmt::format(
            "The trace does not mark its steps, so each repeat of {} is taken for one.",
            inQuotes(steps.mark));
    }
    std::string operator()(caveat::SeveralExperiments /*several*/) const {
        return fmt::format(
            "The logs hold {} experiments, and this report is only about number {}, {}.",
            report->experiments.size(), report->chosenExperiment + 1,
            inQuotes(report->experiments[report->chosenExperiment].name));
    }
    std::string operator()(const caveat::NotesOfOtherRun& /*notes*/) const { return {}; }
};

} // namespace

std::vector<std::string> describeCaveatsToReader(const Report& report) {
    std::vector<std::string> sentences(report.caveats.size());
    std::ranges::transform(report.caveats, sentences.begin(), [&](const Caveat& caveat) {
        return std::visit(ReaderCaveatWriter{&report}, caveat);
    });
    std::erase(sentences, "");
    return sentences;
}

std::vector<std::string> describeCaveats(const Report& report) {
    std::vector<std::string> sentences(report.caveats.size());
    std::ranges::transform(report.caveats, sentences.begin(), [&](const Caveat& caveat) {
        return std::visit(CaveatWriter{&report}, caveat);
    });
    return sentences;
}

std::string withoutFlags(std::string sentences) {
    static const RE2 example(R"( \((?:for example )?`--[^)]*\))");
    RE2::GlobalReplace(&sentences, example, "");
    return sentences;
}

std::string describeMissing(const MissingForMfu& missing) {
    static const std::map<MfuInput, const char*> words{
        {MfuInput::Gpus, "the number of GPUs (for example `--set gpus=512`)"},
        {MfuInput::GpusFromStart,
         "the number of GPUs that the run started with (for example `--set gpus=512`)"},
        {MfuInput::Tokens,
         "the size of a batch (for example `--set global_batch=1024 --set seq_len=4096`)"},
        {MfuInput::ActiveParams,
         "the number of parameters that one token uses (for example `--set active_params=37B`)"},
        {MfuInput::Flops,
         "the size of the model and the batch (for example `--set params=70B --set "
         "global_batch=1024 --set seq_len=4096`, or `--set flops_per_step=1.8e18`)"},
        {MfuInput::Steps,
         "the name of the range that marks a step in the trace (`--set step_pattern=NAME`)"}};
    std::vector<std::string> parts(missing.inputs.size());
    std::ranges::transform(missing.inputs, parts.begin(), [&](MfuInput input) {
        return input == MfuInput::Peak ? missingPeak(missing) : words.at(input);
    });
    if (parts.size() > 1) {
        parts.back().insert(0, "and ");
    }
    return fmt::format("{}", fmt::join(parts, parts.size() > 2 ? "; " : ", "));
}

std::string describeMfu(const Report& report) {
    const auto loggedMfu = report.logged.mfu ? report.logged.mfu : report.logged.impliedMfu;
    if (report.goodput.model && report.flopsFromLog) {
        return fmt::format(
            "MFU is {} over all kept steps, from the TFLOP/s that the log prints.{}",
            formatPercent(report.goodput.model),
            report.formulaMfu
                ? fmt::format(
                      " The usual formula counts the model's work differently, and would give {}.",
                      formatPercent(report.formulaMfu))
                : " That figure is too high if the framework counts recomputed work in it.");
    }
    if (report.goodput.model) {
        return fmt::format(
            "MFU is {}, counting a step's FLOPs as {}.{}{}", formatPercent(report.goodput.model),
            report.flopsFormula,
            report.flopsOmitAttention
                ? " That leaves out attention, because the model's layers, hidden size or sequence "
                  "length are unknown, so the true MFU is higher."
                : "",
            loggedMfu ? fmt::format(" The log's own figure is {}.", formatPercent(loggedMfu)) : "");
    }
    if (report.impossibleMfu) {
        return CaveatWriter{&report}(caveat::ImpossibleMfu{*report.impossibleMfu});
    }
    return report.missingForMfu.empty() ? "MFU is unknown, because no step was kept."
                                        : CaveatWriter{&report}(report.missingForMfu);
}

std::vector<ReportedProblem> problemsOfSettings(const Report& report) {
    std::vector<ReportedProblem> problems;
    for (const auto& [ignored, used] : report.history->settings.conflicts()) {
        problems.push_back(
            {report.fileOf(ignored.where.source), ignored.where,
             fmt::format(R"({0} is {1} here, but {2} elsewhere, which is used instead. Give each )"
                         R"(run record a "ts" from which it holds, or use --set {0}=VALUE)",
                         ignored.key, inQuotes(ignored.value), inQuotes(used))});
    }
    if (report.impossibleMfu) {
        problems.push_back(impossibleMfuProblem(*report.impossibleMfu, report));
    }
    return problems;
}

} // namespace badput
