#include "core/import/logs/launch_writer.h"

#include "core/import/logs/scanning.h"
#include "core/model/error.h"
#include "core/model/limits.h"
#include "core/model/secrets.h"
#include "core/model/text.h"

#include <fmt/format.h>

#include <ranges>

namespace badput {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t mostSurvivedFaults = 1000;
constexpr std::size_t mostFaultsOfLaunch = 100'000;
constexpr const char* farTime =
    "its time is far from the rest of the run, so the step is left out; correct it if it belongs";

bool farApart(Time a, Time b) {
    return std::chrono::abs(a - b) > std::chrono::days(30);
}

} // namespace

LaunchWriter::LaunchWriter(SourceId source, RecordSink& sink, RecordCounts& counts)
    : source_(source), sink_(&sink), counts_(&counts) {
    open_.record.where = {source, 1};
}

void LaunchWriter::advance(Time time) {
    LaunchRecord& record = open_.record;
    // Ranks print out of order, and only a later stamp says anything about an earlier line.
    if (time + 1s >= record.end) {
        for (; open_.bracketed < open_.faults.size(); ++open_.bracketed) {
            open_.faults[open_.bracketed].record.latest = time;
        }
    }
    record.begin = std::min(record.begin.value_or(time), time);
    record.endLine = time > record.end ? line_ : record.endLine;
    record.end = std::max(record.end.value_or(time), time);
}

void LaunchWriter::notice(Time time, bool beginsLaunch) {
    LaunchRecord& record = open_.record;
    const auto isNear = [&](std::optional<Time> other) {
        return other && std::chrono::abs(time - *other) < 24h;
    };
    const bool gainsYear = record.end && !isWallClock(*record.end) && isWallClock(time);
    if (record.end && !isNear(record.end) && !gainsYear) {
        if (!isNear(std::exchange(stray_, time))) {
            return;
        }
        if (!record.lastProgress && open_.faults.empty()) {
            record.begin = record.end = std::nullopt;
        }
    }
    stray_.reset();
    const Duration gap = record.end && !gainsYear ? time - *record.end : Duration();
    const auto& seam = open_.seam;
    if (record.end && !(seam && seam->certain) && gap >= Duration() &&
        (beginsLaunch || gap > (seam ? seam->after - seam->before : Duration(5s)))) {
        open_.seam = {line_, *record.end, time, beginsLaunch};
    }
    if (open_.ended && record.kind == LaunchKind::Errors && gap > 3min) {
        beginLaunch();
    }
    advance(time);
}

void LaunchWriter::progress(Time time) {
    advance(time);
    open_.record.kind = LaunchKind::Narrated;
    open_.record.lastProgress = std::max(open_.record.lastProgress.value_or(time), time);
    open_.seam.reset();
    open_.troubled = open_.ended = false;
}

void LaunchWriter::announce() {
    const bool longAgo = open_.announced && now() && *now() - *open_.announced > 5min;
    if (open_.training || open_.ended || (open_.announced && (open_.troubled || longAgo))) {
        beginLaunch();
    }
    if (!open_.announced) {
        open_.announced = now().value_or(limits::latestTime);
        open_.seam.reset();
        open_.troubled = false;
    }
    open_.record.kind = LaunchKind::Narrated;
}

void LaunchWriter::beginLaunch() {
    dropDoubtedStep();
    releaseStep();
    if (earlier_) {
        store(*earlier_);
    }
    earlier_ = std::exchange(open_, {});
    ++launchNumber_;
    LaunchRecord& old = earlier_->record;
    open_.record.where = where();
    if (const auto seam = earlier_->seam) {
        open_.record.where.line = seam->line;
        open_.record.begin = seam->after;
        open_.record.end = std::max(seam->after, old.end.value_or(seam->after));
        old.end = seam->before;
        old.endLine = std::min(old.endLine, seam->line - 1);
    } else if (!old.end || !isWallClock(*old.end)) {
        open_.record.begin = open_.record.end = old.end; // A log without a clock just goes on.
    }
    old.lastLine = open_.record.where.line - 1;
    cited_ = true;
}

