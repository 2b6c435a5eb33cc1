#pragma once

#include "core/io/files.h"
#include "core/model/source.h"

#include <span>
#include <vector>

namespace badput {

/// Every file that `paths` name, folders searched to any depth, numbered in order of name.
/// Hidden files inside folders are passed over. Throws `Error` for a path that does not exist.
std::vector<Source> listInputFiles(std::span<const Path> paths);

/// A pipe can be read only once, so nothing made from it can be reused.
bool isPipe(const Source& source);

} // namespace badput
