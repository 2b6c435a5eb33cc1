#pragma once

#include <nlohmann/json.hpp>

namespace badput {

/// Reads a pickle of plain data, leaving out the values of the key `skipped`. Nothing is ever
/// imported or called: a pickle that asks for either is refused. Throws `Error`.
nlohmann::json readPickle(std::string_view bytes, std::string_view skipped);

} // namespace badput
