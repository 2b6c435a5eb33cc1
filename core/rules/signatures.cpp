#include "core/rules/signatures.h"

#include "core/io/patterns.h"
#include "core/model/resources.h"
#include "core/model/text.h"
#include "core/rules/reloaded.h"

#include <re2/set.h>

#include <deque>

namespace badput {
namespace {

RE2::Options signatureOptions() {
    RE2::Options options(RE2::Latin1);
    options.set_case_sensitive(false);
    options.set_log_errors(false);
    options.set_max_mem(std::int64_t{64} << 20U);
    return options;
}

template <NamedEnum Enum>
std::optional<Enum> choiceIn(const nlohmann::json& entry, const char* key) {
    const std::string name = lowercase(entry.value(key, std::string()));
    const auto value = fromName<Enum>(name);
    if (!value && !name.empty()) {
        throw Error(fmt::format("{} is {}, not one of {}", key, inQuotes(name),
                                fmt::join(Names<Enum>::values, ", ")));
    }
    return value;
}

void addSignatures(const nlohmann::json& file, std::vector<Signature>& all) {
    for (const nlohmann::json& entry : file.is_array() ? file : file.at("signatures")) {
        Signature& signature = all.emplace_back();
        signature.title = entry.at("title");
        signature.pattern = entry.at("pattern");
        signature.label = entry.value("label", signature.title);
        signature.advice = entry.value("advice", "");
        signature.category = choiceIn<Category>(entry, "category").value_or(Category::Unknown);
        signature.role = choiceIn<Role>(entry, "role").value_or(Role::Primary);
        signature.lasts = choiceIn<Persistence>(entry, "lasts").value_or(Persistence::Unknown);
        signature.status = choiceIn<Status>(entry, "status");
        signature.echoes = entry.value("echoes", false);
        signature.bystander = entry.value("bystander", false);
        signature.general = entry.value("general", false);
        if (const RE2 pattern(signature.pattern, signatureOptions());
            !pattern.ok() || contains("", pattern)) {
            throw Error(fmt::format("the pattern of {} {}", inQuotes(signature.title),
                                    pattern.ok() ? "matches every line"
                                                 : "is not valid: " + pattern.error()));
        }
    }
}

} // namespace

struct SignatureTable::Patterns {
    std::deque<RE2> each;
    RE2::Set all{signatureOptions(), RE2::UNANCHORED};
};

std::shared_ptr<const SignatureTable> SignatureTable::current() {
    return reloaded([] {
        std::vector<Signature> all;
        if (std::error_code ignored; std::filesystem::exists(userSignaturesFile(), ignored)) {
            readRuleFile(userSignaturesFile(),
                         [&](const nlohmann::json& file) { addSignatures(file, all); });
        }
        addSignatures(nlohmann::json::parse(resources::fault_signatures), all);
        return SignatureTable(std::move(all));
    });
}

SignatureTable::SignatureTable(std::vector<Signature> signatures)
    : signatures_(std::move(signatures)), patterns_(std::make_shared<Patterns>()) {
    for (const Signature& signature : signatures_) {
        patterns_->each.emplace_back(signature.pattern, signatureOptions());
        patterns_->all.Add(signature.pattern, nullptr);
        anyPattern_ += fmt::format("{}(?i:{})", anyPattern_.empty() ? "" : "|", signature.pattern);
    }
    patterns_->all.Compile();
    // Groups of one name may not stand in one pattern.
    RE2::GlobalReplace(&anyPattern_, R"(\(\?P<\w+>)", "(?:");
}

const Signature* SignatureTable::find(std::string_view message, std::string* namedHost) const {
    std::vector<int> found;
    if (!patterns_->all.Match({message.data(), message.size()}, &found)) {
        return nullptr;
    }
    const auto first = static_cast<std::size_t>(std::ranges::min(found));
    if (namedHost != nullptr && patterns_->each[first].NumberOfCapturingGroups() > 0) {
        contains(message, patterns_->each[first], namedHost);
    }
    return &signatures_.at(first);
}

} // namespace badput
