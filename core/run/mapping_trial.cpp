#include "core/run/mapping_trial.h"

#include "core/import/logs/console_line.h"
#include "core/import/logs/console_log.h"
#include "core/import/logs/json_row.h"
#include "core/import/reading.h"
#include "core/io/csv.h"
#include "core/io/patterns.h"
#include "core/model/error.h"
#include "core/model/secrets.h"
#include "core/model/text.h"

#include <fmt/format.h>

namespace badput {
namespace {

/// Keeps the first steps, and stops the reader once it has enough.
class TrialSink : public RecordSink {
public:
    struct Enough : std::exception {};

    explicit TrialSink(MappingTrial& trial) : trial_(&trial) {}

    void add(const StepRecord& step) override { trial_->steps.push_back(step); }
    void add(const MetricRecord& /*metric*/) override {}
    void add(const SpanRecord& /*span*/) override {}
    void add(Excerpt /*excerpt*/) override {}
    void add(Problem problem) override {
        if (trial_->problem.empty()) {
            trial_->problem = fmt::format("Line {}: {}.", problem.where.line, problem.message);
        }
    }
    Facts& facts() override { return facts_; }
    void pause() override {
        if (trial_->steps.size() > 20 || ++blocks_ > 20) {
            throw Enough();
        }
    }

private:
    MappingTrial* trial_;
    Facts facts_;
    int blocks_ = 0;
};

void chooseKeys(MappingProposal& proposal) {
    using enum StepField;
    static const std::array<std::pair<StepField, const char*>, 8> usual{
        {{Step, "(?:global_?|train_?|current_)?(?:steps?|iter(?:ation)?|it|updates?)(?:_num)?"},
         {Length, "(?:step|iter(?:ation)?|batch)[_ "
                  "]?(?:time|dur(?:ation)?|s|ms|sec(?:ond)?s).*|dur(?:ation)?.*|dt.*"},
         {End, "_?(?:time_?stamp|ts|time|date_?time|date|wall_?time|created_at)"},
         {Elapsed, "elapsed.*|_?runtime"},
         {Loss, "(?:train(?:ing)?_|lm[_ ])?loss"},
         {GlobalRank, "(?:global_)?rank"},
         {Data, "data_?(?:load_?|wait_?)?(?:time|s|ms)"},
         {Tokens, "tokens_per_step"}}};
    for (const auto& [field, words] : usual) {
        const RE2 pattern(fmt::format("(?i)(?:.*[./])?(?:{})", words));
        const auto key = std::ranges::find_if(
            proposal.keys, [&](const std::string& k) { return matches(k, pattern); });
        if (key != proposal.keys.end()) {
            proposal.mapping.keys[field] = {*key};
            const bool milliseconds = field == Length && contains(*key, RE2(R"((?i)(?:_|\b)ms\b)"));
            proposal.mapping.unit = milliseconds ? TimeUnit::Milliseconds : proposal.mapping.unit;
        }
    }
}

/// A group for each field that the line seems to hold, behind the words that lead up to it.
void choosePattern(std::string_view line, Mapping& mapping) {
    static const std::array<std::pair<const char*, const char*>, 3> usual{
        {{"step", R"((?i)\b((?:global[_ ])?(?:steps?|it(?:r|er|eration)?|updates?))[ :=#\[]+\d)"},
         {"loss", R"((?i)\b(\w*loss)[ :=]+[\d.n-])"},
         {"duration", R"((?i)\b(\w*(?:time|dt|took|duration))[ :=]+[\d.]+ ?(ms)?(?:[^\d:-]|$))"}}};
    std::map<std::size_t, std::string> parts;
    for (const auto& [field, words] : usual) {
        const RE2 pattern(words);
        std::array<re2::StringPiece, 3> found;
        if (pattern.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, found.data(),
                          pattern.NumberOfCapturingGroups() + 1)) {
            const std::string_view name = field;
            parts[static_cast<std::size_t>(found[1].data() - line.data())] =
                fmt::format(R"(\b{}[ :=#\[]+(?P<{}>{}))", RE2::QuoteMeta(found[1]), name,
                            name == "step" ? R"(\d+)" : R"([\w.+-]+)");
            mapping.unit = found[2].empty() ? mapping.unit : TimeUnit::Milliseconds;
        }
    }
    mapping.pattern = fmt::format("{}", fmt::join(parts | std::views::values, ".*?"));
}

} // namespace

MappingProposal proposeMapping(const Path& file, Progress& progress) {
    static const RE2 stepLike(R"((?i)(?:step|iter|update|\bit\b)\w*\W{1,8}\d)", RE2::Latin1);
    static const RE2 lossLike("(?i)loss", RE2::Latin1);
    const Input input(file, progress);
    MappingProposal proposal;
    proposal.mapping.name = file.stem().string();
    std::vector<std::string> all;
    std::string plain;
    for (std::string_view rest = input.head(); !rest.empty();) {
        if (const auto text = peelLine(withoutColour(takeLine(rest), plain)).text;
            !trimmed(text).empty()) {
            all.push_back(withoutSecrets(shortened(text, 2000)));
        }
    }
    std::vector<std::string>& lines = proposal.lines;
    std::ranges::copy_if(all, std::back_inserter(lines),
                         [](const std::string& line) { return contains(line, stepLike); });
    std::ranges::stable_partition(lines,
                                  [](const std::string& line) { return contains(line, lossLike); });
    const CsvHeader header(all.empty() ? "" : all.front());
    const bool table = all.size() > 1 && header.names().size() > 1 &&
                       !all.front().starts_with('{') &&
                       csvCells(all[1], header.separator()).size() == header.names().size() &&
                       !contains(all.front(), stepLike);
    lines = table || lines.empty() ? all : lines;
    lines.resize(std::min<std::size_t>(lines.size(), 3));
    const nlohmann::json row = parseRow(lines.empty() ? "" : lines.front());
    if (table) {
        proposal.mapping.kind = MappingKind::Csv;
        proposal.keys = header.names();
    } else if (!row.empty()) {
        const nlohmann::json flat = row.flatten();
        for (const auto& item : flat.items()) {
            std::string key = item.key().substr(1);
            std::ranges::replace(key, '/', '.');
            RE2::GlobalReplace(&key, "~1", "/");
            proposal.keys.push_back(std::move(key));
        }
    } else {
        proposal.mapping.kind = MappingKind::Text;
        choosePattern(lines.empty() ? "" : lines.front(), proposal.mapping);
    }
    chooseKeys(proposal);
    return proposal;
}

MappingTrial tryMapping(const Path& file, const Mapping& mapping, Progress& progress) {
    MappingTrial trial;
    try {
        mapping.check();
        Input input(file, progress);
        TrialSink sink(trial);
        Source source;
        Reading reading(input, source, sink);
        readConsoleLog(reading, &mapping);
    } catch (const TrialSink::Enough&) {
        trial.steps.resize(std::min<std::size_t>(trial.steps.size(), 200));
    } catch (const Unrecognised&) {
        trial.steps.clear();
    } catch (const Error& error) {
        trial.problem = fmt::format("Not yet: {}.", error.what());
    }
    if (trial.steps.empty() && trial.problem.empty()) {
        trial.problem = "No line fits. A step needs its number, and a time or a length.";
    }
    trial.estimated = !trial.steps.empty() && !isWallClock(trial.steps.front().start);
    return trial;
}

} // namespace badput
