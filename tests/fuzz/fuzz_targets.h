#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace badput::test {

/// Each takes any bytes, and must neither crash nor throw.
const std::map<std::string, std::function<void(std::string_view)>>& fuzzTargets();

} // namespace badput::test
