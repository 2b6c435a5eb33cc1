#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace badput::test {

/// Writes `files`, by name, as the archive that `target` is named for. A bare .gz holds one.
std::filesystem::path pack(const std::filesystem::path& target,
                           const std::map<std::string, std::string>& files);

} // namespace badput::test
