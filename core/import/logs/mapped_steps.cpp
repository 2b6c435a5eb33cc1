#include "core/import/logs/mapped_steps.h"

#include "core/import/logs/json_row.h"
#include "core/import/logs/scanning.h"
#include "core/io/line_reader.h"
#include "core/io/patterns.h"
#include "core/model/error.h"
#include "core/model/text.h"

#include <fmt/format.h>

#include <cmath>

namespace badput {
namespace {

bool hasColumn(const CsvHeader& header, const std::vector<std::string>& keys) {
    return std::ranges::any_of(
        keys, [&](const std::string& key) { return header.find(lowercase(key)).has_value(); });
}

} // namespace

MappedDialect::MappedDialect(LaunchWriter& writer, const Mapping& mapping)
    : Dialect(writer), mapping_(&mapping), name_("mapping:" + mapping.name),
      pattern_(mapping.pattern, RE2::Quiet) {}

bool MappedDialect::fits(const Mapping& mapping, std::string_view head) {
    if (!mapping.match.empty()) {
        return contains(head, RE2(mapping.match, RE2::Latin1));
    }
    const RE2 pattern(mapping.pattern, RE2::Quiet);
    std::string scratch;
    for (int count = 0; !head.empty() && (mapping.kind != MappingKind::Csv || count < 20);
         ++count) {
        const std::string_view line = peelLine(withoutColour(takeLine(head), scratch)).text;
        if (mapping.kind == MappingKind::Text) {
            if (contains(line, pattern)) {
                return true;
            }
            continue;
        }
        const CsvHeader header(mapping.kind == MappingKind::Csv ? line : "");
        const nlohmann::json row =
            mapping.kind == MappingKind::Json ? parseRow(line) : nlohmann::json();
        const auto isThere = [&](const std::vector<std::string>& keys) {
            return keys.empty() || hasColumn(header, keys) ||
                   std::ranges::any_of(
                       keys, [&](const std::string& key) { return valueAt(row, key) != nullptr; });
        };
        if (std::ranges::all_of(mapping.keys.values, isThere)) {
            return true;
        }
    }
    return false;
}

MappedDialect::Fields MappedDialect::fieldsOf(const nlohmann::json& row) const {
    Fields fields;
    for (const StepField field : allOf<StepField>()) {
        for (const std::string& key : mapping_->keys[field]) {
            fields[field] = fields[field].empty() ? textAt(row, key) : fields[field];
        }
    }
    return fields;
}

bool MappedDialect::takeFields(std::string_view text, Fields& fields) {
    if (mapping_->kind == MappingKind::Json) {
        const nlohmann::json row = parseRow(text);
        if (row.is_null() && holds(text, "{\"")) {
            writer().skip("the record is cut off or is not valid JSON; the others were kept");
        }
        fields = fieldsOf(row);
        return !row.is_null();
    }
    if (mapping_->kind == MappingKind::Text) {
        std::vector<re2::StringPiece> groups(
            static_cast<std::size_t>(pattern_.NumberOfCapturingGroups()) + 1);
        if (!pattern_.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED,
                            groups.data(), static_cast<int>(groups.size()))) {
            return false;
        }
        for (const auto& [name, index] : pattern_.NamedCapturingGroups()) {
            fields[fromName<StepField>(name).value()] =
                std::string(groups[static_cast<std::size_t>(index)]);
        }
        return true;
    }
    if (CsvHeader header(text); hasColumn(header, mapping_->keys[StepField::Step])) {
        header_ = std::move(header);
        headerLine_ = text;
        return true;
    }
    const auto cells = header_ ? csvCells(text, header_->separator()) : std::vector<std::string>();
    for (const StepField field : allOf<StepField>()) {
        for (const std::string& key : mapping_->keys[field]) {
            if (header_ && fields[field].empty()) {
                fields[field] = header_->cell(cells, lowercase(key));
            }
        }
        // A spreadsheet that separates with semicolons writes decimal commas.
        if (header_ && header_->separator() == ';') {
            std::ranges::replace(fields[field], ',', '.');
        }
    }
    return header_.has_value();
}

/// A step may be a list such as [epoch, step]. Lists of another length are summaries.
std::optional<StepNumber> MappedDialect::numberOf(std::string_view text) {
    if (!text.starts_with('[')) {
        std::string digits(text);
        std::erase(digits, ',');
        return asStep(leadingNumber(digits));
    }
    const auto parts = split(text.substr(1), ',');
    const auto step = parts.empty() ? std::nullopt : asStep(leadingNumber(parts.back()));
    epochs_.depth = epochs_.depth == 0 && step ? parts.size() : epochs_.depth;
    if (!step || parts.size() != epochs_.depth) {
        return std::nullopt;
    }
    const double epoch = parts.size() > 1 ? leadingNumber(parts.front()).value_or(0) : 0;
    if (epoch > epochs_.epoch && *step <= epochs_.last) {
        epochs_.before += epochs_.last + std::max<StepNumber>(0, epochs_.stride - *step);
    } else if (*step > epochs_.last) {
        epochs_.stride = *step - epochs_.last;
    }
    epochs_.epoch = epoch;
    epochs_.last = *step;
    return asStep(static_cast<double>(epochs_.before + *step));
}

