#include "core/rules/user_rules.h"

#include "core/rules/mappings.h"
#include "core/rules/signatures.h"

#include <algorithm>

namespace badput {

Path userSignaturesFile() {
    return configFolder() / "signatures.json";
}

Path userMappingsFolder() {
    return configFolder() / "mappings";
}

std::vector<Path> userMappingFiles() {
    std::vector<Path> files;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(userMappingsFolder(), ignored)) {
        if (entry.path().extension() == ".json") {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

std::string userRulesStamp() {
    std::string stamp = fingerprintOf(userSignaturesFile());
    for (const Path& file : userMappingFiles()) {
        stamp += '\n' + file.string() + fingerprintOf(file);
    }
    return stamp;
}

void checkUserRules() {
    SignatureTable::current();
    currentMappings();
}

} // namespace badput
