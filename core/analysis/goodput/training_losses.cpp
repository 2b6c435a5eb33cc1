#include "core/analysis/goodput/training_losses.h"

#include "core/analysis/goodput/profile_split.h"
#include "core/analysis/goodput/step_verdict.h"
#include "core/analysis/history/evidence.h"
#include "core/model/units.h"

#include <fmt/format.h>

namespace badput {
namespace {

Amount totalOf(const std::vector<Occurrence>& occurrences) {
    Amount sum;
    for (const Occurrence& occurrence : occurrences) {
        sum += occurrence.amount;
    }
    return sum;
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
        auto byProfiles = splitByProfiles(*history_, *tally_);
        const bool profiled = byProfiles.has_value();
        if (byProfiles) {
            takeProfiles(std::move(*byProfiles));
        } else {
            splitByStepParts();
            estimateBubble();
        }
        const Amount left = training_ - fitKnownLosses();
        if (tally_->useful && !profiled) {
            addUnprofiled(left - *tally_->useful);
        }
        addResult(tally_->useful.value_or(left), profiled);
        std::vector<Loss> losses;
        for (auto& [id, loss] : losses_) {
            loss.id = id;
            for (Occurrence& occurrence : loss.occurrences) {
                std::string& advice = occurrence.cause.advice;
                advice = advice.empty() ? adviceAgainst(id) : advice;
            }
            losses.push_back(std::move(loss));
        }
        return losses;
    }

private:
    /// Takes up to `weight` out of a loss, evenly from its occurrences, and returns what is still
    /// owed.
    double takeFrom(LossId id, double weight, const char* note = nullptr) {
        Loss& loss = losses_[id];
        const double held = totalOf(loss.occurrences).weight;
        const double taken = std::clamp(weight, 0.0, held);
        for (Occurrence& occurrence : loss.occurrences) {
            occurrence.amount = occurrence.amount * (taken > 0 ? 1 - taken / held : 1);
        }
        if (note != nullptr && taken > held * 1e-9) {
            loss.basis = Basis::Estimated;
            loss.basisNote = note;
        }
        return weight - taken;
    }

    void takeProfiles(ProfileSplit split) {
        for (auto& [id, occurrences] : split.occurrences) {
            losses_[id] = {id, {}, {}, split.basis, split.basisNote, std::move(occurrences)};
        }
        if (!tally_->useful) {
            // How much of the matrix time was needed is unknown, so all of it is left as the
            // result.
            matrixWork_ = std::move(losses_[LossId::KernelInefficiency].occurrences);
            losses_.erase(LossId::KernelInefficiency);
            return;
        }
        // The model's FLOPs were done in matrix kernels or, where those are too few, in others.
        const char* note = "less the time that the model's FLOPs need beyond the matrix kernels";
        double owed = takeFrom(LossId::KernelInefficiency, tally_->useful->weight);
        for (const LossId id : {LossId::Unclassified, LossId::Precision, LossId::MemoryBound}) {
            owed = takeFrom(id, owed, note);
        }
    }

    /// A step's logged "comm" may hold the bubble, so that gives way where nothing else is left.
    void estimateBubble() {
        for (std::size_t i = 0; i < tally_->attempts.size(); ++i) {
            const AttemptTally& attempt = tally_->attempts[i];
            const Settings& settings =
                history_->settings.at(history_->attempts[i].range.middle()).settings;
            const double waits = settings.number("pp").value_or(1) - 1;
            const auto microbatches = settings.number("microbatches");
            if (waits <= 0 || !microbatches || attempt.training.empty()) {
                continue;
            }
            const double stages = settings.number("virtual_stages").value_or(1);
            const Share bubble = waits / (stages * *microbatches + waits);
            Cause cause{fmt::format("Steps of attempt {}", i + 1),
                        fmt::format("With {} stages, {} virtual and {} microbatches, the schedule "
                                    "leaves each GPU idle for {} of a step.",
                                    waits + 1, stages, *microbatches, formatPercent(bubble))};
            for (const char* key : {"pp", "microbatches"}) {
                citeSetting(settings, key, cause);
            }
            citeOneStep(cause);
            Loss& loss = losses_[LossId::PipelineBubble];
            loss.basis = Basis::Estimated;
            loss.basisNote = "as (pp - 1) / (virtual_stages x microbatches + pp - 1)";
            loss.occurrences.push_back(
                {cause.title, attempt.healthy * bubble, attempt.training, cause});
        }
        if (losses_.contains(LossId::PipelineBubble)) {
            takeFrom(LossId::OtherComm, knownLosses().weight - room(),
                     "less the part that the bubble explains");
        }
    }