std::optional<Duration> MappedDialect::lengthOf(const std::string& text) const {
    static const RE2 clock(R"((?:(\d{1,3}) days?, )?(?:(\d{1,5}):)?(\d\d?):([\d.]+))");
    std::string days;
    std::string hours;
    int minutes = 0;
    double seconds = 0;
    if (matches(text, clock, &days, &hours, &minutes, &seconds)) {
        return asDuration(((std::stoi('0' + days) * 24 + std::stoi('0' + hours)) * 60 + minutes) *
                              60.0 +
                          seconds);
    }
    return asDuration(leadingNumber(text),
                      std::pow(1e-3, static_cast<double>(indexOf(mapping_->unit))));
}

std::optional<Time> MappedDialect::instantOf(const std::string& text) {
    const std::int64_t line = writer().where().line;
    if (const auto stamp = findStamp(text, 0)) {
        return writer().clock().read(*stamp, line);
    }
    const auto stamp = parseTimestamp(text);
    return stamp ? std::optional(writer().clock().read({stamp->time, {}, stamp->zoneless}, line))
                 : std::nullopt;
}

void MappedDialect::addStep(const Fields& fields, std::optional<Time> stamp,
                            std::optional<Duration> each) {
    using enum StepField;
    const auto number = numberOf(fields[Step]);
    if (!number) {
        return;
    }
    LoggedStep step{*number, stamp, each ? each : lengthOf(fields[Length])};
    if (!fields[End].empty() || !fields[Start].empty()) {
        step.end = instantOf(fields[End].empty() ? fields[Start] : fields[End]);
        if (!step.end) {
            writer().skip(fmt::format("{} is no date or Unix time; write ISO 8601",
                                      inQuotes(fields[End] + fields[Start])));
            return;
        }
        // Without a length, a step's start is the end of the one before.
        step.number -= fields[End].empty() && !step.each && *number > 0 ? 1 : 0;
        *step.end += fields[End].empty() ? step.each.value_or(Duration()) : Duration();
    } else if (const auto elapsed = lengthOf(fields[Elapsed])) {
        if (!writer().now()) {
            writer().notice({});
            writer().beginTraining(0);
        }
        elapsedBefore_ += *elapsed < lastElapsed_ ? lastElapsed_ : Duration();
        lastElapsed_ = *elapsed;
        step.end = Time(elapsedBefore_ + *elapsed);
    }
    if (!step.end && !step.each) {
        if (!fields[Loss].empty()) {
            writer().skip("the step has neither a time nor a length; map one of them");
        }
        return;
    }
    claim(name_);
    for (const auto& [field, part] : {std::pair{Compute, &StepRecord::compute},
                                      {Data, &StepRecord::data},
                                      {Comm, &StepRecord::comm}}) {
        if (const auto length = lengthOf(fields[field])) {
            step.more.*part = *length;
        }
    }
    if (const auto rank = asRank(leadingNumber(fields[GlobalRank]))) {
        step.more.rank = *rank;
    }
    step.more.loss = asLoss(leadingNumber(fields[Loss]));
    step.more.tokens = asTokens(leadingNumber(fields[Tokens]));
    writer().add(step);
}

bool MappedDialect::readCommon(const HeardLine& line) {
    Fields fields;
    if (!takeFields(line.text, fields)) {
        return false;
    }
    addStep(fields, line.time);
    return true;
}

void MappedDialect::readDocument(std::string_view text) {
    const nlohmann::json document = parseRow(text);
    const nlohmann::json* list = valueAt(document, mapping_->rows);
    if (list == nullptr || !list->is_array()) {
        throw Error(fmt::format("is cut off, or has no list {}", inQuotes(mapping_->rows)));
    }
    std::vector<Fields> rows;
    std::optional<Duration> total;
    double steps = 0;
    for (const nlohmann::json& row : *list) {
        const Fields& fields = rows.emplace_back(fieldsOf(row));
        total = std::max(total, lengthOf(fields[StepField::Total]));
        steps = std::max(steps, leadingNumber(fields[StepField::Step]).value_or(0));
    }
    if (!total && !mapping_->keys[StepField::Total].empty()) {
        throw Error(fmt::format("has losses but no times, not even a closing {}; open the console "
                                "log or the TensorBoard events of that run",
                                inQuotes(mapping_->keys[StepField::Total].front())));
    }
    if (total) {
        writer().notice({});
        writer().beginTraining(0);
    }
    for (const Fields& fields : rows) {
        addStep(fields, {},
                total && steps >= 1 ? std::optional(scaled(*total, 1 / steps)) : std::nullopt);
    }
    if (total) {
        writer().finish(Status::Completed);
    }
}

void MappedDialect::carry(ReaderState& state) {
    Dialect::carry(state);
    state(headerLine_, epochs_.depth, epochs_.epoch, epochs_.last, epochs_.stride, epochs_.before,
          elapsedBefore_, lastElapsed_);
    if (!headerLine_.empty()) {
        header_.emplace(headerLine_);
    }
}

} // namespace badput
