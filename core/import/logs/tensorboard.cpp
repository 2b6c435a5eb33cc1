#include "core/import/logs/tensorboard.h"

#include "core/import/logs/launch_writer.h"
#include "core/import/logs/scanning.h"
#include "core/import/reading.h"
#include "core/io/patterns.h"
#include "core/model/error.h"
#include "core/model/limits.h"

#include <isa-l/crc.h>

#include <bit>
#include <cstring>

namespace badput {
namespace {

constexpr std::size_t lengthBytes = 8;
constexpr std::size_t checkBytes = 4;

template <class Number>
Number littleEndian(std::string_view bytes) {
    Number number{};
    bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
}

/// The last four bytes are the masked CRC-32C of the others.
bool checksOut(std::string bytes) {
    const std::size_t size = bytes.size() - checkBytes;
    const std::uint32_t crc =
        ~crc32_iscsi(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(size), ~0U);
    return std::rotr(crc, 15) + 0xA282EAD8U == littleEndian<std::uint32_t>(bytes.substr(size));
}

bool isTensorBoard(std::string_view head) {
    return head.size() > lengthBytes + checkBytes &&
           checksOut(std::string(head.substr(0, lengthBytes + checkBytes)));
}

std::uint64_t takeVarint(std::string_view& bytes) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !bytes.empty() && shift < 64; shift += 7) {
        const auto byte = static_cast<unsigned char>(bytes.front());
        bytes.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return value;
}

/// Visits each field of a protocol buffer with its number, its integer, and its bytes.
template <class Visit>
void forEachProtoField(std::string_view bytes, Visit visit) {
    while (!bytes.empty()) {
        const std::uint64_t key = takeVarint(bytes);
        const std::uint64_t wire = key & 7U;
        const std::uint64_t integer = wire == 0 || wire == 2 ? takeVarint(bytes) : 0;
        const std::array<std::uint64_t, 8> sizes{0, 8, integer, 0, 0, 4, 0, 0};
        const std::string_view content = bytes.substr(0, sizes.at(wire));
        bytes.remove_prefix(content.size());
        visit(key >> 3U, integer, content);
    }
}

/// Its tag, and its number if it is a scalar of the old or the new kind.
std::pair<std::string_view, std::optional<double>> scalarOf(std::string_view value) {
    std::pair<std::string_view, std::optional<double>> scalar;
    const auto takeNumber = [&](std::string_view bytes) {
        if (bytes.size() == sizeof(float)) {
            scalar.second = littleEndian<float>(bytes);
        }
    };
    forEachProtoField(value, [&](std::uint64_t field, std::uint64_t, std::string_view bytes) {
        if (field == 1) {
            scalar.first = bytes;
        } else if (field == 2) {
            takeNumber(bytes);
        } else if (field == 8) {
            forEachProtoField(bytes,
                              [&](std::uint64_t inner, std::uint64_t, std::string_view data) {
                                  takeNumber(inner == 4 || inner == 5 ? data : "");
                              });
        }
    });
    return scalar;
}

class EventFileReader {
public:
    EventFileReader(SourceId source, RecordSink& sink, RecordCounts& counts)
        : writer_(source, sink, counts) {}

    LaunchWriter& writer() { return writer_; }
    void carry(ReaderState& state) { state(writer_, step_, stepRecord_, lossTag_); }

    void read(std::string_view event, std::int64_t number) {
        double seconds = 0;
        std::uint64_t step = 0;
        std::string_view summary;
        forEachProtoField(event,
                          [&](std::uint64_t field, std::uint64_t integer, std::string_view bytes) {
                              seconds = field == 1 ? littleEndian<double>(bytes) : seconds;
                              step = field == 2 ? integer : step;
                              summary = field == 5 ? bytes : summary;
                          });
        const bool dated =
            seconds > 0 && seconds < toSeconds(limits::latestTime.time_since_epoch());
        if (!dated || step > limits::highestStep) {
            return;
        }
        const Time time(std::chrono::microseconds(std::llround(seconds * 1e6)));
        if (!writer_.now()) {
            writer_.announce();
            writer_.notice(time);
        }
        forEachProtoField(summary, [&](std::uint64_t, std::uint64_t, std::string_view value) {
            if (const auto [tag, scalar] = scalarOf(value); scalar) {
                addScalar(tag, *scalar, {static_cast<StepNumber>(step), time}, number);
            }
        });
    }

