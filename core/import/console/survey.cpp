#include "core/import/console/survey.h"

#include "core/import/console/pattern_set.h"
#include "core/import/console/table_dates.h"
#include "core/import/inference/step_candidates.h"
#include "core/import/inference/step_style.h"
#include "core/import/launches/table_rows.h"
#include "core/import/text/scanning.h"
#include "core/io/line_reader.h"
#include "core/model/limits.h"
#include "core/model/secrets.h"
#include "core/model/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace badput {
namespace {

/// It holds the first evaluation and the first epoch's end of most logs.
constexpr std::size_t fullSampleBytes = std::size_t{4} << 20U;
/// Configuration dumps and the bars of data preparation are seldom longer.
constexpr std::size_t mostSampledBytes = std::size_t{64} << 20U;
/// A scanned line takes far more memory than a very short line's text, so lines are limited too.
constexpr std::size_t fullSampleLines = 400'000;
constexpr std::size_t mostSampledLines = 4'000'000;
/// So many steps leave no doubt that a kind of line is the log's steps.
constexpr std::size_t convincingSteps = 20;

std::shared_ptr<const PatternSet> recognisers(const Dialects& known) {
    std::vector<std::string> patterns;
    for (const Dialect& dialect : *known) {
        patterns.push_back(dialect.recognise.empty() ? "" : "(?m)" + dialect.recognise.text());
    }
    return PatternSet::shared(patterns);
}

/// With the parts that carriage returns cut.
std::size_t linesIn(std::string_view text) {
    return static_cast<std::size_t>(countLines(text) + std::ranges::count(text, '\r'));
}

struct Choice {
    StepCandidate candidate;
    const Dialect* dialect = nullptr;
    std::vector<SampledStep> steps{};
};

std::size_t distinctIn(std::span<const SampledStep> steps) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        count += i == 0 || steps[i].parsed.step.number != steps[i - 1].parsed.step.number ? 1U : 0U;
    }
    return count;
}

bool hasAllKeys(const Rule& rule, std::span<const ScannedLine> lines) {
    TableRows table(rule);
    return std::ranges::any_of(lines, [&](const ScannedLine& line) {
        return table.read(line).step && table.hasAllFields();
    });
}

class Surveyor {
public:
    explicit Surveyor(Dialects known) : recognisers_(recognisers(known)) {
        survey_.known = std::move(known);
    }

    /// Returns whether more lines could not change the answer.
    bool read(std::span<const ScannedLine> lines, bool full) {
        recognise(lines);
        auto choice = chooseByDialect(lines, false);
        if (!choice && adoptDocument()) {
            return true;
        }
        const bool certain = choice && choice->steps.size() >= convincingSteps;
        const bool settled = certain && choice->candidate.rule.format != LineFormat::Bar &&
                             choice->dialect->complete;
        if (!full && !settled) {
            return false;
        }
        // A bar that no loss follows may be of anything, and a last resort may have a better.
        if (const Dialect* dialect = choice ? nullptr : findReaderOfSteps(lines)) {
            survey_.main = dialect;
            return true;
        }
        if (!choice || !choice->candidate.saysTraining) {
            choice = choice ? choice : chooseByDialect(lines, true);
            auto inferred = inferSteps(lines);
            const auto isBetter = [&] {
                return inferred->saysTraining && inferred->counts == CounterUnit::Steps &&
                       (choice->candidate.saysTraining
                            ? inferred->distinctSteps >= choice->candidate.distinctSteps
                            : inferred->timed);
            };
            if (inferred && (choice ? isBetter() : !isOutdoneByClosingLine(*inferred, lines))) {
                auto steps = sampleSteps(inferred->rule, lines);
                choice = steps.empty() ? choice
                                       : Choice{std::move(*inferred), nullptr, std::move(steps)};
            }
        }
        if (choice && (!survey_.sawSteps || choice->candidate.saysTraining)) {
            adopt(*choice, lines);
        } else if (!survey_.sawSteps && lines.size() > 1 && lines.front().number == 1) {
            survey_.banner = inferLaunchBanner(lines, {});
            survey_.looksLikeLog = std::ranges::count_if(lines, [](const ScannedLine& line) {
                                       return line.bar != nullptr || line.peeled.stamp;
                                   }) > 2;
        }
        return choice && choice->candidate.saysTraining && choice->steps.size() >= convincingSteps;
    }

