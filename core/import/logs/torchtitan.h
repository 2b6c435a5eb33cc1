#pragma once

#include "core/import/logs/dialect.h"

namespace badput {

/// torchtitan's console log. It prints no step time, so that comes from the stamps.
class TitanDialect : public Dialect {
public:
    static constexpr std::string_view markers =
        R"(Starting job: |device mesh with| total parameters|Total parameter count|ModelArgs\(|)"
        R"(CUDA capacity: |Trainer is initialized|Training (?:starts at|completed)|)"
        R"((?:Sav|Load|sav|load|stag|Stag)ing the checkpoint|Checkpointing active|validate step:|)"
        R"(Using pipeline schedule| [tw]ps: )";

    using Dialect::Dialect;

    bool readCommon(const HeardLine& line) override;
    void readMarked(const HeardLine& line) override;

    void carry(ReaderState& state) override;

private:
    void readMesh(std::string_view text);
    void readSettings(std::string_view text);
    void readCheckpoint(const HeardLine& line);
    void beginTraining(const HeardLine& line, StepNumber first);
    /// Each rank prints a phase's end, and the last of them counts.
    void extend(const std::string& name, TimeRange range);

    std::optional<StepNumber> lastStep_;
};

} // namespace badput
