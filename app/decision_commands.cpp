#include "app/answers.h"
#include "app/terminal_progress.h"
#include "core/analysis/decisions/typed_values.h"
#include "core/report/acceptance_answer.h"
#include "core/report/comparison_answer.h"
#include "core/report/trend_answer.h"
#include "core/report/what_if_answer.h"

#include <deque>

namespace badput::app {

void execute(const WhatIfCommand& command) {
    const Changes changes = parseChanges(command.changes);
    const OpenedInput opened = openInput(command.input);
    deliver(answerWhatIf(opened.report, changes), command.answer, opened);
}

void execute(const TrendCommand& command) {
    const auto lengthOf = [](std::string_view flag, const std::string& text) {
        return text.empty() ? std::nullopt : std::optional(TypedValue{flag, text}.duration());
    };
    const auto every = lengthOf("--every", command.every);
    const auto over = lengthOf("--over", command.over);
    const OpenedInput opened = openInput(command.input);
    deliver(answerTrend(opened.report, every, over), command.answer, opened);
}

void execute(const CheckCommand& command) {
    const Criteria criteria = readCriteria(command.criteria);
    const OpenedInput opened = openInput(command.input);
    Progress progress;
    deliver(answerAcceptance(opened.report, criteria,
                             opened.run->rankEvidence(opened.report, progress)),
            command.answer, opened);
}

void execute(const CompareCommand& command) {
    const std::size_t sides = std::max(command.input.paths.size(), command.windows.size());
    if (sides < 2 || (command.input.paths.size() != 1 && !command.windows.empty() &&
                      command.windows.size() != command.input.paths.size())) {
        throw UsageError("compare needs two or more runs, each with a --window or none; or one run "
                         "with two windows");
    }
    std::deque<OpenedInput> opened;
    std::vector<const Report*> reports;
    for (std::size_t i = 0; i < sides; ++i) {
        InputOptions input = command.input;
        input.paths = {input.paths[std::min(i, input.paths.size() - 1)]};
        if (!command.windows.empty()) {
            const std::size_t dots = command.windows[i].find("..");
            if (dots == std::string::npos) {
                TypedValue{"--window", command.windows[i]}.refuse(
                    "FROM..TO, such as +0h..+6h; either may be left out");
            }
            input.from = command.windows[i].substr(0, dots);
            input.to = command.windows[i].substr(dots + 2);
        }
        reports.push_back(&opened.emplace_back(openInput(input)).report);
        opened.back().run->refuseOwnFile(command.answer.output);
    }
    const auto limit =
        command.mostRegression < 0 ? std::nullopt : std::optional(command.mostRegression / 100);
    deliver(answerComparison(reports, limit), command.answer, opened.front());
}

void execute(const SqlCommand& command) {
    const OpenedInput opened = openInput(command.input);
    TerminalProgress terminal;
    writeQuery(*opened.run, opened.report, command.query, command.format, command.output,
               terminal.progress());
}

} // namespace badput::app