void LaunchWriter::beginTraining(std::optional<StepNumber> resumedFrom) {
    if (open_.record.steps == 0) {
        open_.training = true;
        open_.stepsDone = resumedFrom ? resumedFrom : open_.stepsDone;
        open_.stepsUntil = now();
        open_.phasesPaid = open_.phases.size();
    }
    if (now()) {
        progress(*now());
    }
}

void LaunchWriter::finish(Status status) {
    if (now()) {
        progress(*now());
    }
    open_.record.status = status;
    open_.record.endLine = line_;
    cited_ = true;
    ++counts_->records;
}

/// A second launch may start and die in the same file while the first carries on.
bool LaunchWriter::continuesEarlierLaunch(const LoggedStep& step) const {
    if (!earlier_ || open_.training || earlier_->record.steps == 0 ||
        step.number <= earlier_->record.lastStep) {
        return false;
    }
    const LaunchRecord& old = earlier_->record;
    const double pace = toSeconds(*earlier_->stepsUntil - *old.begin) /
                        static_cast<double>(old.lastStep - old.firstStep + 1);
    const double expected = pace * static_cast<double>(step.number - old.lastStep);
    return !step.end || toSeconds(*step.end - *earlier_->stepsUntil) < 2 * expected + 1;
}

Duration LaunchWriter::lengthOf(const LoggedStep& step, std::int64_t count) {
    if (!step.end || !open_.stepsUntil) {
        return step.each.value_or(Duration());
    }
    TimeRange free{*open_.stepsUntil, std::max(*open_.stepsUntil, *step.end)};
    Duration worked = free.length();
    for (const PhaseRecord& phase : std::span(open_.phases).subspan(open_.phasesPaid)) {
        const TimeRange inside = phase.range.clippedTo(free);
        worked -= inside.length();
        free.begin = inside.end;
    }
    // Megatron's second mean holds its first step again, so the stamps have the last word. They may
    // be whole seconds, though.
    const Duration measured = worked / count;
    return step.each && *step.each < measured + Duration(1s) / count ? *step.each : measured;
}

void LaunchWriter::add(const LoggedStep& step) {
    if (doubted_ && step.end && !farApart(*doubted_->first.end, *step.end)) {
        const auto [doubted, line] = *std::exchange(doubted_, {});
        forgetLoneFirstStep();
        const std::int64_t current = std::exchange(line_, line);
        addTrustedStep(doubted);
        line_ = current;
    }
    dropDoubtedStep();
    if (step.end && now() && isWallClock(*now()) && farApart(*now(), *step.end)) {
        doubted_ = {step, line_};
        cited_ = true;
    } else {
        addTrustedStep(step);
    }
}

void LaunchWriter::dropDoubtedStep() {
    if (const auto doubted = std::exchange(doubted_, {})) {
        skip(doubted->second, farTime);
    }
}

/// Two steps that agree outweigh a single one before them.
void LaunchWriter::forgetLoneFirstStep() {
    LaunchRecord& record = open_.record;
    if (record.steps > 1 || !open_.phases.empty() || !open_.faults.empty()) {
        return;
    }
    if (const auto first = std::exchange(held_, {})) {
        --counts_->records;
        skip(first->line, farTime);
    }
    record.steps = 0;
    record.begin = record.end = record.lastProgress = open_.stepsUntil = std::nullopt;
    open_.rankSteps.clear();
}

void LaunchWriter::addTrustedStep(const LoggedStep& step) {
    if (step.more.rank) {
        addRankStep(step);
        return;
    }
    if (continuesEarlierLaunch(step)) {
        open_ = std::move(*earlier_);
        earlier_.reset();
    }
    if (const LaunchRecord& record = open_.record;
        record.steps > 0 && step.number <= record.lastStep) {
        if (held_ && step.number == held_->step && !held_->loss) {
            held_->loss = step.more.loss;
        }
        if (step.number == record.lastStep || (step.end && step.end <= open_.stepsUntil)) {
            return; // Another rank's line for a step that has been counted.
        }
        beginLaunch();
    }
    if (step.number == open_.stepsDone && !step.each) {
        return;
    }
    constexpr std::int64_t longestInterval = 100'000;
    const std::int64_t count = std::clamp<std::int64_t>(
        step.number - open_.stepsDone.value_or(step.number - 1), 1, longestInterval);
    const Duration length = lengthOf(step, count);
    open_.record.estimated = open_.record.estimated || !step.end;
    const Time from = std::max(lastStepEnd(), open_.record.lastProgress.value_or(Time()));
    const double room = toSeconds(limits::latestTime - from);
    if (!step.end && toSeconds(length) * static_cast<double>(count) > room) {
        skip("the step ends after the year 2100; check the unit of its length");
        return;
    }
    const Time end = step.end.value_or(from + length * count);
    const bool known = step.each || open_.stepsUntil;
    if (!step.end || !open_.record.begin) {
        advance(step.end ? end - length : from);
    }
    open_.stepsUntil = end;
    open_.stepsDone = step.number;
    open_.phasesPaid = open_.phases.size();
    // With neither a length nor a line before it, a step only marks where the next begins.
    if (known) {
        hold(step.number, {end - length, end}, step.more);
    }
    progress(end);
}

