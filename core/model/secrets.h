#pragma once

#include <string>

namespace badput {

/// With tokens, keys and passwords replaced. Job scripts print their environment into the log.
std::string withoutSecrets(std::string text);

} // namespace badput
