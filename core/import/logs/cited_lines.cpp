#include "core/import/logs/cited_lines.h"

#include "core/io/line_reader.h"
#include "core/io/patterns.h"
#include "core/model/limits.h"
#include "core/model/parallel.h"
#include "core/model/text.h"

#include <condition_variable>

namespace badput {
namespace {

/// The search for markers is most of the work, and a leading stamp holds none.
std::string_view afterStamp(const ConsoleLine& line) {
    const bool leads = line.stamp && line.stamp->end < line.text.size() &&
                       line.text.substr(0, 6).find("20") < 3 &&
                       line.text.substr(4, 4).find('-') != std::string_view::npos;
    return line.text.substr(leads ? line.stamp->end : 0);
}

struct ScannedBlock {
    LineBlock block;
    std::string uncoloured;
    std::vector<ScannedLine> lines;
    bool ready = false;

    void scan(const RE2* markers) {
        uncoloured.clear();
        uncoloured.reserve(block.size); // The lines point into it.
        lines.clear();
        std::string scratch;
        std::string_view rest = block.text();
        for (std::int64_t number = block.firstLine; !rest.empty(); ++number) {
            const std::string_view raw = takeLine(rest);
            std::string_view plain = withoutColour(raw, scratch);
            if (plain.data() != raw.data()) {
                const std::size_t at = uncoloured.size();
                plain = std::string_view(uncoloured.append(plain)).substr(at);
            }
            const auto add = [&](std::string_view part) {
                ScannedLine& line = lines.emplace_back(ScannedLine{number, part, peelLine(part)});
                line.marked = markers != nullptr && contains(afterStamp(line.peeled), *markers);
            };
            plain.empty() ? add(plain) : forEachRewrite(plain, add);
        }
    }
};

/// Hands out a file's blocks in order, while threads of its own read and scan those ahead.
class BlockScanner {
public:
    BlockScanner(LineReader reader, const RE2* markers)
        : reader_(std::move(reader)), markers_(markers),
          blocks_(4 * std::size_t{std::min(coreCount(), 4U)}) {}
    BlockScanner(const BlockScanner&) = delete;
    BlockScanner& operator=(const BlockScanner&) = delete;
    ~BlockScanner() {
        {
            const std::scoped_lock lock(mutex_);
            ended_ = true;
        }
        changed_.notify_all();
    }

    /// Null at the end. The block lasts until the next call.
    const ScannedBlock* next() {
        std::unique_lock lock(mutex_);
        if (taken_ > 0) {
            blocks_[released_++ % blocks_.size()].ready = false;
            changed_.notify_all();
        }
        // Most logs are one block long, and not worth a thread.
        for (unsigned count = taken_ == 1 && !ended_ ? std::min(coreCount(), 4U) : 0; count > 1;
             --count) {
            helpers_.push_back(std::async(std::launch::async, [this] { help(); }));
        }
        const ScannedBlock& wanted = blocks_[taken_ % blocks_.size()];
        while (!wanted.ready && !failure_ && (!ended_ || taken_ < read_)) {
            if (!scanOne(lock)) {
                changed_.wait(lock);
            }
        }
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        ++taken_;
        return wanted.ready ? &wanted : nullptr;
    }

private:
    /// False if there is nothing to do for now.
    bool scanOne(std::unique_lock<std::mutex>& lock) {
        if (ended_ || read_ == released_ + blocks_.size()) {
            return false;
        }
        ScannedBlock& free = blocks_[read_ % blocks_.size()];
        if (reader_.next(free.block)) {
            ++read_;
            ended_ = free.block.last;
            lock.unlock();
            free.scan(markers_);
            lock.lock();
            free.ready = true;
        } else {
            ended_ = true;
        }
        changed_.notify_all();
        return true;
    }

    void help() {
        std::unique_lock lock(mutex_);
        try {
            while (!ended_) {
                if (!scanOne(lock)) {
                    changed_.wait(lock);
                }
            }
        } catch (...) {
            failure_ = std::current_exception();
            changed_.notify_all();
        }
    }

    LineReader reader_;
    const RE2* markers_;
    std::vector<ScannedBlock> blocks_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t read_ = 0;
    std::size_t taken_ = 0;
    std::size_t released_ = 0;
    bool ended_ = false;
    std::exception_ptr failure_;
    std::vector<std::future<void>> helpers_; ///< Last, so that they end before the rest goes away.
};

class ExcerptKeeper {
public:
    ExcerptKeeper(SourceId source, RecordSink& sink) : source_(source), sink_(&sink) {}

    /// The line must last until `endBlock`.
    void see(const ScannedLine& line, bool cited) {
        keepUntil_ = cited ? line.number + 2 : keepUntil_;
        recent_ = {recent_[1], recent_[2], {line.number, line.text}};
        for (const auto& [number, text] :
             std::span(recent_).first(line.number <= keepUntil_ ? 3 : 0)) {
            if (number > keptUpTo_ && (number < line.number || text.data() == line.text.data())) {
                sink_->add(
                    Excerpt{{source_, keptUpTo_ = number}, shortened(text, limits::excerptBytes)});
            }
        }
    }

    void endBlock() {
        copies_ = {std::string(recent_[1].second), std::string(recent_[2].second)};
        pointAtCopies();
    }

    void carry(ReaderState& state) {
        endBlock();
        state(copies_, recent_[1].first, recent_[2].first, keptUpTo_, keepUntil_);
        pointAtCopies();
    }

private:
    void pointAtCopies() {
        recent_[1].second = copies_[0];
        recent_[2].second = copies_[1];
    }

    SourceId source_;
    RecordSink* sink_;
    std::array<std::pair<std::int64_t, std::string_view>, 3> recent_;
    std::array<std::string, 2> copies_;
    std::int64_t keptUpTo_ = 0;
    std::int64_t keepUntil_ = 0;
};

} // namespace

void readCitedLines(Reading& file, const LineVisitor& visitor) {
    BlockScanner scanner(file.lines(), visitor.markers);
    ExcerptKeeper excerpts(file.id(), file);
    file.carryOver(excerpts);
    while (const ScannedBlock* current = scanner.next()) {
        const LineBlock& block = current->block;
        file.markIfLast(block, block.firstLine);
        if (visitor.now) {
            file.facts().logBlocks.push_back(
                {{file.id(), block.firstLine}, block.offset, visitor.now()});
        }
        for (const ScannedLine& line : current->lines) {
            file.markIfLast(block, line.number);
            excerpts.see(line, visitor.read(line));
        }
        file.markIfLast(block, block.nextLine);
        if (!block.problem.empty()) {
            file.add(Problem{{file.id(), block.problemLine}, block.problem});
        }
        excerpts.endBlock();
        file.pause();
    }
}

} // namespace badput