    void finishStep() {
        if (step_) {
            writer_.moveTo(stepRecord_);
            writer_.add(*std::exchange(step_, std::nullopt));
        }
    }

private:
    /// Other tags may count samples or epochs in place of steps, so only these two kinds are read.
    void addScalar(std::string_view tag, double scalar, const LoggedStep& at, std::int64_t number) {
        static const RE2 loss(R"((?i)(?:(?:lm-loss-training|train(?:ing)?|loss_metrics)[/_ ])?)"
                              R"((?:lm |global_avg_|reduced_train_|train_)?loss(?:_step|/train)?)");
        static const RE2 length(R"((?:iteration-time/)?iteration-time|train_step_timing in s|)"
                                R"(time_metrics/end_to_end\(s\))");
        const bool isLoss = matches(tag, loss) && (lossTag_.empty() || tag == lossTag_);
        if (!isLoss && !matches(tag, length)) {
            return;
        }
        if (step_ && step_->number != at.number) {
            finishStep();
        }
        if (!step_) {
            step_ = at;
            stepRecord_ = number;
        }
        if (isLoss) {
            lossTag_ = tag;
            step_->more.loss = asLoss(scalar);
        } else {
            step_->each = asDuration(scalar);
        }
    }

    LaunchWriter writer_;
    std::optional<LoggedStep> step_;
    std::int64_t stepRecord_ = 0;
    std::string lossTag_;
};

std::string readBytes(Input& input, std::size_t size) {
    std::string bytes(size, 0);
    std::size_t filled = 0;
    for (std::size_t count = 1; filled < size && count > 0; filled += count) {
        count = input.read(std::span(bytes).subspan(filled));
    }
    return bytes.substr(0, filled);
}

void readTensorBoard(Reading& file) {
    constexpr std::size_t longestRecord = std::size_t{1} << 28U;
    EventFileReader reader(file.id(), file, file.counts());
    file.carryOver(reader);
    std::string buffer;
    std::size_t at = 0;
    const auto take = [&](std::size_t size) {
        if (buffer.size() - at < size) {
            buffer =
                buffer.substr(std::exchange(at, 0)) + readBytes(file.input(), size + (1U << 16U));
        }
        return buffer.substr(std::exchange(at, std::min(at + size, buffer.size())), size);
    };
    const Bookmark& start = file.begin();
    std::int64_t offset = start.offset;
    for (std::int64_t number = start.line;; ++number) {
        const std::string header = take(lengthBytes + checkBytes);
        const auto size = littleEndian<std::uint64_t>(header);
        const bool sound =
            header.size() == lengthBytes + checkBytes && checksOut(header) && size < longestRecord;
        const std::string record = sound ? take(size + checkBytes) : "";
        const bool whole = sound && record.size() == size + checkBytes;
        if (!whole) {
            file.mark(offset, number);
        }
        offset += std::ssize(header) + std::ssize(record);
        if (whole && checksOut(record)) {
            reader.read(std::string_view(record).substr(0, size), number);
        } else if (!header.empty()) {
            ++file.counts().skipped;
            file.add(Problem{{file.id(), number},
                             whole ? "the record is damaged; the others were kept"
                                   : "the file is cut off here; all before it was kept"});
        }
        if (!whole) {
            break;
        }
    }
    reader.finishStep();
    if (!reader.writer().close(file.input().path())) {
        throw Error("is a TensorBoard file with no training loss or step time; open the one that "
                    "the last rank wrote");
    }
}

} // namespace

const Format tensorBoardFormat{tensorBoardName, isTensorBoard, nullptr, nullptr, readTensorBoard};

} // namespace badput
