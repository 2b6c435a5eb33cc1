#include "core/analysis/goodput/training_losses.h"

#include "core/analysis/history/evidence.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {
namespace {

std::string gpuName(const Profile& profile) {
    return fmt::format("rank {}{}, GPU {}{}", profile.rank, profile.rankGuessed ? " (guessed)" : "",
                       profile.gpu.device,
                       profile.gpu.host.empty() ? "" : " of " + profile.gpu.host);
}

Evidence citeSpan(const Profile& profile, const ActivityExample& example) {
    static constexpr std::array kinds{"kernel", "copy", "fill", "graph"};
    const bool idle = example.activity >= Activity::HostIdle;
    return {{profile.gpu.source, example.row},
            fmt::format("{} {} this {}", formatDuration(example.range.length()),
                        idle ? "idle before" : "in", kinds.at(indexOf(example.kind))),
            fmt::format("{} at {}", example.name, formatTime(example.range.begin, 6)),
            {},
            false,
            example.range};
}

class TrainingSplit {
public:
    TrainingSplit(const History& history, const Tally& tally)
        : history_(&history), tally_(&tally), training_(tally.healthy()) {
        for (const AttemptTally& attempt : tally.attempts) {
            ranges_.insert(ranges_.end(), attempt.training.begin(), attempt.training.end());
        }
    }

    std::vector<Loss> split() {
        const bool profiled = splitByProfiles();
        if (!profiled) {
            splitByStepParts();
        }
        const Amount left = training_ - fitKnownLosses();
        if (tally_->useful) {
            addRest(profiled, left - *tally_->useful);
        }
        addResult(tally_->useful.value_or(left));
        std::vector<Loss> losses;
        for (auto& [id, loss] : losses_) {
            loss.id = id;
            losses.push_back(std::move(loss));
        }
        return losses;
    }

private:
    /// A trace beside a step log stands for all its steps; alone, only the window's part counts.
    PerEnum<Activity, Duration> activityOf(const Profile& profile) {
        PerEnum<Activity, Duration> sums;
        for (const ActivitySlice& slice : profile.slices) {
            const TimeRange inside =
                history_->traceOnly ? slice.range.clippedTo(tally_->window) : slice.range;
            if (inside.empty()) {
                continue;
            }
            cutsSlice_ = cutsSlice_ || inside != slice.range;
            for (const Activity activity : allOf<Activity>()) {
                sums[activity] +=
                    scaled(slice.time[activity], ratio(inside.length(), slice.range.length()));
            }
        }
        return sums;
    }

    std::optional<LossId> lossOfActivity(Activity activity) const {
        switch (activity) {
        case Activity::Comm: return LossId::OtherComm;
        case Activity::Copy: return LossId::Memcpy;
        case Activity::HostIdle: return LossId::HostOverhead;
        case Activity::LaunchIdle: return LossId::LaunchOverhead;
        case Activity::OtherIdle: return LossId::Unprofiled;
        // The model's FLOPs may have been done inside a graph.
        case Activity::Graph:
            return tally_->useful ? std::nullopt : std::optional(LossId::Unclassified);
        case Activity::Compute: break;
        }
        return std::nullopt;
    }

    Occurrence profileOccurrence(const Profile& profile, Activity activity, Duration time,
                                 Share share) const {
        static constexpr std::array doing{"computed",
                                          "ran CUDA graphs that were traced whole",
                                          "only communicated",
                                          "only copied or filled memory",
                                          "sat idle until the host issued a launch",
                                          "sat idle after a launch was issued",
                                          "sat idle before work whose launch is not in the trace"};
        Occurrence occurrence{gpuName(profile), training_ * share, {}, {}};
        occurrence.title[0] = 'R';
        Cause& cause = occurrence.cause;
        cause.title = occurrence.title;
        cause.explanation = fmt::format("In the trace this GPU {} for {}.",
                                        doing.at(indexOf(activity)), formatDuration(time));
        if (activity == Activity::Graph) {
            cause.advice = "Capture with --cuda-graph-trace=node to see the kernels inside.";
        }
        for (const ActivityExample& example : profile.examples) {
            if (example.activity == activity &&
                (!history_->traceOnly || example.range.overlaps(tally_->window))) {
                cause.evidence.push_back(citeSpan(profile, example));
            }
        }
        if (cause.evidence.empty()) {
            cause.evidence.push_back(
                {{profile.gpu.source, 0}, "The trace", formatRange(profile.range)});
        }
        for (const ActivitySlice& slice : profile.slices) {
            if (slice.time[activity] > Duration() && slice.range.overlaps(tally_->window)) {
                appendRange(occurrence.ranges, slice.range.clippedTo(tally_->window), {});
            }
        }
        return occurrence;
    }

    bool splitByProfiles() {
        std::vector<PerEnum<Activity, Duration>> sums;
        Duration traced{};
        for (const Profile& profile : history_->profiles) {
            for (const Duration time : sums.emplace_back(activityOf(profile)).values) {
                traced += time;
            }
        }
        if (traced == Duration()) {
            return false;
        }
        if (!history_->traceOnly) {
            profileBasis_ = Basis::Extrapolated;
            profileNote_ = fmt::format("from {} of GPU time traced on {}", formatDuration(traced),
                                       formatCount(std::ssize(sums), "GPU"));
        } else if (cutsSlice_) {
            profileBasis_ = Basis::Estimated;
            profileNote_ = "pro rata where the window cuts a slice of the trace";
        }
        for (std::size_t i = 0; i < sums.size(); ++i) {
            for (const Activity activity : allOf<Activity>()) {
                const Duration time = sums[i][activity];
                if (const auto id = lossOfActivity(activity); id && time > Duration()) {
                    profileLoss(*id).occurrences.push_back(profileOccurrence(
                        history_->profiles[i], activity, time, ratio(time, traced)));
                }
            }
        }
        return true;
    }

