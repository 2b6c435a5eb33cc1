#include "core/analysis/goodput/profile_split.h"

#include "core/analysis/history/gpu_peaks.h"
#include "core/analysis/statistics.h"
#include "core/model/text.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {
namespace {

struct ActivityWords {
    LossId loss;
    std::string_view doing;
};

const ActivityWords& wordsOf(Activity activity) {
    using enum LossId;
    using W = ActivityWords;
    static constexpr std::array words{
        W{KernelInefficiency, "ran matrix kernels of no known precision"},
        W{KernelInefficiency, "ran matrix kernels in FP8"},
        W{KernelInefficiency, "ran matrix kernels in 16 bits"},
        W{KernelInefficiency, "ran matrix kernels in TF32"},
        W{KernelInefficiency, "ran matrix kernels in FP32"},
        W{MemoryBound, "ran norms, elementwise and optimizer kernels"},
        W{Unclassified, "ran kernels of no known kind"},
        W{Unclassified, "ran CUDA graphs that were traced whole"},
        W{TpComm, "was only in tensor-parallel collectives"},
        W{DpComm, "was only in data-parallel collectives"},
        W{CpComm, "was only in context-parallel collectives"},
        W{EpComm, "was only in expert-parallel collectives"},
        W{OtherComm, "was only in collectives of no known axis"},
        W{PipelineBubble, "only sent to or waited for another pipeline stage"},
        W{Memcpy, "only copied or filled memory"},
        W{DataWait, "sat idle while the host waited for its data loader"},
        W{HostOverhead, "sat idle in a pause for Python's garbage collection (GC)"},
        W{HostOverhead, "sat idle until the host issued more work"},
        W{LaunchOverhead, "sat idle after a launch was issued"},
        W{Unprofiled, "sat idle before work whose launch is not in the trace"}};
    static_assert(words.size() == countOf<Activity>);
    return words.at(indexOf(activity));
}

Evidence citeExample(const ActivityExample& example, std::size_t profile) {
    const std::string length = formatDuration(example.range.length());
    const std::string name = shortened(example.name, 300);
    Evidence evidence{example.where, length + " in " + std::string(bareKernelName(example.name)),
                      name};
    if (isIdle(example.activity)) {
        evidence.note = length + " idle";
        evidence.text =
            (example.host.empty() ? "" : "host in " + example.host + "; ") + "then " + name;
    }
    evidence.span = SpanPlace{profile, example.range};
    return evidence;
}

class ProfileSplitter {
public:
    ProfileSplitter(const History& history, const Tally& tally)
        : history_(&history), tally_(&tally),
          capacity_(&history.settings.at(tally.window.end - Duration(1))) {
        for (const AttemptTally& attempt : tally.attempts) {
            training_.insert(training_.end(), attempt.training.begin(), attempt.training.end());
        }
    }

    std::optional<ProfileSplit> split() {
        const std::vector<Profile>& profiles = history_->traces->profiles;
        // A process without a GPU says nothing about the GPUs of the others.
        const bool anyGpu = !std::ranges::all_of(profiles, &Profile::hostOnly);
        std::vector<PerEnum<Activity, Duration>> sums(profiles.size());
        Duration traced{};
        for (std::size_t i = 0; i < profiles.size(); ++i) {
            if (!profiles[i].hostOnly || (!anyGpu && history_->traceOnly)) {
                traced += addSlices(profiles[i], sums[i]);
            }
        }
        if (traced == Duration()) {
            return std::nullopt;
        }
        stateBasis(traced);
        const Amount healthy = tally_->healthy();
        for (std::size_t i = 0; i < sums.size(); ++i) {
            for (const Activity activity : allOf<Activity>()) {
                if (const Duration time = sums[i][activity]; time > Duration()) {
                    add(occurrenceOf(i, activity, time, healthy * ratio(time, traced)), activity);
                }
            }
        }
        return std::move(split_);
    }

private:
    /// A trace beside a step log stands for all its steps; alone, only the window's part counts.
    Duration addSlices(const Profile& profile, PerEnum<Activity, Duration>& sums) {
        Duration all{};
        for (const ActivitySlice& slice : profile.slices) {
            const TimeRange inside =
                history_->traceOnly ? slice.range.clippedTo(tally_->window) : slice.range;
            cutsSlice_ = cutsSlice_ || (!inside.empty() && inside != slice.range);
            for (std::size_t i = 0; i < sums.values.size() && !inside.empty(); ++i) {
                const Duration part = inside == slice.range
                                          ? slice.time.values[i]
                                          : scaled(slice.time.values[i],
                                                   ratio(inside.length(), slice.range.length()));
                sums.values[i] += part;
                all += part;
            }
        }
        return all;
    }

