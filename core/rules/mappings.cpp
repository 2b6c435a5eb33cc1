#include "core/rules/mappings.h"

#include "core/io/patterns.h"
#include "core/io/text_output.h"
#include "core/model/resources.h"
#include "core/model/text.h"
#include "core/rules/reloaded.h"

namespace badput {
namespace {

template <NamedEnum Enum>
Enum mappingChoice(std::string_view what, const std::string& name) {
    if (const auto value = fromName<Enum>(lowercase(name))) {
        return *value;
    }
    throw Error(fmt::format("{} is not a {}; write one of {}", inQuotes(name), what,
                            fmt::join(Names<Enum>::values, ", ")));
}

Mapping mappingOf(const nlohmann::json& json, const std::string& name) {
    Mapping mapping;
    mapping.name = json.value("name", name);
    mapping.pattern = json.value("pattern", "");
    mapping.kind = mappingChoice<MappingKind>(
        "format", json.value("format", mapping.pattern.empty() ? "json" : "text"));
    mapping.match = json.value("match", "");
    mapping.rows = json.value("rows", "");
    mapping.unit = mappingChoice<TimeUnit>("unit", json.value("unit", "s"));
    const nlohmann::json fields = json.value("fields", nlohmann::json::object());
    for (const auto& [field, keys] : fields.items()) {
        mapping.keys[mappingChoice<StepField>("field", field)] =
            keys.is_array() ? keys.get<std::vector<std::string>>()
                            : std::vector{keys.get<std::string>()};
    }
    mapping.check();
    return mapping;
}

} // namespace

void Mapping::check() const {
    const RE2 lines(pattern, RE2::Quiet);
    if (const RE2 head(match, RE2::Quiet); !lines.ok() || !head.ok()) {
        throw Error("the regular expression is not valid: " + (lines.ok() ? head : lines).error());
    }
    for (const auto& group : lines.NamedCapturingGroups()) {
        mappingChoice<StepField>("field", group.first);
    }
    if (kind == MappingKind::Text && !lines.NamedCapturingGroups().contains("step")) {
        throw Error(R"(the pattern needs a group for the step's number, such as (?P<step>\d+))");
    }
    if (kind != MappingKind::Text && keys[StepField::Step].empty()) {
        throw Error(R"(the field "step" needs the key of the step's number)");
    }
}

std::shared_ptr<const std::vector<Mapping>> currentMappings() {
    return reloaded([] {
        std::vector<Mapping> all;
        for (const Path& file : userMappingFiles()) {
            readRuleFile(file, [&](const nlohmann::json& json) {
                all.push_back(mappingOf(json, file.stem().string()));
            });
        }
        const auto shipped = nlohmann::json::parse(resources::mappings);
        for (const nlohmann::json& json : shipped.at("mappings")) {
            all.push_back(mappingOf(json, ""));
        }
        return all;
    });
}

Path saveMapping(const Mapping& mapping) {
    mapping.check();
    nlohmann::ordered_json json{
        {"name", mapping.name}, {"format", nameOf(mapping.kind)}, {"unit", nameOf(mapping.unit)}};
    for (const auto& [key, text] : {std::pair{"match", mapping.match},
                                    {"pattern", mapping.pattern},
                                    {"rows", mapping.rows}}) {
        if (!text.empty()) {
            json[key] = text;
        }
    }
    for (const StepField field : allOf<StepField>()) {
        if (!mapping.keys[field].empty() && mapping.kind != MappingKind::Text) {
            json["fields"][std::string(nameOf(field))] = mapping.keys[field];
        }
    }
    std::string name = mapping.name.empty() ? "mapping" : mapping.name;
    RE2::GlobalReplace(&name, R"([^\pL\pN_-]+)", "-");
    Path file = userMappingsFolder() / (name + ".json");
    std::error_code ignored;
    std::filesystem::create_directories(userMappingsFolder(), ignored);
    writeFile(file, json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
    return file;
}

} // namespace badput
