#pragma once

#include <string>

namespace badput::test {

/// One record of a TensorBoard event file, with the value 2.5. `step` is below 128.
std::string scalarEvent(double time, int step, const std::string& tag);

} // namespace badput::test