void LaunchWriter::addRankStep(const LoggedStep& step) {
    auto previous = open_.rankSteps.find(*step.more.rank);
    if (previous != open_.rankSteps.end() && step.number <= previous->second.first) {
        if (step.number == previous->second.first) {
            return;
        }
        beginLaunch();
        previous = open_.rankSteps.end();
    }
    const bool follows = previous != open_.rankSteps.end();
    const std::int64_t count = follows ? step.number - previous->second.first : 1;
    const Time from = follows ? previous->second.second : open_.record.begin.value_or(Time());
    const Time end = step.end.value_or(
        std::min(limits::latestTime,
                 from + step.each.value_or(Duration()) * std::min<std::int64_t>(count, 1000)));
    const Duration length =
        step.each.value_or(follows ? std::max(end - from, Duration()) / count : Duration());
    open_.rankSteps[*step.more.rank] = {step.number, end};
    open_.record.perRank = true;
    open_.record.estimated = open_.record.estimated || !step.end;
    if (step.each || follows) {
        advance(end - length);
        hold(step.number, {end - length, end}, step.more);
    }
    progress(end);
}

void LaunchWriter::hold(StepNumber number, TimeRange range, StepRecord record) {
    releaseStep();
    LaunchRecord& launch = open_.record;
    launch.firstStep = launch.steps++ == 0 ? number : std::min(launch.firstStep, number);
    launch.lastStep = std::max(launch.lastStep, number);
    launch.begin = std::min(launch.begin.value_or(range.begin), range.begin);
    open_.training = true;
    record.step = number;
    record.start = range.begin;
    record.duration = range.length();
    record.source = source_;
    record.line = line_;
    held_ = record;
    ++counts_->records;
    if (open_.faults.size() > open_.survived) {
        // The last few stay whatever the count: a step may have been in flight when they came.
        open_.faults.erase(open_.faults.begin() + static_cast<std::ptrdiff_t>(
                                                      std::min(open_.survived, mostSurvivedFaults)),
                           open_.faults.begin() + static_cast<std::ptrdiff_t>(open_.survived));
        open_.survived = open_.faults.size();
        open_.bracketed = std::min(open_.bracketed, open_.survived);
        open_.lastOfKind.clear();
    }
}

void LaunchWriter::releaseStep() {
    if (held_) {
        sink_->add(*held_);
        held_.reset();
    }
}

PhaseRecord& LaunchWriter::addPhase(std::string name, TimeRange range,
                                    std::optional<StepNumber> step) {
    cited_ = true;
    ++counts_->records;
    progress(range.end);
    return open_.phases.emplace_back(
        PhaseRecord{range, std::move(name), step, {}, true, {}, where()});
}

PhaseRecord* LaunchWriter::findPhase(std::string_view name, std::optional<StepNumber> step) {
    constexpr std::size_t mostSearched = 16;
    for (PhaseRecord& phase : open_.phases | std::views::reverse | std::views::take(mostSearched)) {
        if (phase.name == name && (!step || phase.step == step)) {
            return &phase;
        }
    }
    return nullptr;
}

