#pragma once

#include "core/analysis/goodput/report.h"
#include "core/report/document.h"

namespace badput {

/// Replaces the run's hosts with host1, host2 and so on, and takes out addresses, user names and
/// the folders of paths, which is where most user names are.
class Anonymiser {
public:
    explicit Anonymiser(const Report& report);

    std::string operator()(std::string_view text) const;
    void apply(Document& document) const;

private:
    std::map<std::string, std::string, std::less<>> aliases_; ///< By name in lower case.
};

} // namespace badput
