#pragma once

#include "core/io/files.h"
#include "core/model/names.h"
#include "core/model/time.h"

#include <memory>
#include <vector>

/// How to read a step log that has no importer of its own: docs/logs.md.
namespace badput {

enum class MappingKind : std::uint8_t { Json, Csv, Text };
template <>
struct Names<MappingKind> {
    static constexpr std::array values{"json", "csv", "text"};
};

enum class StepField : std::uint8_t {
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
    Total, ///< The length of the whole log, where its rows have no times.
};
template <>
struct Names<StepField> {
    static constexpr std::array values{"step", "time",    "start", "elapsed", "duration", "loss",
                                       "rank", "compute", "data",  "comm",    "tokens",   "total"};
};

enum class TimeUnit : std::uint8_t { Seconds, Milliseconds, Microseconds, Nanoseconds };
template <>
struct Names<TimeUnit> {
    static constexpr std::array values{"s", "ms", "us", "ns"};
};

struct Mapping {
    std::string name;
    MappingKind kind = MappingKind::Json;
    std::string match;   ///< A pattern that the start of the file must hold, or empty.
    std::string pattern; ///< For text, with a named group for each field.
    std::string rows;    ///< For a JSON document, the key of its list of rows.
    /// For JSON and CSV, each field's keys; the first that a row has counts.
    PerEnum<StepField, std::vector<std::string>> keys;
    TimeUnit unit = TimeUnit::Seconds;

    /// Throws `Error`, saying what is missing.
    void check() const;
};

/// The user's, then those that are built in. Throws `Error`.
std::shared_ptr<const std::vector<Mapping>> currentMappings();
/// Writes it into the user's folder of mappings, and returns the file.
Path saveMapping(const Mapping& mapping);

} // namespace badput
