#pragma once

#include "core/analysis/goodput/tally.h"

namespace badput {

/// How the traced GPUs spent their time, applied to the healthy training time of a window.
struct ProfileSplit {
    Basis basis = Basis::Measured;
    std::string basisNote;
    /// An occurrence for each GPU and activity. Matrix work stands under `KernelInefficiency`, with
    /// the model's FLOPs still in it.
    std::map<LossId, std::vector<Occurrence>> occurrences;
};

/// Nothing if no trace bears on the window.
std::optional<ProfileSplit> splitByProfiles(const History& history, const Tally& tally);

/// "Rank 3, GPU 3 of node001"
std::string describeGpu(const Profile& profile);

} // namespace badput
