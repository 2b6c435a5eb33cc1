#include "core/analysis/slowdowns/remembered.h"

#include "core/io/files.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace badput {
namespace {

using Packed = nlohmann::json;

std::int64_t ticksOf(Time time) {
    return time.time_since_epoch().count();
}

Time timeOfTicks(const Packed& ticks) {
    return Time(Duration(ticks.get<std::int64_t>()));
}

std::string bytesOf(const Packed& value) {
    return value.dump(-1, ' ', false, Packed::error_handler_t::replace);
}

} // namespace

std::string keyOfDiagnosis(const Finding& undiagnosed) {
    const Cause& words = undiagnosed.words;
    return stableHash(fmt::format("{} {} {} {} {} {}", nameOf(undiagnosed.cause),
                                  ticksOf(undiagnosed.range.begin), ticksOf(undiagnosed.range.end),
                                  fmt::join(words.ranks, ","), words.title, words.explanation));
}

std::string packDiagnosis(const Finding& finding) {
    const Cause& words = finding.words;
    Packed evidence = Packed::array();
    for (const Evidence& one : words.evidence) {
        evidence.push_back({indexOf(one.where.source), one.where.line, one.note, one.text});
    }
    Packed allSeries = Packed::array();
    for (const PeerSeries& series : words.series) {
        Packed points = Packed::array();
        for (const PeerSeries::Point& point : series.points) {
            points.push_back(
                {ticksOf(point.time), point.suspects, point.peersLow, point.peersHigh});
        }
        allSeries.push_back(
            {series.summary, ticksOf(series.range.begin), ticksOf(series.range.end), points});
    }
    return bytesOf({finding.reason, words.title, words.explanation, words.advice, words.hosts,
                    evidence, allSeries});
}

void unpackDiagnosis(std::string_view bytes, Finding& finding) {
    const Packed packed = Packed::parse(bytes);
    finding.reason = packed.at(0);
    finding.words = {packed.at(1), packed.at(2), packed.at(3),
                     packed.at(4).get<std::vector<std::string>>(), std::move(finding.words.ranks)};
    for (const Packed& one : packed.at(5)) {
        finding.words.evidence.push_back(
            {{one.at(0).get<SourceId>(), one.at(1)}, one.at(2), one.at(3)});
    }
    for (const Packed& one : packed.at(6)) {
        PeerSeries& series = finding.words.series.emplace_back(PeerSeries{
            one.at(0), {timeOfTicks(one.at(1)), timeOfTicks(one.at(2))}, finding.range, {}});
        for (const Packed& point : one.at(3)) {
            series.points.push_back(
                {timeOfTicks(point.at(0)), point.at(1), point.at(2), point.at(3)});
        }
    }
}

std::string packUtilisation(const Utilisation& utilisation) {
    Packed packed = Packed::object();
    for (const Usage usage : allOf<Usage>()) {
        if (const auto share = utilisation[usage]) {
            packed[std::string(nameOf(usage))] = *share;
        }
    }
    return bytesOf(packed);
}

Utilisation unpackUtilisation(std::string_view bytes) {
    Utilisation utilisation;
    for (const auto& [name, share] : Packed::parse(bytes).get<std::map<std::string, Share>>()) {
        utilisation[fromName<Usage>(name).value_or(Usage::Busy)] = share;
    }
    return utilisation;
}

} // namespace badput