    Loss& profileLoss(LossId id) {
        Loss& loss = losses_[id];
        loss.basis = profileBasis_;
        loss.basisNote = profileNote_;
        return loss;
    }

    void splitByStepParts() {
        for (std::size_t i = 0; i < tally_->attempts.size(); ++i) {
            const AttemptTally& attempt = tally_->attempts[i];
            const auto add = [&](LossId id, const StepPart& part, const char* key) {
                if (part.largest == nullptr) {
                    return;
                }
                Cause cause{
                    fmt::format("Steps of attempt {}", i + 1),
                    fmt::format(R"(The ranks' mean "{}" time in kept steps, less any slowdown.)",
                                key)};
                citeIfAny(cause, part.largest,
                          "The step with the most: " + formatDuration(part.largestTime));
                losses_[id].occurrences.push_back(
                    {cause.title, part.amount, attempt.training, cause});
            };
            add(LossId::DataWait, attempt.data, "data");
            add(LossId::OtherComm, attempt.comm, "comm");
        }
    }

    /// The losses cannot take time that the model's FLOPs need. If they would, they overlapped.
    Amount fitKnownLosses() {
        const auto total = [&] {
            Amount sum;
            for (const auto& entry : losses_) {
                for (const Occurrence& occurrence : entry.second.occurrences) {
                    sum += occurrence.amount;
                }
            }
            return sum;
        };
        const double room = std::max(0.0, (training_ - tally_->useful.value_or(Amount())).weight);
        if (const double known = total().weight; known > room) {
            for (auto& [id, loss] : losses_) {
                loss.basis = Basis::Estimated;
                loss.basisNote = "scaled down to leave the time that the model's FLOPs need";
                for (Occurrence& occurrence : loss.occurrences) {
                    occurrence.amount = occurrence.amount * (room / known);
                }
            }
        }
        return total();
    }

    void citeFlopsAndPeak(Cause& cause) const {
        const Settings& settings = history_->settings.at(tally_->window.end - Duration(1)).settings;
        for (const char* key :
             {"flops_per_step", "active_params", "params", "peak_tflops", "gpu"}) {
            const Setting* setting = settings.find(key);
            if (setting != nullptr && setting->where &&
                std::ranges::count(cause.evidence, *setting->where, &Evidence::where) == 0) {
                cause.evidence.push_back(
                    {*setting->where, "The settings",
                     fmt::format("{} = {}", key, settingText(setting->value))});
            }
        }
        const auto withSteps = std::ranges::find_if(history_->attempts, [&](const Attempt& a) {
            return !a.logged.empty() && a.range.overlaps(tally_->window);
        });
        if (withSteps != history_->attempts.end()) {
            citeIfAny(cause, &withSteps->logged[withSteps->logged.size() / 2], "One of the steps");
        }
    }

    void addRest(bool profiled, const Amount& rest) {
        Cause cause{"Step time beyond the model's FLOPs at peak",
                    "Without a profiler trace, nothing says how this time divides among kernels, "
                    "communication and idling.",
                    "Add an Nsight Systems export of a few steps to the folder."};
        if (profiled) {
            cause.explanation =
                "The GPUs were computing, but for longer than the model's FLOPs need at peak.";
            cause.advice.clear();
            for (const ActivityExample& example : history_->profiles.front().examples) {
                if (example.activity <= Activity::Graph) {
                    cause.evidence.push_back(citeSpan(history_->profiles.front(), example));
                }
            }
        }
        citeFlopsAndPeak(cause);
        (profiled ? profileLoss(LossId::Unclassified) : losses_[LossId::Unprofiled])
            .occurrences.push_back({cause.title, rest, ranges_, cause});
    }

    void addResult(const Amount& useful) {
        Loss& result = losses_[LossId::Useful];
        Cause cause{"Model FLOPs of the kept steps", std::string(describe(LossId::Useful).meaning)};
        if (!tally_->useful) {
            result.title = history_->profiles.empty() ? "Time left" : "Compute time";
            result.basis = Basis::Estimated;
            result.basisNote = "the time left after the known losses, since MFU is unknown";
            cause = {
                "Time left after the known losses",
                "This is an upper bound on goodput: how well the GPUs used this time is unknown.",
                "Give the model's FLOPs and the GPUs' peak in the run's settings."};
        }
        citeFlopsAndPeak(cause);
        result.occurrences.push_back({cause.title, useful, ranges_, cause});
    }

    const History* history_;
    const Tally* tally_;
    Amount training_;
    std::vector<TimeRange> ranges_;
    std::map<LossId, Loss> losses_;
    Basis profileBasis_ = Basis::Measured;
    std::string profileNote_;
    bool cutsSlice_ = false;
};

} // namespace

std::vector<Loss> trainingLosses(const History& history, const Tally& tally) {
    return TrainingSplit(history, tally).split();
}

} // namespace badput
