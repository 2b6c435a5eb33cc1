#include "core/import/logs/sacct_json.h"

#include "core/import/logs/sacct_jobs.h"
#include "core/import/text/json_row.h"
#include "core/import/text/scanning.h"
#include "core/model/error.h"

#include <fmt/format.h>

namespace badput {
namespace {

bool isSacctJson(std::string_view head) {
    return head.substr(0, 16).find('{') != std::string_view::npos && holds(head, R"("jobs")") &&
           (holds(head, R"("submission")") || holds(head, R"("data_parser")") ||
            holds(head, R"("Slurm")"));
}

/// Newer releases wrap a number as {"set": true, "number": 5}, and a state in a list.
std::string sacctValue(const nlohmann::json& job, std::string_view key) {
    const nlohmann::json* value = valueAt(job, key);
    if (value != nullptr && value->is_object()) {
        return textAt(*value, "set") == "true" ? textAt(*value, "number") : "";
    }
    if (value != nullptr && value->is_array()) {
        return !value->empty() && value->front().is_string() ? value->front().get<std::string>()
                                                             : "";
    }
    return textAt(job, key);
}

using SacctCells = std::map<std::string_view, std::string>;

SacctCells cellsOfJob(const nlohmann::json& job, const std::string& id, std::string_view stateKey) {
    SacctCells cells{{"jobid", id},
                     {"jobname", sacctValue(job, "name")},
                     {"user", textAt(job, "user")},
                     {"account", textAt(job, "account")},
                     {"nodelist", textAt(job, "nodes")},
                     {"state", sacctValue(job, stateKey)},
                     {"failednode", sacctValue(job, "failed_node")}};
    for (const auto& [column, key] : {std::pair{"submit", "time.submission"},
                                      {"eligible", "time.eligible"},
                                      {"start", "time.start"},
                                      {"end", "time.end"}}) {
        const std::string time = sacctValue(job, key);
        cells[column] = time == "0" ? "" : time;
    }
    // Slurm 21.08 wrote the time at which the job became eligible as its start.
    const auto end = leadingNumber(cells["end"]);
    const auto elapsed = leadingNumber(sacctValue(job, "time.elapsed"));
    if (end && elapsed > 0.0 && cells["start"] == sacctValue(job, "time.eligible") &&
        !(leadingNumber(sacctValue(job, "time.suspended")) > 0.0)) {
        cells["start"] = fmt::format("{:.0f}", *end - *elapsed);
    }
    const nlohmann::json* allocated = valueAt(job, "tres.allocated");
    for (const nlohmann::json& resource :
         allocated != nullptr && allocated->is_array() ? *allocated : nlohmann::json()) {
        if (textAt(resource, "type") == "gres" && textAt(resource, "name") == "gpu") {
            cells["alloctres"] = "gres/gpu=" + sacctValue(resource, "count");
        }
    }
    return cells;
}

void readSacctJson(Input& input, SourceId source, RecordSink& sink, RecordCounts& counts) {
    readAllocations(forEachSacctJsonRow, input, source, sink, counts);
}

} // namespace

void forEachSacctJsonRow(Input& input, const SacctRowVisitor& visit, const SacctProblem& complain) {
    const std::string text = readWhole(input);
    const nlohmann::json document = parseRow(text);
    const nlohmann::json* list = valueAt(document, "jobs");
    if (list == nullptr || !list->is_array()) {
        throw Error("is sacct output that is cut off or is not valid JSON; run sacct again");
    }
    std::int64_t number = 0;
    const auto add = [&](SacctCells cells) {
        if (std::string problem = visitSacctRow(
                {[&](std::string_view name) -> std::string_view { return cells[name]; },
                 ++number,
                 {}},
                visit);
            !problem.empty()) {
            complain(std::move(problem), number);
        }
    };
    for (const nlohmann::json& job : *list) {
        const std::string id = sacctValue(job, "job_id");
        add(cellsOfJob(job, id, "state.current"));
        const nlohmann::json* steps = valueAt(job, "steps");
        for (const nlohmann::json& step :
             steps != nullptr && steps->is_array() ? *steps : nlohmann::json()) {
            add(cellsOfJob(step, id + '.' + sacctValue(step, "step.name"), "state"));
        }
    }
}

const Format sacctJsonFormat{"sacct-json",  isSacctJson, nullptr,
                             readSacctJson, nullptr,     {.binary = true}};

} // namespace badput
