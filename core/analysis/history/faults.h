#pragma once

#include "core/model/records.h"

namespace badput {

enum class Category : std::uint8_t {
    Unknown,
    Hang,
    Gpu,
    GpuMemory,
    Nvlink,
    Network,
    Host,
    Storage,
    Oom,
    Software,
    Numerics,
    Scheduler,
    User,
};
template <>
struct Names<Category> {
    static constexpr std::array values{"unknown",  "hang",      "gpu",     "gpu_memory", "nvlink",
                                       "network",  "host",      "storage", "oom",        "software",
                                       "numerics", "scheduler", "user"};
};

std::string_view titleOf(Category category);

enum class Role : std::uint8_t {
    Primary,
    Response,     ///< A primary fault, unless it answers a hang.
    Fallback,     ///< A primary fault, unless it follows a timeout or a precise one exists.
    Unrecognised, ///< Matches no signature and names no category.
    Timeout,      ///< The symptom of waiting for another rank.
    Symptom,
    Harmless,
};
template <>
struct Names<Role> {
    static constexpr std::array values{"primary", "response", "fallback", "unrecognised",
                                       "timeout", "symptom",  "harmless"};
};

/// One entry of resources/fault_signatures.json.
struct Signature {
    std::string title;
    std::string label; ///< Short enough for the timeline.
    std::string advice;
    Category category = Category::Unknown;
    Role role = Role::Primary;
    std::optional<Status> status; ///< How an attempt that shows it ended.
    bool echoes = false;          ///< Healthy peers report it too.
    bool bystander = false;       ///< Its reporter is not the culprit.
};

struct Fault {
    FaultRecord record;
    const Signature* signature = nullptr;
    Category category = Category::Unknown;
    Role role = Role::Unrecognised;
    std::string namedHost; ///< The culprit, where the message itself names one.

    std::string title() const;
    std::string label() const;
};

/// In order of time, without duplicates.
std::vector<Fault> classifyFaults(std::vector<FaultRecord> records);

} // namespace badput