    Amount knownLosses() const {
        Amount sum;
        for (const auto& entry : losses_) {
            sum += totalOf(entry.second.occurrences);
        }
        return sum;
    }

    double room() const {
        return std::max(0.0, (training_ - tally_->useful.value_or(Amount())).weight);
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
        if (const double known = knownLosses().weight; known > room() + training_.weight * 1e-9) {
            for (auto& [id, loss] : losses_) {
                takeFrom(id, totalOf(loss.occurrences).weight * (1 - room() / known),
                         "scaled down to leave the time that the model's FLOPs need");
            }
        }
        return knownLosses();
    }

    static void citeSetting(const Settings& settings, const char* key, Cause& cause) {
        const Setting* setting = settings.find(key);
        if (setting != nullptr && setting->where &&
            std::ranges::count(cause.evidence, *setting->where, &Evidence::where) == 0) {
            cause.evidence.push_back({*setting->where, "The settings",
                                      fmt::format("{} = {}", key, settingText(setting->value))});
        }
    }

    void citeOneStep(Cause& cause) const {
        const auto withSteps = std::ranges::find_if(history_->attempts, [&](const Attempt& a) {
            return !a.logged.empty() && a.range.overlaps(tally_->window);
        });
        if (withSteps != history_->attempts.end()) {
            citeIfAny(cause, &withSteps->logged[withSteps->logged.size() / 2], "One of the steps");
        }
    }

    void citeFlopsAndPeak(Cause& cause) const {
        const Settings& settings = history_->settings.at(tally_->window.end - Duration(1)).settings;
        for (const char* key :
             {"flops_per_step", "active_params", "params", "peak_tflops", "gpu"}) {
            citeSetting(settings, key, cause);
        }
        citeOneStep(cause);
    }

    void addUnprofiled(const Amount& rest) {
        Cause cause{"Step time beyond the model's FLOPs at peak",
                    "Without a profiler trace, nothing says how this time divides among kernels, "
                    "communication and idling.",
                    "Add a PyTorch profiler trace or an Nsight Systems export of a few steps to "
                    "the folder."};
        citeFlopsAndPeak(cause);
        losses_[LossId::Unprofiled].occurrences.push_back({cause.title, rest, ranges_, cause});
    }

    void addResult(const Amount& useful, bool profiled) {
        Loss& result = losses_[LossId::Useful];
        Cause cause{"Model FLOPs of the kept steps", std::string(describe(LossId::Useful).meaning)};
        if (!tally_->useful) {
            result.title = profiled ? "Matrix time" : "Time left";
            result.basis = Basis::Estimated;
            result.basisNote = "the time left after the known losses, since MFU is unknown";
            cause = {
                "Time left after the known losses",
                "This is an upper bound on goodput: how well the GPUs used this time is unknown.",
                "Give the model's FLOPs and the GPUs' peak in the run's settings."};
        }
        if (!matrixWork_.empty()) {
            cause.evidence = matrixWork_.front().cause.evidence;
        }
        citeFlopsAndPeak(cause);
        result.occurrences.push_back({cause.title, useful, ranges_, cause});
    }

    const History* history_;
    const Tally* tally_;
    Amount training_;
    std::vector<TimeRange> ranges_;
    std::map<LossId, Loss> losses_;
    std::vector<Occurrence> matrixWork_;
};

} // namespace

std::vector<Loss> trainingLosses(const History& history, const Tally& tally) {
    return TrainingSplit(history, tally).split();
}

} // namespace badput