void LaunchWriter::addFault(std::string_view message, std::optional<Time> time,
                            const Speaker& speaker, std::string_view kind, bool endsLaunch) {
    if (time) {
        advance(*time);
    }
    const Time at = time.value_or(now().value_or(undated));
    open_.troubled = true;
    open_.ended = open_.ended || endsLaunch;
    open_.seam.reset();
    const auto [last, isNew] =
        open_.lastOfKind.try_emplace(fmt::format("{} {} {} {} {}", *speaker.task, *speaker.local,
                                                 *speaker.rank, speaker.host, kind),
                                     at);
    if ((!isNew && at - last->second < 5min) || open_.faults.size() >= mostFaultsOfLaunch) {
        return;
    }
    last->second = at;
    HeardFault& heard =
        open_.faults.emplace_back(HeardFault{{}, speaker, std::string(speaker.host)});
    heard.record.time = at;
    heard.record.estimated = !time;
    heard.record.message = shortened(trimmed(message), limits::excerptBytes);
    heard.record.where = where();
    cited_ = open_.survived < mostSurvivedFaults || open_.faults.size() - open_.survived < 4;
    ++counts_->records;
}

void LaunchWriter::set(std::string_view key, std::string_view value) {
    if (open_.settings.contains(key)) {
        return;
    }
    try {
        const SettingValue parsed = parseSetting(key, value);
        open_.settings[std::string(key)] = {
            std::string(key), settingText(parsed), {}, Origin::Log, where()};
        if (key == "gpus") {
            open_.places.setWorldSize(std::get<double>(parsed));
        }
        cited_ = true;
        ++counts_->records;
    } catch (const UsageError&) {
        return; // "None", as most options that were not given are printed.
    }
}

void LaunchWriter::set(std::string_view key, std::optional<double> value) {
    if (value) {
        set(key, std::string_view(settingText(*value)));
    }
}

std::optional<double> LaunchWriter::number(std::string_view key) const {
    const auto setting = open_.settings.find(key);
    return setting == open_.settings.end() ? std::nullopt : leadingNumber(setting->second.value);
}

void LaunchWriter::addArgument(std::string_view key, std::string_view value) {
    constexpr std::size_t mostArguments = 5000;
    if (open_.arguments.size() < mostArguments) {
        // The key says whether the value is a secret.
        const std::string line = withoutSecrets(fmt::format("{}={}", key, value));
        open_.arguments.try_emplace(
            std::string(key),
            ArgumentRecord{where(), std::string(key),
                           shortened(std::string_view(line).substr(line.find('=') + 1), 200)});
    }
}

void LaunchWriter::skip(std::int64_t line, std::string why) {
    ++counts_->skipped;
    sink_->add(Problem{{source_, line}, std::move(why)});
    cited_ = cited_ || counts_->skipped <= 20;
}

void LaunchWriter::store(OpenLaunch& launch) {
    Facts& facts = sink_->facts();
    for (HeardFault& heard : launch.faults) {
        heard.speaker.host = heard.host;
        heard.record.rank = launch.places.rankOf(heard.speaker);
        heard.record.host = launch.places.hostOf(heard.speaker);
        facts.faults.push_back(std::move(heard.record));
    }
    std::ranges::move(launch.places.records(), std::back_inserter(facts.ranks));
    std::ranges::move(launch.phases, std::back_inserter(facts.phases));
    std::ranges::move(launch.settings | std::views::values, std::back_inserter(facts.settings));
    std::ranges::move(launch.arguments | std::views::values, std::back_inserter(facts.arguments));
    facts.launches.push_back(launch.record);
}

bool LaunchWriter::close(const Path& file) {
    dropDoubtedStep();
    releaseStep();
    if (counts_->records == 0 && !(open_.record.begin && open_.places.anyLabel())) {
        return false;
    }
    if (earlier_) {
        store(*earlier_);
    }
    open_.record.lastLine = std::numeric_limits<std::int64_t>::max();
    store(open_);
    counts_->records += static_cast<std::int64_t>(launchNumber_) + 1;
    clock_.finish(source_, file, sink_->facts(), *counts_);
    return true;
}

void LaunchWriter::OpenLaunch::carry(ReaderState& state) {
    state(record, places, faults, bracketed, survived, lastOfKind, phases, settings, arguments,
          announced, stepsUntil, stepsDone, seam, phasesPaid, rankSteps, training, troubled, ended);
    ReaderState::require(phasesPaid <= phases.size());
}

void LaunchWriter::carry(ReaderState& state) {
    state(clock_, line_, cited_, open_, earlier_, launchNumber_, stray_, doubted_, held_);
}

} // namespace badput