    Survey finish() {
        if (!survey_.reference && firstAmbiguous_ && survey_.console) {
            const auto settled = settleDayAndMonth(*firstAmbiguous_, lastAmbiguous_);
            survey_.dayComesFirst = settled == firstAmbiguous_->dayFirst;
            survey_.reference = survey_.dayComesFirst ? settled : std::nullopt;
        }
        for (const Dialect& dialect : *survey_.known) {
            const bool everywhere = dialect.recognise.empty() && !dialect.hasSteps();
            if (everywhere || recognised_.contains(&dialect)) {
                survey_.dialects.push_back(&dialect);
            }
        }
        std::ranges::stable_partition(survey_.dialects, std::not_fn(&Dialect::usualWords));
        // Of several, the one that is built on the others names the format.
        for (const Dialect* dialect : survey_.dialects) {
            const Dialect* main = survey_.main;
            if (!dialect->recognise.empty() && !survey_.inference &&
                (main == nullptr || (main->lastResort && !survey_.sawSteps) ||
                 std::ranges::count(dialect->uses, main->name) > 0)) {
                survey_.main = dialect;
            }
        }
        if (survey_.main != nullptr && survey_.main->complete) {
            survey_.banner = Pattern();
        }
        if (const Dialect* main = survey_.main;
            !survey_.steps && main != nullptr && main->hasSteps()) {
            const Rule& first = *std::ranges::find(main->rules, LineKind::Step, &Rule::kind);
            survey_.steps = first.format != LineFormat::Bar ? std::optional(first) : std::nullopt;
            survey_.console = first.format < LineFormat::Json;
        }
        return std::move(survey_);
    }

private:
    void addRecognised(const Dialect& dialect) {
        recognised_.insert(&dialect);
        for (const Dialect& other : *survey_.known) {
            if (std::ranges::count(dialect.uses, other.name) > 0) {
                recognised_.insert(&other);
            }
        }
    }

    /// One JSON document has no lines to sample.
    bool adoptDocument() {
        for (const Dialect& dialect : *survey_.known) {
            if (recognised_.contains(&dialect) && dialect.hasSteps() &&
                !dialect.rules.front().rows.empty()) {
                survey_.steps = dialect.rules.front();
                survey_.main = &dialect;
                survey_.console = false;
                return true;
            }
        }
        return false;
    }

    /// The dialect of most lines, if its code and not a rule reads their steps.
    const Dialect* findReaderOfSteps(std::span<const ScannedLine> lines) const {
        const auto found = std::ranges::find_if(recognised_, [&](const Dialect* dialect) {
            const auto isOwn = [&](const ScannedLine& line) {
                return dialect->recognise.isIn(line.peeled.text);
            };
            return !dialect->readers.empty() && !dialect->hasSteps() &&
                   2 * std::ranges::count_if(lines, isOwn) > std::ssize(lines);
        });
        return found == recognised_.end() ? nullptr : *found;
    }

    /// A line from which a dialect's code can tell the steps and their length says more than steps
    /// without times.
    bool isOutdoneByClosingLine(const StepCandidate& inferred,
                                std::span<const ScannedLine> lines) const {
        const auto closes = [&](const Rule& rule) {
            return rule.kind == LineKind::End && !rule.templates[LineField::Length].empty() &&
                   std::ranges::any_of(lines, [&](const ScannedLine& line) {
                       return rule.pattern.isIn(line.peeled.text);
                   });
        };
        return !inferred.timed && std::ranges::any_of(recognised_, [&](const Dialect* dialect) {
            return !dialect->readers.empty() && std::ranges::any_of(dialect->rules, closes);
        });
    }

