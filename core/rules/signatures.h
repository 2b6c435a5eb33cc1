#pragma once

#include "core/model/records.h"

#include <memory>

namespace re2 {
class RE2;
} // namespace re2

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

/// Whether a fault of this kind lies with one machine.
constexpr bool isHardware(Category category) {
    return category >= Category::Gpu && category <= Category::Host;
}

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

enum class Persistence : std::uint8_t {
    Unknown,
    Transient,
    OnHost, ///< Until its host is repaired or left out.
    Persistent,
};
template <>
struct Names<Persistence> {
    static constexpr std::array values{"unknown", "transient", "on_host", "persistent"};
};

/// One entry of resources/fault_signatures.json, or of the user's file.
struct Signature {
    std::string title;
    std::string label; ///< Short enough for the timeline.
    std::string advice;
    Category category = Category::Unknown;
    Role role = Role::Primary;
    Persistence lasts = Persistence::Unknown;
    std::optional<Status> status; ///< How an attempt that shows it ended.
    bool echoes = false;          ///< Healthy peers report it too.
    bool bystander = false;       ///< Its reporter is not the culprit.
    bool general = false;         ///< It matches any exception, so a log's prose can look like it.
    std::string pattern;
};

class SignatureTable {
public:
    /// Throws `Error` if the user's file cannot be used.
    static std::shared_ptr<const SignatureTable> current();

    explicit SignatureTable(std::vector<Signature> signatures);

    /// The first that matches, or null. `namedHost` gets what its pattern captures.
    const Signature* find(std::string_view message, std::string* namedHost = nullptr) const;
    /// A pattern that matches wherever any signature does.
    const std::string& anyPattern() const { return anyPattern_; }

private:
    struct Patterns;

    std::vector<Signature> signatures_;
    std::shared_ptr<Patterns> patterns_;
    std::string anyPattern_;
};

} // namespace badput
