#include "core/import/console/console_reader.h"

#include "core/import/text/json_row.h"
#include "core/import/text/scanning.h"
#include "core/io/patterns.h"
#include "core/model/error.h"
#include "core/model/text.h"

#include <fmt/format.h>

namespace badput {
namespace {

/// A job script's `date`, or a launcher's first words.
bool beginsLaunch(const ConsoleLine& line) {
    static const RE2 closing(R"((?i)\b(?:end|finish|done|complet|stop|exit|terminat|reported))",
                             RE2::Latin1);
    return line.stamp->banner ? !line.speaker.labelled() && !contains(line.text, closing)
                              : line.stamp->yearless && holds(line.text, "distributed/run.py");
}

/// Dates that are not the line's own.
bool isOtherDate(const ConsoleLine& line) {
    static const RE2 other(R"((?i)built|compiled|SMP|login|expire|since|until|date:|\beta\b)",
                           RE2::Latin1);
    // An excerpt of LSF's report lacks the head that `lsfReader` needs. Unlike `date`, it names no
    // zone.
    static const RE2 ofLsf(R"( user <|^Started at \w{3} \w{3} +\d+ [\d:]{8} \d{4}$)", RE2::Latin1);
    constexpr std::size_t longestStamp = 30;
    return line.stampInText &&
           (line.stamp->banner || (line.stamp->end > longestStamp && line.text[0] != '[')) &&
           (contains(line.text.substr(0, line.stamp->end), other) || contains(line.text, ofLsf));
}

/// The search is most of the work, and a leading timestamp or a bar's drawing holds no pattern
/// but a user's.
std::string_view textToSearch(const ScannedLine& line, bool withStamp) {
    const ConsoleLine& peeled = line.peeled;
    if (line.bar != nullptr) {
        constexpr std::size_t longestUsualLabel = 40;
        return line.bar->label.size() > longestUsualLabel ? line.bar->label : "";
    }
    const bool leads = peeled.stampInText && peeled.text.substr(0, 6).find("20") < 3 &&
                       peeled.text.substr(4, 4).find('-') != std::string_view::npos;
    return leads && !withStamp ? line.message() : peeled.text;
}

/// Two step lines of about one length differ only in their numbers: neither has a message glued to
/// it.
bool areAlike(const ScannedLine& a, const ScannedLine& b) {
    constexpr std::ptrdiff_t shortestMessage = 6;
    return std::abs(std::ssize(a.peeled.text) - std::ssize(b.peeled.text)) < shortestMessage;
}

bool isEvent(LineKind kind) {
    return kind != LineKind::Settings && kind != LineKind::StepValues && kind != LineKind::Epoch &&
           kind != LineKind::EpochEnds && kind != LineKind::Reached;
}

/// Some loops print a step without a line end, and then say that they save it.
bool isSave(LineKind kind) {
    return kind == LineKind::Save || kind == LineKind::SaveEnds;
}

void addReadersOf(const Dialect& dialect, std::vector<const FrameworkReaderKind*>& kinds) {
    for (const std::string& name : dialect.readers) {
        const FrameworkReaderKind* kind = findFrameworkReader(name);
        if (kind == nullptr) {
            throw Error(
                fmt::format("needs the dialect {}, which names a reader {} that Badput lacks",
                            inQuotes(dialect.name), inQuotes(name)));
        }
        kinds.insert(kinds.end(), std::ranges::count(kinds, kind) == 0 ? 1 : 0, kind);
    }
}

} // namespace

ConsoleReader::ConsoleReader(const Survey& survey, LaunchWriter& writer)
    : survey_(&survey), writer_(&writer), actions_(writer, survey.sawSteps),
      failures_(writer, *signatures_) {
    if (survey.reference) {
        writer.clock().setReference(*survey.reference);
    }
    if (survey.steps && survey.steps->format >= LineFormat::Json) {
        table_.emplace(*survey.steps);
    } else if (survey.steps) {
        stepParser_.emplace(*survey.steps);
    }
    const bool complete = survey.main != nullptr && survey.main->complete;
    std::vector<std::string> patterns;
    std::vector<const FrameworkReaderKind*> kinds;
    for (const Dialect* dialect : survey.dialects) {
        for (const Rule& rule : dialect->rules) {
            if (rule.kind == LineKind::Step ||
                (dialect->usualWords && (complete || !survey.console))) {
                continue;
            }
            const bool ofBar = rule.format == LineFormat::Bar;
            barMatchers_.insert(barMatchers_.end(), ofBar ? 1 : 0,
                                static_cast<int>(matchers_.size()));
            matchers_.push_back({dialect, &rule});
            patterns.push_back(ofBar ? "" : rule.pattern.text());
        }
        addReadersOf(*dialect, kinds);
    }
    for (const FrameworkReaderKind* kind : kinds) {
        readers_.push_back(kind->make(
            {&writer, std::bind_front(&ConsoleReader::readJoinedStep, this), survey.sawSteps}));
        matchers_.push_back({nullptr, nullptr, readers_.back().get()});
        patterns.emplace_back(kind->markers);
    }
    matchers_.emplace_back();
    patterns.push_back(survey.console ? fmt::format("{}|{}|{}|{}", FailureText::markers,
                                                    ReportTracker::markers, RankPlaces::markers,
                                                    signatures_->anyPattern())
                                      : "");
    patterns.push_back(stepParser_ ? stepParser_->marker() : "");
    patterns_ = PatternSet::shared(patterns);
}

void ConsoleReader::findBarRules(const ScannedLine& line, std::vector<int>& matches) const {
    for (const int index : barMatchers_) {
        if (ruleFits(*matchers_[static_cast<std::size_t>(index)].rule, line)) {
            matches.push_back(index);
            return;
        }
    }
}

void ConsoleReader::prepare(std::span<const ScannedLine> lines, Prepared& prepared) const {
    prepared.scanned = lines;
    prepared.lines.assign(lines.size(), {});
    prepared.steps.clear();
    prepared.matches.clear();
    std::vector<int> found;
    const ScannedLine* lastStep = nullptr;
    std::vector<int> ofLastStep;
    const bool hasUsersRules = std::ranges::any_of(survey_->dialects, &Dialect::own);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const ScannedLine& line = lines[i];
        // Searching a line is most of the work, so one that is like the last step is not searched.
        const bool likeStep =
            lastStep != nullptr && areAlike(line, *lastStep) && prepared.lines[i - 1].step >= 0;
        auto step = likeStep ? stepParser_->parse(line, lastStep) : std::nullopt;
        std::span<const int> matches = ofLastStep;
        if (!step) {
            matches = patterns_->find(textToSearch(line, hasUsersRules), found);
            const bool marked = !matches.empty() && matches.back() == std::ssize(matchers_);
            matches = matches.first(matches.size() - (marked ? 1 : 0));
            if (stepParser_ && (marked || line.bar != nullptr)) {
                step = stepParser_->parse(line, lastStep);
            }
            if (step) {
                ofLastStep.assign(matches.begin(), matches.end());
                lastStep = &line;
            }
        }
        Prepared::Line& notes = prepared.lines[i];
        notes.firstMatch = static_cast<std::uint32_t>(prepared.matches.size());
        if (step) {
            notes.step = static_cast<std::int32_t>(prepared.steps.size());
            prepared.steps.push_back(*step);
        } else if (line.bar != nullptr) {
            findBarRules(line, prepared.matches);
        } else {
            notes.isBanner = !survey_->banner.empty() && survey_->banner.isIn(line.peeled.text);
        }
        prepared.matches.insert(prepared.matches.end(), matches.begin(), matches.end());
        notes.endMatch = static_cast<std::uint32_t>(prepared.matches.size());
    }
}

