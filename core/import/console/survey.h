#pragma once

#include "core/import/text/scanned_text.h"
#include "core/io/input.h"
#include "core/io/spreadsheet.h"
#include "core/rules/dialect.h"

#include <functional>

/// Decides from a sample how a log is to be read, before it is read.
namespace badput {

struct Survey {
    std::shared_ptr<const std::vector<Dialect>> known; ///< Keeps the pointers below alive.
    std::vector<const Dialect*> dialects;              ///< Those that apply, the user's first.
    const Dialect* main = nullptr;                     ///< The one that names the log's format.
    std::optional<Rule> steps;
    bool sawSteps = false;
    std::optional<InferenceRecord> inference; ///< Set if no dialect gave `steps`.
    Pattern banner;                           ///< Inferred too; empty for none.
    bool bannerComesOnce = false;             ///< In each launch, and not from each rank.
    std::optional<Time> reference;            ///< A timestamp with a whole date.
    bool dayComesFirst = false; ///< Only the order of its dates shows that, and none by itself.
    std::optional<Doubt> doubt; ///< About the dates of a table.
    bool looksLikeLog = false;  ///< It has timestamps or progress bars, although it has no steps.
    bool console = true;        ///< Otherwise it is a file of metrics.

    std::string format() const;
    /// Two surveys with the same stamp read a log alike.
    std::string stamp() const;
};

using Dialects = std::shared_ptr<const std::vector<Dialect>>;

/// Reads as much of the start of the file as it takes to find the steps, up to a limit, without
/// moving `input`. Of a pipe, only the head can be used.
Survey surveyLog(Input& input, Dialects known);
Survey surveyLines(std::span<const ScannedLine> lines, Dialects known);

/// Whether a dialect recognises a file that begins so.
bool anyDialectClaims(std::string_view head, const Dialects& known);

/// Visits growing samples of a log until `visit` returns true. Its second argument says that the
/// sample is a full one, and that a later one would drop its start.
void sampleLog(Input& input, const std::function<bool(std::span<const ScannedLine>, bool)>& visit);

} // namespace badput
