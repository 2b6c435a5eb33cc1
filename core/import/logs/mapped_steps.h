#pragma once

#include "core/import/logs/dialect.h"
#include "core/io/csv.h"
#include "core/rules/mappings.h"

#include <nlohmann/json_fwd.hpp>
#include <re2/re2.h>

namespace badput {

/// Reads steps as a mapping describes them.
class MappedDialect : public Dialect {
public:
    MappedDialect(LaunchWriter& writer, const Mapping& mapping);

    /// Whether a file that begins so is one that the mapping is for.
    static bool fits(const Mapping& mapping, std::string_view head);

    bool readCommon(const HeardLine& line) override;
    bool wantsWholeLine() const { return mapping_->kind == MappingKind::Csv; }
    /// For a mapping with `rows`. Throws `Error`.
    void readDocument(std::string_view text);

    void carry(ReaderState& state) override;

private:
    using Fields = PerEnum<StepField, std::string>;

    bool takeFields(std::string_view text, Fields& fields);
    Fields fieldsOf(const nlohmann::json& row) const;
    std::optional<StepNumber> numberOf(std::string_view text);
    std::optional<Duration> lengthOf(const std::string& text) const;
    std::optional<Time> instantOf(const std::string& text);
    void addStep(const Fields& fields, std::optional<Time> stamp,
                 std::optional<Duration> each = {});

    const Mapping* mapping_;
    std::string name_;
    RE2 pattern_;
    std::string headerLine_;
    std::optional<CsvHeader> header_;
    /// For steps that are counted anew in each epoch.
    struct {
        std::size_t depth = 0;
        double epoch = 0;
        StepNumber last = 0;
        StepNumber stride = 1;
        StepNumber before = 0;
    } epochs_;
    Duration elapsedBefore_{}; ///< In earlier launches, each of which counts from 0.
    Duration lastElapsed_{};
};

} // namespace badput