void ConsoleReader::read(const ScannedLine& scanned, const Prepared& prepared,
                         std::optional<Time> time) {
    const ConsoleLine& peeled = scanned.peeled;
    const Prepared::Line& notes =
        prepared.lines[static_cast<std::size_t>(&scanned - prepared.scanned.data())];
    ParsedLine line{peeled.speaker, peeled.text, time, notes.step >= 0, time.has_value()};
    if (std::ranges::any_of(readers_,
                            [&](const auto& reader) { return reader->readAside(line); })) {
        return;
    }
    if (!time && peeled.stamp && !isOtherDate(peeled) && (survey_->console || line.isStep)) {
        line.time = writer_->clock().read(*peeled.stamp, writer_->where().line);
        writer_->recordTimestamp(*line.time, beginsLaunch(peeled));
    }
    writer_->places().hear(line.speaker, writer_->where());
    if (std::ranges::any_of(readers_,
                            [&](const auto& reader) { return reader->readEarly(line); })) {
        return;
    }
    if (table_) {
        const TableRows::Row row = table_->read(scanned);
        if (row.step) {
            readStep(*row.step, line);
        } else if (!row.problem.empty()) {
            writer_->skip(row.problem);
        }
        if (row.own) {
            return;
        }
    }
    if (notes.isBanner) {
        releaseStep();
        writer_->markLaunchBanner({LaunchWriter::inferredBanner, line.time, survey_->sawSteps,
                                   false, survey_->bannerComesOnce});
    }
    const auto matches =
        std::span(prepared.matches).first(notes.endMatch).subspan(notes.firstMatch);
    if (line.isStep) {
        readStep(prepared.steps[static_cast<std::size_t>(notes.step)], line);
        writer_->places().hearStep(line.speaker);
    }
    if (!matches.empty()) {
        readMatches(scanned, line, matches);
    }
    // The failure text's pattern is the last.
    if (failures_.isFollowing() && !line.isStep && scanned.bar == nullptr &&
        (matches.empty() || matches.back() + 1 != std::ssize(matchers_))) {
        failures_.read(line);
    }
}

