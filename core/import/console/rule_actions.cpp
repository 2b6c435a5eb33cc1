#include "core/import/console/rule_actions.h"

#include "core/import/text/scanning.h"
#include "core/model/text.h"

#include <cmath>

namespace badput {
namespace {

std::optional<std::pair<PauseKind, PauseStage>> pauseOf(LineKind kind) {
    using enum PauseStage;
    switch (kind) {
    case LineKind::LoadBegins: return {{PauseKind::Load, Begins}};
    case LineKind::LoadEnds: return {{PauseKind::Load, Ends}};
    case LineKind::Save: return {{PauseKind::Save, Mentioned}};
    case LineKind::SaveBegins: return {{PauseKind::Save, Begins}};
    case LineKind::SaveScheduled: return {{PauseKind::Save, Scheduled}};
    case LineKind::SaveStaged: return {{PauseKind::Save, Staged}};
    case LineKind::SaveEnds: return {{PauseKind::Save, Ends}};
    case LineKind::Eval: return {{PauseKind::Eval, Mentioned}};
    case LineKind::EvalBegins: return {{PauseKind::Eval, Begins}};
    case LineKind::EvalEnds: return {{PauseKind::Eval, Ends}};
    default: return std::nullopt;
    }
}

} // namespace

void RuleActions::applySettings(const Rule& rule, std::string_view text, const FieldTexts& fields) {
    for (const auto& [key, places] : rule.settings) {
        for (const FieldTemplate& place : places) {
            const std::string_view value = place.find(text).value_or("");
            // As in "8.03 billion" and "25.6 M".
            const std::string_view word = trimmed(value.substr(lengthOfNumber(value))).substr(0, 8);
            const bool spaced = value.substr(lengthOfNumber(value)).starts_with(' ');
            double scale = word.starts_with("billion") || holds(place.text(), "billion") ? 1e9 : 1;
            if (spaced && (word.size() == 1 || word.find(' ') == 1)) {
                scale = writtenNumber("1" + std::string(word.substr(0, 1))).value_or(1);
            }
            if (const auto number = writtenNumber(value)) {
                writer_->set(key, std::round(*number * scale));
            }
        }
    }
    if (rule.kind == LineKind::Settings || rule.kind == LineKind::Launch ||
        rule.kind == LineKind::Training) {
        writer_->counter().setPlan(countOfField(fields[LineField::Total]),
                                   countOfField(fields[LineField::Epochs]));
    }
    if (const std::string_view folder = trimmed(fields[LineField::Folder]); !folder.empty()) {
        LaunchRecord& launch = writer_->launch();
        (rule.kind == LineKind::Resume ? launch.resumes : launch.experiment) = folder;
    }
}

/// The number in an unknown program's line may be an epoch's, or count other steps than the log.
std::optional<StepNumber> RuleActions::believedStep(std::optional<StepNumber> step) const {
    const auto done = writer_->counter().stepsDone(writer_->style());
    const bool fits = !step || !done ||
                      std::abs(*step - *done) <= std::max(2 * writer_->style().stride, *done / 10);
    return fits ? step : std::nullopt;
}

bool RuleActions::applyPause(const Dialect& dialect, LoggedPause pause) {
    const bool training = writer_->launch().steps > 0;
    if (dialect.usualWords) {
        pause.step = believedStep(pause.step);
        // Before the steps, such words are about data and settings. A log without steps may be the
        // other half of one that has them.
        if (!training && (showsSteps_ || pause.kind != PauseKind::Save || !pause.step)) {
            return false;
        }
    }
    // A checkpoint is also loaded to test it, and one line alone cannot be told from its copies.
    if ((pause.kind == PauseKind::Load && training) ||
        (pause.kind != PauseKind::Load && !training && !pause.step && !pause.time &&
         !pause.length)) {
        return false;
    }
    writer_->add(pause);
    return true;
}

bool RuleActions::apply(const Dialect& dialect, const Rule& rule, const ScannedLine& line,
                        std::optional<Time> time) {
    std::vector<std::pair<std::string, std::string_view>> settings;
    const std::string_view text = line.peeled.text;
    const FieldTexts fields = findFields(rule, text, &settings);
    if (const auto stamp =
            fields[LineField::End].empty() ? std::nullopt : stampOfField(fields[LineField::End])) {
        time = writer_->clock().read(*stamp, writer_->where().line);
        writer_->recordTimestamp(*time);
    }
    const auto count = countOfField(fields[LineField::Step]);
    const auto step =
        count ? std::optional(std::max<StepNumber>(0, *count + rule.stepOffset)) : std::nullopt;
    const auto length = rule.format == LineFormat::Bar
                            ? line.bar->elapsed
                            : lengthOfField(rule, fields, LineField::Length);
    if (const auto pause = pauseOf(rule.kind)) {
        return applyPause(dialect, {pause->first, pause->second, time, length, step});
    }
    switch (rule.kind) {
    case LineKind::Launch:
        writer_->markLaunchBanner(
            {rule.once ? rule.pattern.text() : dialect.name, time, showsSteps_ || dialect.complete,
             dialect.recognise.empty() && !dialect.own && !rule.once, rule.once});
        break;
    case LineKind::Training:
        if (showsSteps_ || dialect.complete) {
            writer_->beginTraining(step, time);
        }
        break;
    case LineKind::Resume: writer_->markResume(step, time, dialect.usualWords); break;
    case LineKind::Epoch:
    case LineKind::EpochEnds:
        if (const auto epoch = countOfField(fields[LineField::Epoch])) {
            writer_->counter().setEpoch(*epoch, countOfField(fields[LineField::Epochs]),
                                        rule.kind == LineKind::EpochEnds);
        }
        break;
    case LineKind::End:
        dialect.usualWords ? writer_->markUsualEnd(showsSteps_)
                           : writer_->finish(rule.status, time);
        break;
    case LineKind::NothingSaved:
        // A launch that resumed says nothing of the checkpoint that it began from.
        writer_->launch().showsSaves |= writer_->launch().stepsBefore <= 0;
        break;
    case LineKind::Reached:
        writer_->markStepReached(step.value_or(0),
                                 countOfField(fields[LineField::Total]).valueOr(0));
        break;
    case LineKind::Progress:
        if (time) {
            writer_->markProgress(*time);
        }
        break;
    default: break;
    }
    writer_->launch().showsSaves |=
        dialect.complete && (rule.kind == LineKind::Launch || rule.kind == LineKind::Training);
    for (const auto& [key, value] : settings) {
        writer_->set(key, value);
    }
    applySettings(rule, text, fields);
    return true;
}

} // namespace badput
