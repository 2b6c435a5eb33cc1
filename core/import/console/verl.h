#pragma once

#include "core/import/console/framework_reader.h"

namespace badput {

/// verl's step line says how much of the step went into evaluating and saving, and its settings
/// give the number of GPUs as a product.
extern const FrameworkReaderKind verlReader;

} // namespace badput
