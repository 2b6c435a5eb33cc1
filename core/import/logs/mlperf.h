#pragma once

#include "core/import/logs/dialect.h"

#include <nlohmann/json_fwd.hpp>

namespace badput {

/// MLPerf's `:::MLLOG {json}` lines.
class MlperfDialect : public Dialect {
public:
    static constexpr std::string_view markers = ":::MLLOG ";

    using Dialect::Dialect;

    bool readCommon(const HeardLine& line) override;

    void carry(ReaderState& state) override;

private:
    void readEvent(const std::string& key, const nlohmann::json& event, Time time);

    std::optional<Time> evalBegan_;
    bool stepsLogged_ = false; ///< One by one, since the block began.
};

} // namespace badput
