#include "core/rules/dialect_files.h"

#include "core/io/patterns.h"
#include "core/io/text_output.h"
#include "core/model/resources.h"
#include "core/rules/mappings.h"
#include "core/rules/reloaded.h"

#include <fmt/ranges.h>
#include <span>

namespace badput {
namespace {

constexpr auto unitSizes = std::to_array<std::pair<std::string_view, double>>({{"s", 1},
                                                                               {"ms", 1e-3},
                                                                               {"us", 1e-6},
                                                                               {"ns", 1e-9},
                                                                               {"min", 60},
                                                                               {"h", 3600},
                                                                               {"MiB", 1.0 / 1024},
                                                                               {"GiB", 1}});
using UnitSize = decltype(unitSizes)::value_type;

void refuseOtherKeys(const nlohmann::json& json, std::initializer_list<std::string_view> known) {
    for (const auto& item : json.items()) {
        if (std::ranges::count(known, item.key()) == 0) {
            throw Error(fmt::format("there is no key {}; the keys are {}", inQuotes(item.key()),
                                    fmt::join(std::span(known), ", ")));
        }
    }
}

void refuseUnknownField(const std::string& name) {
    if (!fromName<LineField>(name) && findSetting(name) == nullptr) {
        throw Error(fmt::format("{} is neither a setting nor one of the fields {}", inQuotes(name),
                                fmt::join(Names<LineField>::values, ", ")));
    }
}

void readRuleFields(const nlohmann::json& json, Rule& rule) {
    const nlohmann::json fields = json.value("fields", nlohmann::json::object());
    for (const auto& [name, places] : fields.items()) {
        refuseUnknownField(name);
        const auto field = fromName<LineField>(name);
        for (const std::string& place : oneOrMore(places)) {
            if (field && rule.format >= LineFormat::Json) {
                rule.keys[*field].push_back(place);
            } else {
                (field ? rule.templates[*field] : rule.settings[name]).emplace_back(place);
            }
        }
    }
    const nlohmann::json units = json.value("units", nlohmann::json::object());
    for (const auto& [name, unit] : units.items()) {
        const auto* size = std::ranges::find(unitSizes, unit.get<std::string>(), &UnitSize::first);
        if (size == unitSizes.end()) {
            throw Error(fmt::format("{} is not a unit; write s, ms, us, ns, min, h, MiB or GiB",
                                    unit.dump()));
        }
        rule.units[choiceOf<LineField>("field", name)] = size->second;
    }
}

Rule ruleOf(const nlohmann::json& json) {
    refuseOtherKeys(json, {"is", "format", "pattern", "unless", "fields", "units", "duration_is",
                           "counts_in", "first_step", "first_epoch", "step_offset", "per_step",
                           "totals", "continued", "once", "status", "example", "means", "note"});
    Rule rule;
    rule.kind = choiceOf<LineKind>("kind of line", json.at("is"));
    rule.format = choiceOf<LineFormat>("format", json.value("format", "text"));
    rule.pattern = Pattern(json.value("pattern", ""));
    rule.unless = Pattern(json.value("unless", ""));
    readRuleFields(json, rule);
    rule.style.bar = rule.format == LineFormat::Bar;
    rule.style.length = choiceOf<LengthKind>("kind of duration", json.value("duration_is", "mean"));
    rule.style.scope = choiceOf<CounterScope>("scope", json.value("counts_in", "run"));
    rule.style.fromZero = json.value("first_step", 1) == 0;
    if (json.contains("first_epoch")) {
        rule.style.firstEpoch = json.at("first_epoch").get<std::int32_t>();
    }
    rule.stepOffset = json.value("step_offset", 0);
    rule.perStep = std::max(1, json.value("per_step", 1));
    rule.totals = json.value("totals", std::vector<StepNumber>());
    rule.continued = json.value("continued", false);
    rule.once = json.value("once", false);
    rule.status = choiceOf<Status>("status", json.value("status", "completed"));
    rule.example = json.value("example", "");
    rule.meaning = json.value("means", "");
    return rule;
}

nlohmann::ordered_json jsonOf(const Rule& rule) {
    nlohmann::ordered_json json{{"is", nameOf(rule.kind)}};
    const auto put = [&](const char* key, const auto& value, const auto& usual) {
        if (value != usual) {
            json[key] = value;
        }
    };
    put("format", nameOf(rule.format), "text");
    put("pattern", rule.pattern.text(), "");
    put("unless", rule.unless.text(), "");
    for (const LineField field : allOf<LineField>()) {
        const std::string name(nameOf(field));
        std::vector<std::string> places = rule.keys[field];
        std::ranges::transform(rule.templates[field], std::back_inserter(places),
                               &FieldTemplate::text);
        if (!places.empty()) {
            json["fields"][name] = places;
        }
        if (const auto* unit = std::ranges::find(unitSizes, rule.units[field], &UnitSize::second);
            unit != unitSizes.end()) {
            json["units"][name] = unit->first;
        }
    }
    put("duration_is", nameOf(rule.style.length), "mean");
    put("counts_in", nameOf(rule.style.scope), "run");
    put("once", rule.once, false);
    put("first_step", rule.style.fromZero ? 0 : 1, 1);
    put("per_step", rule.perStep, 1);
    put("totals", rule.totals, std::vector<StepNumber>());
    put("example", rule.example, "");
    return json;
}

void checkPattern(const Pattern& pattern) {
    if (!pattern.compiled().ok()) {
        throw Error(fmt::format("the regular expression {} is not valid: {}",
                                inQuotes(pattern.text()), pattern.compiled().error()));
    }
}

} // namespace

Dialect dialectOf(const nlohmann::json& json, const std::string& name) {
    refuseOtherKeys(json, {"name", "about", "recognise", "uses", "readers", "complete",
                           "usual_words", "last_resort", "lines"});
    Dialect dialect;
    dialect.name = json.value("name", name);
    dialect.format = dialect.name + "-log";
    dialect.about = json.value("about", "");
    dialect.recognise = Pattern(json.value("recognise", ""));
    dialect.uses = json.value("uses", std::vector<std::string>());
    dialect.readers = json.value("readers", std::vector<std::string>());
    dialect.complete = json.value("complete", false);
    dialect.usualWords = json.value("usual_words", false);
    dialect.lastResort = json.value("last_resort", false);
    for (const nlohmann::json& line : json.at("lines")) {
        try {
            dialect.rules.push_back(ruleOf(line));
        } catch (const std::exception& error) {
            throw Error(fmt::format("in entry {} of its lines, {}", dialect.rules.size() + 1,
                                    error.what()));
        }
    }
    return dialect;
}

void checkDialect(const Dialect& dialect) {
    checkPattern(dialect.recognise);
    for (const Rule& rule : dialect.rules) {
        checkPattern(rule.pattern);
        checkPattern(rule.unless);
        const auto& groups = rule.pattern.compiled().NamedCapturingGroups();
        for (const auto& group : groups) {
            refuseUnknownField(group.first);
        }
        const bool hasStep = groups.contains("step") || rule.format == LineFormat::Bar ||
                             !rule.templates[LineField::Step].empty() ||
                             !rule.keys[LineField::Step].empty();
        if (rule.kind == LineKind::Step && !hasStep) {
            throw Error(R"(a step line needs the field "step", which is the step's number)");
        }
        if (rule.kind != LineKind::Step &&
            (rule.format >= LineFormat::Json || rule.pattern.isIn(""))) {
            throw Error(fmt::format("a {} line needs a pattern that not every line matches",
                                    nameOf(rule.kind)));
        }
    }
}

std::shared_ptr<const std::vector<Dialect>> currentDialects() {
    return reloaded([] {
        std::vector<Dialect> all;
        for (const auto& [folder, read] : {std::pair{userDialectsFolder(), &dialectOf},
                                           {userMappingsFolder(), &dialectOfMapping}}) {
            for (const Path& file : userRuleFiles(folder)) {
                readRuleFile(file, [&, parse = read](const nlohmann::json& json) {
                    checkDialect(all.emplace_back(parse(json, file.stem().string())));
                    all.back().own = true;
                });
            }
        }
        const auto mappings = nlohmann::json::parse(resources::mappings);
        for (const nlohmann::json& json : mappings.at("mappings")) {
            all.push_back(dialectOfMapping(json, ""));
        }
        const auto owned =
            static_cast<std::ptrdiff_t>(std::ranges::count(all, true, &Dialect::own));
        for (const std::string_view text : resources::dialects) {
            // One of the user's with the same name takes its place.
            if (Dialect dialect = dialectOf(nlohmann::json::parse(text), "");
                std::none_of(all.begin(), all.begin() + owned,
                             [&](const Dialect& own) { return own.format == dialect.format; })) {
                all.push_back(std::move(dialect));
            }
        }
        return all;
    });
}

Path saveDialect(const Dialect& dialect) {
    checkDialect(dialect);
    nlohmann::ordered_json json{{"name", dialect.name}};
    if (!dialect.recognise.empty()) {
        json["recognise"] = dialect.recognise.text();
    }
    json["lines"] = nlohmann::ordered_json::array();
    std::ranges::transform(dialect.rules, std::back_inserter(json["lines"]), jsonOf);
    std::string name = dialect.name.empty() ? "dialect" : dialect.name;
    RE2::GlobalReplace(&name, R"([^\pL\pN_-]+)", "-");
    Path file = userDialectsFolder() / (name + ".json");
    std::error_code ignored;
    std::filesystem::create_directories(userDialectsFolder(), ignored);
    writeFile(file, json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
    return file;
}

} // namespace badput
