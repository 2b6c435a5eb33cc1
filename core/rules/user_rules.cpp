#include "core/rules/user_rules.h"

#include "core/rules/dialect_files.h"
#include "core/rules/signatures.h"

#include <algorithm>

namespace badput {

Path userSignaturesFile() {
    return configFolder() / "signatures.json";
}

Path userMappingsFolder() {
    return configFolder() / "mappings";
}

Path userDialectsFolder() {
    return configFolder() / "dialects";
}

std::vector<Path> userRuleFiles(const Path& folder) {
    std::vector<Path> files;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
        if (entry.path().extension() == ".json") {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

std::string userRulesStamp() {
    std::string stamp = fingerprintOf(userSignaturesFile());
    for (const Path& folder : {userDialectsFolder(), userMappingsFolder()}) {
        for (const Path& file : userRuleFiles(folder)) {
            stamp += '\n' + file.string() + fingerprintOf(file);
        }
    }
    return stamp;
}

void checkUserRules() {
    // Loading takes the built-in rules along, which many inputs never need.
    if (stateOf(userSignaturesFile()).exists) {
        SignatureTable::current();
    }
    if (!userRuleFiles(userDialectsFolder()).empty() ||
        !userRuleFiles(userMappingsFolder()).empty()) {
        currentDialects();
    }
}

} // namespace badput
