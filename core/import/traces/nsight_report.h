#pragma once

#include "core/import/format.h"

namespace badput {

/// An `.nsys-rep` file. Its body is private to NVIDIA, so `nsys` must export it first.
extern const Format nsightReportFormat;

} // namespace badput
