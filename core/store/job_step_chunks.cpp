#include "core/store/job_step_chunks.h"

#include "core/model/large_vectors.h"
#include "core/store/fact_tables.h"
#include "core/store/number_list.h"
#include "core/store/row_chunk.h"

namespace badput {
namespace {

/// `absent` stands for the index of the text that lists the absent ranks.
auto jobStepFields(auto& step, auto& absent) {
    return std::tie(step.number, step.range.begin, step.range.end, step.ranks, step.wholeJob,
                    step.data, step.comm, step.jobTokens, step.rankTokens, step.loss, absent,
                    step.where.source, step.where.line, step.balance.work, step.balance.stageExcess,
                    step.balance.spread, step.balance.data, step.balance.heaviestStage);
}

constexpr std::size_t jobStepColumns = 18;

std::string packJobSteps(std::span<const JobStep> steps) {
    Chunk chunk{steps.size(), {}, {}};
    for (std::size_t i = 0; i < jobStepColumns; ++i) {
        chunk.columns.push_back({std::to_string(i), std::vector<std::int64_t>(steps.size())});
    }
    for (std::size_t row = 0; const JobStep& step : steps) {
        const auto absent = step.absent.empty() ? Maybe<std::int64_t>() : std::ssize(chunk.texts);
        if (absent) {
            chunk.texts.push_back(toNumberList(step.absent));
        }
        auto column = chunk.columns.begin();
        std::apply(
            [&](const auto&... field) { (((column++)->cells[row] = detail::toCell(field)), ...); },
            jobStepFields(step, absent));
        ++row;
    }
    return encodeChunk(std::move(chunk));
}

void unpackJobSteps(std::string_view bytes, std::vector<JobStep>& steps) {
    ChunkReader chunk(bytes);
    std::vector<std::array<std::int64_t, detail::rowsPerPass>> cells(jobStepColumns);
    for (std::size_t first = 0; first < chunk.rows(); first += detail::rowsPerPass) {
        const std::size_t count = std::min(detail::rowsPerPass, chunk.rows() - first);
        for (std::size_t i = 0; i < jobStepColumns; ++i) {
            ColumnReader* column = chunk.find(std::to_string(i));
            column != nullptr ? column->read(std::span(cells[i]).first(count))
                              : cells[i].fill(nullCell);
        }
        for (std::size_t row = 0; row < count; ++row) {
            JobStep& step = steps.emplace_back();
            Maybe<std::int64_t> absent;
            auto column = cells.begin();
            std::apply([&](auto&... field) { (detail::fromCell((*column++)[row], field), ...); },
                       jobStepFields(step, absent));
            if (absent) {
                step.absent =
                    fromNumberList<Rank>(chunk.texts().at(static_cast<std::size_t>(*absent)));
            }
        }
    }
}

} // namespace

void writeJobSteps(const Database& database, std::span<const JobStep> steps) {
    Statement insert = prepareInsert(database, "job_step_chunks", 1);
    for (std::size_t first = 0; first < steps.size(); first += mostChunkRows) {
        insert.run(Blob{
            packJobSteps(steps.subspan(first, std::min(mostChunkRows, steps.size() - first)))});
    }
}

std::vector<JobStep> readJobSteps(const Database& database) {
    std::vector<JobStep> steps;
    const auto chunks =
        database.value<std::size_t>("SELECT count(*) FROM job_step_chunks").value_or(0);
    reserveLarge(steps, chunks > 1 ? std::min<std::size_t>(chunks, 256) * mostChunkRows : 0);
    for (Statement row = database.prepare("SELECT data FROM job_step_chunks ORDER BY rowid");
         row.next();) {
        unpackJobSteps(row.get<std::string_view>(), steps);
    }
    return steps;
}

} // namespace badput
