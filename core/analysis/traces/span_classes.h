#pragma once

#include "core/model/profiles.h"

/// What a span's name says, by the patterns in resources/.
namespace badput {

/// Communication is `OtherComm` until its group is known.
Activity classOfKernel(std::string_view name, std::string_view signature);
/// `Matrix`, made exact if `text` names a precision.
Activity matrixClassOf(std::string_view text);
/// What the kernels of an operator do, if it is one that computes.
std::optional<Activity> classOfOperator(std::string_view name);
/// Why a GPU idles while the host is in this span, if the name tells.
std::optional<Activity> idleClassOf(std::string_view name);

std::optional<Operation> operationNamed(std::string_view name);
std::optional<Activity> roleOfDescription(std::string_view description);
std::optional<Activity> roleOfRange(Operation operation, std::string_view range);

} // namespace badput
