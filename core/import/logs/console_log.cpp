#include "core/import/logs/console_log.h"

#include "core/import/logs/cited_lines.h"
#include "core/import/logs/failure_text.h"
#include "core/import/logs/mapped_steps.h"
#include "core/import/logs/megatron.h"
#include "core/import/logs/mlperf.h"
#include "core/import/logs/scanning.h"
#include "core/import/logs/torchtitan.h"
#include "core/io/patterns.h"

#include <fmt/format.h>

#include <mutex>

namespace badput {
namespace {

/// Finds the few lines that any dialect wants a closer look at. Its automaton learns as it reads,
/// so all files share one.
std::shared_ptr<const RE2> markedLines(const SignatureTable& signatures) {
    static std::mutex mutex;
    static std::shared_ptr<const RE2> shared;
    const std::string pattern = fmt::format(
        "{}|{}|{}|{}|{}|{}", MegatronDialect::markers, MlperfDialect::markers,
        TitanDialect::markers, FailureText::markers, RankPlaces::markers, signatures.anyPattern());
    const std::scoped_lock lock(mutex);
    if (shared == nullptr || shared->pattern() != pattern) {
        RE2::Options options(RE2::Latin1);
        options.set_max_mem(std::int64_t{96} << 20U);
        options.set_never_capture(true);
        shared = std::make_shared<const RE2>(pattern, options);
    }
    return shared;
}

/// A job script's `date`, or a launcher's first words.
bool beginsLaunch(const ConsoleLine& line) {
    static const RE2 closing(R"((?i)\b(?:end|finish|done|complet|stop|exit))", RE2::Latin1);
    return line.stamp->banner ? !line.speaker.labelled() && !contains(line.text, closing)
                              : line.stamp->yearless && holds(line.text, "distributed/run.py");
}

/// Dates that are not the line's own.
bool isOtherDate(const ConsoleLine& line) {
    static const RE2 other(R"((?i)built|compiled|SMP|login|expire|since|until)", RE2::Latin1);
    return line.stamp->banner && contains(line.text.substr(0, line.stamp->end), other);
}

class ConsoleReader {
public:
    ConsoleReader(Reading& file, const Mapping* mapping)
        : writer_(file.id(), file, file.counts()), signatures_(SignatureTable::current()),
          marked_(markedLines(*signatures_)) {
        if (mapping != nullptr) {
            mapped_.emplace(writer_, *mapping);
        }
    }

    void read(Reading& file) {
        file.carryOver(writer_, megatron_, titan_, mlperf_);
        if (mapped_) {
            file.carryOver(*mapped_);
        }
        const auto visit = [this](const ScannedLine& line) {
            writer_.moveTo(line.number);
            readLine(line);
            return writer_.takeCitation();
        };
        readCitedLines(file, {visit, [this] { return writer_.now(); }, marked_.get()});
        megatron_.finish();
    }

    void readDocument(Input& input) { mapped_->readDocument(readWhole(input)); }

    /// The name of its format; empty if it held nothing.
    std::string close(const Path& file) {
        if (!writer_.close(file)) {
            return {};
        }
        if (mapped_ && !mapped_->name().empty()) {
            return std::string(mapped_->name());
        }
        for (const std::string_view name : {megatron_.name(), titan_.name(), mlperf_.name()}) {
            if (!name.empty()) {
                return std::string(name);
            }
        }
        return "console-log";
    }

private:
    void readLine(const ScannedLine& scanned) {
        const ConsoleLine& peeled = scanned.peeled;
        HeardLine line{peeled.speaker, peeled.text, {}, scanned.marked};
        if (peeled.stamp && !isOtherDate(peeled)) {
            line.time = writer_.clock().read(*peeled.stamp, writer_.where().line);
            writer_.notice(*line.time, beginsLaunch(peeled));
        }
        writer_.places().hear(line.speaker, writer_.where());
        // A table's first cell may be the stamp that was taken for a prefix.
        if (mapped_ &&
            mapped_->readCommon(
                {line.speaker, mapped_->wantsWholeLine() ? scanned.text : line.text, line.time})) {
            return;
        }
        if (!megatron_.readCommon(line) && line.marked && !titan_.readCommon(line) &&
            !mlperf_.readCommon(line)) {
            megatron_.readMarked(line);
            titan_.readMarked(line);
            failures_.readMarked(line);
        }
    }

    LaunchWriter writer_;
    std::shared_ptr<const SignatureTable> signatures_;
    std::shared_ptr<const RE2> marked_;

    MegatronDialect megatron_{writer_};
    TitanDialect titan_{writer_};
    MlperfDialect mlperf_{writer_};
    FailureText failures_{writer_, *signatures_};
    std::optional<MappedDialect> mapped_;
};

std::optional<Mapping> mappingFor(std::string_view head) {
    const auto mappings = currentMappings();
    const auto found = std::ranges::find_if(
        *mappings, [&](const Mapping& mapping) { return MappedDialect::fits(mapping, head); });
    return found == mappings->end() ? std::nullopt : std::optional(*found);
}

bool isFrameworkLog(std::string_view head) {
    static const RE2 words(
        R"(using world size:|elapsed time per iteration|:::MLLOG |Starting job: |)"
        R"(Traceback \(most recent|srun: |slurmstepd)",
        RE2::Latin1);
    return contains(head, words) || mappingFor(head);
}

/// A crash can leave a run of NULs in a log, but it never begins with a binary file's mix.
bool isText(std::string_view head) {
    const std::string_view front = head.substr(0, 1024);
    return std::ranges::count_if(front, [](char c) { return c > 0 && c < '\a'; }) < 4 &&
           front.find_first_not_of(" \r\n\t") != std::string_view::npos;
}

void readAnyLog(Reading& file) {
    const auto mapping = mappingFor(file.input().head());
    readConsoleLog(file, mapping ? &*mapping : nullptr);
}

} // namespace

void readConsoleLog(Reading& file, const Mapping* mapping) {
    ConsoleReader reader(file, mapping);
    mapping != nullptr && !mapping->rows.empty() ? reader.readDocument(file.input())
                                                 : reader.read(file);
    file.source().format = reader.close(file.input().path());
    if (file.source().format.empty()) {
        refuseUnknownFormat();
    }
}

const Format frameworkLogFormat{"console-log", isFrameworkLog, nullptr, nullptr, readAnyLog};
const Format consoleLogFormat{"console-log", isText, nullptr, nullptr, readAnyLog};

} // namespace badput