/// Of the rules that say what happened, only the first counts.
void ConsoleReader::readMatches(const ScannedLine& scanned, const ParsedLine& line,
                                std::span<const int> matches) {
    bool explained = false;
    for (const int index : matches) {
        const auto& [dialect, rule, reader] = matchers_[static_cast<std::size_t>(index)];
        if (reader != nullptr) {
            reader->readMarked(line);
        } else if (rule == nullptr) {
            releaseStep();
            failures_.read(line);
        } else if ((explained && isEvent(rule->kind)) ||
                   (line.isStep && dialect->usualWords && !isSave(rule->kind)) ||
                   !ruleFits(*rule, scanned)) {
            continue;
        } else if (rule->kind == LineKind::StepValues) {
            readValues(*rule, line.text);
            explained = true;
        } else {
            releaseStep();
            explained |= actions_.apply(*dialect, *rule, scanned, line.time) && isEvent(rule->kind);
        }
    }
}

void ConsoleReader::readValues(const Rule& rule, std::string_view text) {
    ParsedStep values{openStep_ ? openStep_->first : LoggedStep(), {}, false, {}};
    readStepValues(rule, findFields(rule, text), values);
    if (openStep_) {
        values.step.wholeSeconds =
            values.step.end ? openStep_->first.wholeSeconds : values.step.wholeSeconds;
        openStep_->first = values.step;
    } else if (values.step.more.loss) {
        writer_->setLoss(values.step.more.loss);
    }
}

void ConsoleReader::readStep(ParsedStep parsed, const ParsedLine& line) {
    LoggedStep& step = parsed.step;
    if (!parsed.badTime.empty()) {
        writer_->skip(
            fmt::format("{} is no date or Unix time; write ISO 8601", inQuotes(parsed.badTime)));
        return;
    }
    const bool hasOwnTime = !survey_->steps->templates[LineField::End].empty() || !line.time ||
                            survey_->steps->format >= LineFormat::Json ||
                            survey_->steps->pattern.compiled().NumberOfCapturingGroups() > 0;
    if (line.timeIsGiven) {
        step.end = line.time;
        step.wholeSeconds = false;
    } else if (parsed.stamp) {
        step.end =
            hasOwnTime ? writer_->clock().read(*parsed.stamp, writer_->where().line) : line.time;
    } else if (!step.elapsed && line.time) {
        step.end = line.time;
    }
    if (parsed.stampIsStart && step.end) {
        // Without a length, a step's start is the end of the one before.
        step.number -= !step.each && step.number > 0 ? 1 : 0;
        *step.end += step.each.value_or(Duration());
    }
    releaseStep();
    if (survey_->steps->continued) {
        openStep_ = {step, writer_->where().line};
    } else {
        writeStep(step, line.text);
    }
}

bool ConsoleReader::readJoinedStep(std::string_view text, std::optional<Time> time) {
    const ScannedLine scanned{writer_->where().line, text, peelLine(text)};
    const auto parsed = stepParser_ ? stepParser_->parse(scanned) : std::nullopt;
    if (parsed) {
        readStep(*parsed, {{}, text, parsed->stamp ? std::nullopt : time, true});
    }
    return parsed.has_value();
}

void ConsoleReader::writeStep(LoggedStep step, std::string_view text) {
    if (std::ranges::all_of(readers_,
                            [&](const auto& reader) { return reader->beforeStep(step, text); })) {
        writer_->add(step);
        for (const auto& reader : readers_) {
            reader->afterStep(step);
        }
    }
}

void ConsoleReader::releaseStep() {
    if (const auto open = std::exchange(openStep_, std::nullopt)) {
        const std::int64_t line = writer_->where().line;
        writer_->moveTo(open->second);
        writeStep(open->first, {});
        writer_->moveTo(line);
    }
}

void ConsoleReader::readDocument(std::string_view text) {
    const nlohmann::json document = parseRow(text);
    const nlohmann::json* list = valueAt(document, survey_->steps->rows);
    if (list == nullptr || !list->is_array()) {
        throw Error(fmt::format("is cut off, or has no list {}", inQuotes(survey_->steps->rows)));
    }
    std::vector<ParsedStep> rows;
    std::optional<Duration> runtime;
    StepNumber last = 0;
    for (const nlohmann::json& row : *list) {
        if (const auto parsed = table_->read(row, {})) {
            last = std::max(last, rows.emplace_back(*parsed).step.number);
            rows.back().badTime = {};
        }
        // Rows with a loss may have the time so far, and only the closing row has the whole.
        const bool closes = rows.empty() || !rows.back().step.more.loss;
        runtime = closes ? std::max(runtime, table_->runtime()) : std::nullopt;
    }
    writer_->beginTraining(0, {});
    for (ParsedStep& row : rows) {
        row.step.each = runtime && last > 0 && !row.step.each ? *runtime / last : row.step.each;
        readStep(row, {});
    }
    if (runtime) {
        writer_->finish(Status::Completed, {});
    }
}

void ConsoleReader::finish() {
    releaseStep();
    for (const auto& reader : readers_) {
        reader->finish();
    }
}

void ConsoleReader::serialize(ReaderState& state) {
    // A log that has grown may have shown that it is to be read differently, from its start.
    std::string stamp = survey_->stamp();
    state(stamp);
    ReaderState::require(stamp == survey_->stamp());
    state(*writer_, failures_, openStep_);
    if (table_) {
        state(*table_);
    }
    for (const auto& reader : readers_) {
        state(*reader);
    }
}

} // namespace badput
