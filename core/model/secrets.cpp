#include "core/model/secrets.h"

#include <re2/re2.h>

namespace badput {

std::string withoutSecrets(std::string text) {
    // "tokens", "eos_token" and "tokenizer" are everyday words in a training log.
    static const RE2 named(
        R"re((?i)((?:passw(?:or)?d|secret(?:[_-]?(?:access[_-]?)?key)?|(?:api|access|private|)re"
        R"re(account|license|wandb)[_-]?key(?:[_-]?id)?|credentials?|(?:\btoken|(?:hf|hub|api|auth|)re"
        R"re(access|session|refresh|bearer|github|gh|gitlab|slack|bot|vault|jwt)[_-]?token)|)re"
        R"re((?-i:[A-Z]_(?:TOKEN|KEY|PASS|JWT)))\\?["']?(?: *[=:] *| \.+ )(?:'\\')?\\?["']*|)re"
        R"re(--[\w-]*(?:password|secret|-key|_key|[-_]token) +|\bbearer +|authorization: *basic +|)re"
        R"re(wandb login +(?:--\w+ +)*)[^\s"'\\,;&]{4,})re",
        RE2::Latin1);
    static const RE2 inUrl(R"re((://[^/\s:@]+:)[^/\s@]+@)re", RE2::Latin1);
    static const RE2 known(
        R"re(\b(?:hf_[A-Za-z0-9]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|)re"
        R"re(sk-[\w-]{20,}|nvapi-[\w-]{20,}|wandb_v1_\w{20,}|xox[abprs]-[\w-]{10,}|)re"
        R"re(A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|)re"
        R"re(hooks\.slack\.com/services/[\w/]+))re",
        RE2::Latin1);
    RE2::GlobalReplace(&text, named, R"(\1[masked])");
    RE2::GlobalReplace(&text, inUrl, R"(\1[masked]@)");
    RE2::GlobalReplace(&text, known, "[masked]");
    return text;
}

} // namespace badput