    void recognise(std::span<const ScannedLine> lines) {
        std::vector<int> found;
        for (const ScannedLine& line : lines) {
            for (const int index : recognisers_->find(line.peeled.text, found)) {
                if (const Dialect& dialect = survey_.known->at(static_cast<std::size_t>(index));
                    !recognised_.contains(&dialect)) {
                    addRecognised(dialect);
                }
            }
            if (line.peeled.stamp) {
                seeStamp(*line.peeled.stamp);
            }
        }
    }

    void seeStamp(const Stamp& stamp) {
        if (stamp.dayFirst && stamp.dayFirst != stamp.reading) {
            firstAmbiguous_ = firstAmbiguous_.value_or(stamp);
            lastAmbiguous_ = stamp.yearless == firstAmbiguous_->yearless ? stamp : lastAmbiguous_;
        } else if (!survey_.reference && !stamp.yearless && !stamp.banner) {
            survey_.reference = stamp.reading;
        }
    }

    static std::optional<Choice> tryRule(const Rule& rule, const Dialect& dialect,
                                         std::span<const ScannedLine> lines) {
        auto candidate = rule.format == LineFormat::Bar && rule.totals.empty()
                             ? inferStepBar(lines, &rule)
                             : std::optional(StepCandidate{rule});
        auto steps = candidate ? sampleSteps(candidate->rule, lines) : std::vector<SampledStep>();
        // A mapping without a pattern of its own is only for lines that have all its fields.
        if (steps.empty() || (dialect.recognise.empty() && rule.format >= LineFormat::Json &&
                              !hasAllKeys(rule, lines))) {
            return std::nullopt;
        }
        candidate->distinctSteps = distinctIn(steps);
        candidate->saysTraining |= rule.format != LineFormat::Bar || dialect.own;
        return Choice{std::move(*candidate), &dialect, std::move(steps)};
    }

    /// The user's first. Otherwise a dialect's rules count in their order, and of several dialects
    /// the one that is built on the others, or else the one that finds most steps.
    std::optional<Choice> chooseByDialect(std::span<const ScannedLine> lines, bool lastResort) {
        std::optional<Choice> best;
        for (const Dialect& dialect : *survey_.known) {
            if (dialect.lastResort != lastResort ||
                (!dialect.recognise.empty() && !recognised_.contains(&dialect)) ||
                (best && best->dialect->own)) {
                continue;
            }
            std::optional<Choice> own;
            for (const Rule& rule : dialect.rules) {
                own = own || rule.kind != LineKind::Step ? own : tryRule(rule, dialect, lines);
            }
            const auto uses = [](const Choice& a, const Choice& b) {
                return std::ranges::count(a.dialect->uses, b.dialect->name) > 0;
            };
            if (own && (!best || uses(*own, *best) ||
                        (!uses(*best, *own) &&
                         own->candidate.distinctSteps > best->candidate.distinctSteps))) {
                best = std::move(own);
            }
        }
        return best;
    }

    void adopt(const Choice& choice, std::span<const ScannedLine> lines) {
        Rule& rule = survey_.steps.emplace(choice.candidate.rule);
        survey_.sawSteps = true;
        survey_.main = choice.dialect;
        survey_.inference.reset();
        if (choice.dialect != nullptr) {
            addRecognised(*choice.dialect);
        } else {
            const auto example = std::ranges::lower_bound(choice.steps, choice.candidate.example,
                                                          {}, &SampledStep::line);
            const SampledStep& step =
                example != choice.steps.end() ? *example : choice.steps.back();
            survey_.inference = {
                {{}, step.line->number},
                withoutSecrets(shortened(trimmed(step.line->text), limits::excerptBytes)),
                describeStep(step.parsed),
                choice.candidate.counts};
        }
        if (rule.format == LineFormat::Csv) {
            const TableDates dates = judgeTableDates(choice.steps);
            survey_.reference = dates.reference ? dates.reference : survey_.reference;
            survey_.doubt = dates.doubt;
        }
        const auto isRow = [](const ScannedLine& line) {
            return line.text.empty() || line.text.starts_with("{\"");
        };
        survey_.console = rule.format != LineFormat::Csv && !std::ranges::all_of(lines, isRow);
        const bool knowsLaunches = choice.dialect != nullptr && choice.dialect->complete;
        survey_.banner =
            survey_.console && !knowsLaunches ? inferLaunchBanner(lines, choice.steps) : Pattern();
        survey_.bannerComesOnce = comesOnceInLaunch(survey_.banner, lines, choice.steps);
        learnStyle(rule.style, lines, choice.steps, survey_.banner);
        rule.style.timeOfDay = !rule.templates[LineField::TimeOfDay].empty();
    }

