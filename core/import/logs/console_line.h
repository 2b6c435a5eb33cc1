#pragma once

#include "core/model/identifiers.h"
#include "core/model/maybe.h"
#include "core/model/time.h"

#include <optional>
#include <string>

namespace badput {

/// Who printed a line, as far as the launchers' prefixes tell.
struct Speaker {
    Maybe<std::int32_t> task;  ///< Slurm's: a rank or a node.
    Maybe<std::int32_t> local; ///< The rank on its node.
    Maybe<Rank> rank;
    std::string_view host; ///< Or a pod.

    bool labelled() const { return task || local || rank; }
};

struct Stamp {
    Time reading;                 ///< As the clock showed it.
    std::optional<Duration> zone; ///< Its offset from UTC, where the text gives one.
    bool local = true;            ///< False for a time in UTC that says nothing of the site's zone.
    bool yearless = false;
    bool banner = false; ///< As `date` prints it.
    std::size_t end = 0; ///< Of its text.
};

struct ConsoleLine {
    Speaker speaker;
    std::string_view text; ///< Without the prefixes.
    std::optional<Stamp> stamp;
};

/// `line` itself, or a copy in `scratch` without its colour codes and NULs.
std::string_view withoutColour(std::string_view line, std::string& scratch);
/// Takes off the prefixes of Kubernetes, Ray, mpirun, pdsh, srun, torchrun and PyTorch.
ConsoleLine peelLine(std::string_view line);
/// A date and time that begins within the first `reach` bytes.
std::optional<Stamp> findStamp(std::string_view text, std::size_t reach);

/// Visits the parts of a line that carriage returns separate, as progress bars print them.
template <class Visit>
void forEachRewrite(std::string_view line, Visit visit) {
    for (std::size_t end = 0; !line.empty(); line.remove_prefix(std::min(end + 1, line.size()))) {
        end = std::min(line.find('\r'), line.size());
        if (end > 0) {
            visit(line.substr(0, end));
        }
    }
}

} // namespace badput
