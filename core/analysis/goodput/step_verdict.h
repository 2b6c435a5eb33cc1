#pragma once

#include "core/analysis/goodput/losses.h"

namespace badput {

struct Report;

/// What limits a healthy step, and what to try first.
struct StepVerdict {
    std::string bound; ///< A key of `bounds` in resources/advice.json; empty without a trace.
    std::optional<LossId> largest;
    Share share = 0; ///< Of the healthy step, for all the bars of that bound.
    std::string finding;
    std::string advice;
    std::optional<std::pair<Share, Share>> usualMfu;
    std::string comparison; ///< Of the MFU with the usual band.
};

StepVerdict judgeStep(const Report& report);

/// What to try against a loss inside the step, or nothing.
std::string adviceAgainst(LossId id);

} // namespace badput