    std::shared_ptr<const PatternSet> recognisers_;
    std::set<const Dialect*> recognised_;
    std::optional<Stamp> firstAmbiguous_; ///< With a date such as 03/04.
    Stamp lastAmbiguous_;
    Survey survey_;
};

} // namespace

std::string Survey::format() const {
    if (inference) {
        return "inferred";
    }
    return main != nullptr ? main->format : "console-log";
}

std::string Survey::stamp() const {
    std::string text = format() + banner.text() + (bannerComesOnce ? " once" : "") +
                       (dayComesFirst ? " day first" : "");
    for (const Dialect* dialect : dialects) {
        text += dialect->readers.empty() ? "" : ' ' + dialect->name;
    }
    if (steps) {
        const StepStyle& style = steps->style;
        text += fmt::format(" {} {} {} {} {}", steps->pattern.text(), fmt::join(steps->totals, ","),
                            nameOf(style.scope), nameOf(style.length), style.copies);
    }
    return stableHash(text);
}

void sampleLog(Input& input, const std::function<bool(std::span<const ScannedLine>, bool)>& visit) {
    ScannedText scanned;
    if (input.headIsAll() || !input.canBeOpenedAgain()) {
        const std::string_view head = input.head();
        scanned.scan(input.headIsAll() ? head : head.substr(0, head.find_last_of("\r\n") + 1), 1);
        visit(scanned.lines(), true);
        return;
    }
    Progress unseen;
    Input again(input.path(), unseen, input.stillGrowing());
    LineReader reader(again);
    reader.cutLongLinesAtReturns();
    std::string text;
    std::int64_t firstLine = 1;
    std::size_t read = 0;
    std::size_t linesRead = 0;
    LineBlock block;
    for (std::size_t wanted = 1; true; wanted = fullSampleBytes) {
        bool more = true;
        const std::size_t enoughLines = linesRead + fullSampleLines;
        while (text.size() < wanted && linesRead < enoughLines && (more = reader.next(block))) {
            text += block.problem.empty() || block.last ? block.text() : "\n";
            read += block.size;
            linesRead += linesIn(block.text());
        }
        input.progress().advance(0);
        more = more && !block.last && read < mostSampledBytes && linesRead < mostSampledLines;
        scanned.scan(text, firstLine);
        if (visit(scanned.lines(), !more || wanted == fullSampleBytes) || !more) {
            return;
        }
        if (wanted == fullSampleBytes) {
            // The steps may have begun just before the end of this sample.
            const std::size_t dropped =
                text.find_last_of("\r\n",
                                  text.size() - std::min(text.size(), fullSampleBytes) / 4) +
                1;
            firstLine += countLines(std::string_view(text).substr(0, dropped));
            text.erase(0, dropped > 0 ? dropped : text.size());
        }
    }
}

Survey surveyLog(Input& input, Dialects known) {
    Surveyor surveyor(std::move(known));
    sampleLog(input, [&](std::span<const ScannedLine> lines, bool full) {
        return surveyor.read(lines, full);
    });
    return surveyor.finish();
}

Survey surveyLines(std::span<const ScannedLine> lines, Dialects known) {
    Surveyor surveyor(std::move(known));
    surveyor.read(lines, true);
    return surveyor.finish();
}

bool anyDialectClaims(std::string_view head, const Dialects& known) {
    if (std::vector<int> found; !recognisers(known)->find(head, found).empty()) {
        return true;
    }
    const auto needsSteps = [](const Dialect& dialect) {
        return dialect.recognise.empty() && dialect.hasSteps();
    };
    if (std::ranges::none_of(*known, needsSteps)) {
        return false;
    }
    ScannedText scanned;
    scanned.scan(head, 1);
    return surveyLines(scanned.lines(), known).main != nullptr;
}

} // namespace badput
