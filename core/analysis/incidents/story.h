#pragma once

#include "core/analysis/goodput/losses.h"

namespace badput {

/// One incident from its last checkpoint until the job had made up for it.
struct Story {
    struct Part {
        std::string name;
        State state = State::Unknown;
        TimeRange range;
        std::optional<Amount> cost; ///< None for what the incident is not charged.
    };
    struct Moment {
        std::string name;
        Time time;
        bool estimated = false;
    };

    TimeRange range;
    std::vector<Part> parts;
    std::vector<Moment> moments;
};

Story tellStory(const History& history, std::size_t incident);

} // namespace badput
