#pragma once

#include "core/io/files.h"

#include <string>
#include <vector>

/// The user's own signatures and mappings, which go before those that are built in.
namespace badput {

Path userSignaturesFile();
Path userMappingsFolder();
/// In order of name.
std::vector<Path> userMappingFiles();
/// Changes when any of those files does.
std::string userRulesStamp();
/// Throws `Error`, naming the file, if one of them cannot be used.
void checkUserRules();

} // namespace badput