    void stateBasis(Duration traced) {
        if (history_->traceOnly) {
            split_.basis = cutsSlice_ ? Basis::Estimated : Basis::Measured;
            split_.basisNote =
                cutsSlice_ ? "pro rata where the window cuts a slice of the trace" : "";
            return;
        }
        std::vector<Rank> ranks;
        const Profile* longest = nullptr;
        for (const Profile& profile : history_->traces->profiles) {
            ranks.push_back(profile.rank);
            longest = longest == nullptr || profile.steps > longest->steps ? &profile : longest;
        }
        sortUnique(ranks);
        split_.basis = Basis::Extrapolated;
        split_.basisNote = fmt::format(
            "from {} of {}",
            longest->steps > 0 ? "profiled " + formatSteps(longest->firstStep,
                                                           longest->firstStep + longest->steps - 1)
                               : formatDuration(traced) + " of traces",
            formatRanks(ranks));
    }

    Occurrence occurrenceOf(std::size_t index, Activity activity, Duration time,
                            const Amount& amount) const {
        const Profile& profile = history_->traces->profiles[index];
        Occurrence occurrence{describeGpu(profile),
                              amount,
                              history_->traceOnly ? std::vector<TimeRange>() : training_,
                              {}};
        if (isMatrix(activity) || activity == Activity::Graph || activity == Activity::GcIdle) {
            occurrence.title += fmt::format(": {}", titleOf(activity));
        }
        Cause& cause = occurrence.cause;
        cause.title = occurrence.title;
        cause.explanation =
            fmt::format("In the trace this {} {} for {}.{}", profile.hostOnly ? "process" : "GPU",
                        wordsOf(activity).doing, formatDuration(time), toldBy(activity));
        if (activity == Activity::Graph) {
            cause.advice = "Capture with --cuda-graph-trace=node to see the kernels inside.";
        }
        if (activity == Activity::GcIdle) {
            cause.advice = "Switch automatic garbage collection off, and collect on all ranks at "
                           "the same step.";
        }
        constexpr std::size_t mostCited = 5;
        for (const ActivityExample& example : profile.examples) {
            if (example.activity == activity && cause.evidence.size() < mostCited &&
                (!history_->traceOnly || example.range.overlaps(tally_->window))) {
                cause.evidence.push_back(citeExample(example, index));
            }
        }
        if (cause.evidence.empty()) {
            cause.evidence.push_back(
                {{profile.gpu.source, 0}, "The trace", formatRange(profile.range)});
        }
        for (const ActivitySlice& slice : profile.slices) {
            if (history_->traceOnly && slice.time[activity] > Duration() &&
                slice.range.overlaps(tally_->window)) {
                appendRange(occurrence.ranges, slice.range.clippedTo(tally_->window), {});
            }
        }
        return occurrence;
    }

    std::string toldBy(Activity activity) const {
        const std::vector<CommGroup>& groups = history_->traces->groups;
        const auto group = std::ranges::find(groups, activity, &CommGroup::role);
        return group == groups.end() || activity == Activity::OtherComm
                   ? ""
                   : fmt::format(" The axis is told by {}.", group->evidence);
    }

    /// The peak of a matrix activity over the run's, if it is known and lower.
    std::optional<double> lowerPeakOf(Activity activity) const {
        const GpuPeaks* gpu = findGpu(capacity_->settings.text("gpu"));
        if (gpu == nullptr || !capacity_->peakFlops) {
            return std::nullopt;
        }
        const auto peak =
            gpu->tflops.find(activity == Activity::MatrixHalf ? "fp16" : nameOf(activity));
        const double relative =
            peak == gpu->tflops.end() ? 1 : peak->second * 1e12 / *capacity_->peakFlops;
        return relative < 0.98 ? std::optional(relative) : std::nullopt;
    }

    void add(Occurrence occurrence, Activity activity) {
        if (const auto peak = isMatrix(activity) ? lowerPeakOf(activity) : std::nullopt) {
            Occurrence& slower = split_.occurrences[LossId::Precision].emplace_back(occurrence);
            slower.amount = occurrence.amount * (1 - *peak);
            slower.cause.explanation +=
                fmt::format(" Their peak is {} of the run's{}.", formatPercent(peak),
                            capacity_->settings.find("precision") != nullptr
                                ? ", " + capacity_->settings.text("precision")
                                : "");
            occurrence.amount = occurrence.amount - slower.amount;
        }
        split_.occurrences[wordsOf(activity).loss].push_back(std::move(occurrence));
    }

    const History* history_;
    const Tally* tally_;
    const Capacity* capacity_;
    std::vector<TimeRange> training_;
    ProfileSplit split_;
    bool cutsSlice_ = false;
};

} // namespace

std::string describeGpu(const Profile& profile) {
    return fmt::format("Rank {}{}{}{}", profile.rank, profile.rankGuessed ? " (guessed)" : "",
                       profile.hostOnly ? "" : fmt::format(", GPU {}", profile.gpu.device),
                       profile.gpu.host.empty() ? "" : " on " + profile.gpu.host);
}

std::optional<ProfileSplit> splitByProfiles(const History& history, const Tally& tally) {
    return ProfileSplitter(history, tally).split();
}

} // namespace badput
