#pragma once

#include "core/model/observations.h"
#include "core/rules/field_template.h"

#include <map>
#include <memory>

namespace re2 {
class RE2;
} // namespace re2

/// What one framework prints, and what each line means: docs/dialects.md.
namespace badput {

enum class LineKind : std::uint8_t {
    Step,
    StepValues, ///< More of the step that was logged last.
    Epoch,
    EpochEnds,
    Launch,
    Training,
    Resume,
    LoadBegins,
    LoadEnds,
    Save,
    SaveBegins,
    SaveScheduled,
    SaveStaged,
    SaveEnds,
    NothingSaved, ///< The launch has saved no checkpoint.
    Eval,
    EvalBegins,
    EvalEnds,
    End,
    Progress,
    Reached, ///< It names a step that is done, and the total.
    Settings,
};
template <>
struct Names<LineKind> {
    static constexpr std::array values{
        "step",        "step_values",    "epoch",       "epoch_ends", "launch",
        "training",    "resume",         "load_begins", "load_ends",  "save",
        "save_begins", "save_scheduled", "save_staged", "save_ends",  "nothing_saved",
        "eval",        "eval_begins",    "eval_ends",   "end",        "progress",
        "reached",     "settings"};
};

enum class LineField : std::uint8_t {
    Step,
    End,
    Start,
    Elapsed,
    Length,
    Loss,
    GlobalRank,
    Compute,
    Data,
    Comm,
    Tokens,
    Total,
    Epoch,
    Epochs,
    Rate,      ///< Steps a second.
    TimeOfDay, ///< A clock without a date.
    Tflops,
    Mfu,
    Memory,
    Folder,
    Runtime, ///< The length of a whole document, whose rows have no times.
};
template <>
struct Names<LineField> {
    static constexpr std::array values{
        "step",    "time",        "start",  "elapsed", "duration", "loss",   "rank",
        "compute", "data",        "comm",   "tokens",  "total",    "epoch",  "epochs",
        "rate",    "time_of_day", "tflops", "mfu",     "memory",   "folder", "runtime"};
};

/// Where a rule's fields are: in the text of a line, in a progress bar, or under keys.
enum class LineFormat : std::uint8_t { Text, Bar, Json, Csv };
template <>
struct Names<LineFormat> {
    static constexpr std::array values{"text", "bar", "json", "csv"};
};

/// A regular expression that is compiled when it is first used. An empty one matches anything.
class Pattern {
public:
    Pattern() : Pattern("") {}
    explicit Pattern(std::string text);

    const std::string& text() const;
    bool empty() const { return text().empty(); }
    const re2::RE2& compiled() const;
    bool isIn(std::string_view line) const;

private:
    struct Shared;
    std::shared_ptr<Shared> shared_;
};

/// One kind of line.
struct Rule {
    LineKind kind = LineKind::Step;
    LineFormat format = LineFormat::Text;
    Pattern pattern; ///< For a bar, of its label. Its named groups are fields or settings.
    Pattern unless;
    /// For text and bars. The first that fits counts.
    PerEnum<LineField, std::vector<FieldTemplate>> templates;
    PerEnum<LineField, std::vector<std::string>> keys; ///< The same for JSON and CSV.
    std::map<std::string, std::vector<FieldTemplate>> settings;
    PerEnum<LineField, std::optional<double>> units; ///< In seconds or GiB, for a bare number.

    StepStyle style;
    StepNumber stepOffset = 0;      ///< Is added to the step that the line names.
    StepNumber perStep = 1;         ///< What the counter rises by in one step.
    std::vector<StepNumber> totals; ///< If there are any, lines with another total are no steps.
    bool continued = false;         ///< A step's values follow on lines of their own.
    bool once = false; ///< Only one rank prints this line of a launch, so the next is a restart.
    std::string rows;  ///< For one JSON document, the key of its list of rows.
    Status status = Status::Completed;

    std::string example;
    std::string meaning; ///< What is read from the example, as "step=10 loss=2.5".
};

struct Dialect {
    std::string name;
    std::string format; ///< Public: reports show it in `sources`.
    std::string about;
    /// Finds a line that only this framework prints. Without one, the dialect applies to each log
    /// that has its step line or, if it has none, to every log.
    Pattern recognise;
    std::vector<Rule> rules;
    std::vector<std::string> readers; ///< Code for what a pattern cannot say.
    std::vector<std::string> uses;    ///< The dialects of what the framework is built on.
    /// Its rules cover all that the framework does, so a save that the log lacks did not happen.
    bool complete = false;
    /// Other programs' lines may match by chance, so its rules count only where they fit the steps.
    bool usualWords = false;
    /// Its step line counts only in a log that has no better one.
    bool lastResort = false;
    bool own = false; ///< The user's.

    bool hasSteps() const;
};

} // namespace badput
