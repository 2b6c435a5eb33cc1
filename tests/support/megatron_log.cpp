#include "tests/support/megatron_log.h"

#include "core/model/text.h"

#include <fmt/chrono.h>

#include <cmath>

namespace badput::test {

std::string MegatronLog::stamp(double time, char separator) {
    constexpr std::time_t origin = 1'772'359'200;
    const double minute = 60 * std::floor(time / 60);
    const std::tm clock = fmt::gmtime(origin + static_cast<std::time_t>(minute));
    return fmt::format("{0:%F}{1}{0:%R}:{2:06.3f}", clock, separator, time - minute);
}

MegatronLog& MegatronLog::line(std::string_view text) {
    text_.append(text) += '\n';
    return *this;
}

MegatronLog& MegatronLog::launch(double time, int resumedFrom, std::string_view arguments) {
    line("0: using world size: 4, data-parallel size: 2, tensor-model-parallel size: 2, "
         "pipeline-model-parallel size: 1");
    line("0: ------------------------ arguments ------------------------");
    line("0:   seq_length ...... 1024").line("0:   global_batch_size ...... 8");
    const auto words = split(arguments, ' ');
    for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
        line(fmt::format("0:   {} ...... {}", words[i], words[i + 1]));
    }
    line("0: -------------------- end of arguments ---------------------");
    line(fmt::format("0: [after megatron is initialized] datetime: {}", stamp(time)));
    if (resumedFrom > 0) {
        line(fmt::format("0:  loading checkpoint from /runs/a/checkpoints at iteration {}",
                         resumedFrom));
        line(fmt::format(
            "0:   successfully loaded checkpoint from /runs/a/checkpoints at iteration {}",
            resumedFrom));
        line("3: (min, max) time across ranks (ms):")
            .line("3:     load-checkpoint ....: (7000.00, 8000.00)");
    }
    return line(
        fmt::format("0: [before the start of training step] datetime: {}", stamp(time + 20)));
}

MegatronLog& MegatronLog::steps(double time, int first, int last, double length, double loss) {
    for (int step = first; step <= last; ++step) {
        line(fmt::format("3:  [{}] iteration {:8}/    1000 | consumed samples: {} | elapsed time "
                         "per iteration (ms): "
                         "{:.1f} | global batch size:    8 | lm loss: {:E} |",
                         stamp(time + (step - first + 1) * length), step, 8 * step, 1000 * length,
                         loss));
    }
    return *this;
}

MegatronLog& MegatronLog::save(double time, int step, double length) {
    line(fmt::format("0: [{}] saving checkpoint at iteration {:7} to /x in torch_dist format",
                     stamp(time), step));
    return line(fmt::format("0:   [{}] successfully saved checkpoint from iteration {:7} to /x",
                            stamp(time + length), step));
}

MegatronLog& MegatronLog::traceback(int rank, std::string_view exception) {
    for (const std::string_view text : {std::string_view("Traceback (most recent call last):"),
                                        {"  File \"train.py\", line 9, in step"},
                                        {"    except FileNotFoundError:"},
                                        exception}) {
        line(fmt::format("{0}: [rank{0}]: {1}", rank, text));
    }
    return *this;
}

MegatronLog& MegatronLog::watchdog(double time, int rank) {
    return line(fmt::format(
        "{0}: [rank{0}]:[E301 {1} ProcessGroupNCCL.cpp:694] [Rank 1] Watchdog caught collective "
        "operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE) ran for 600000 milliseconds",
        rank, stamp(time).substr(11)));
}

MegatronLog& MegatronLog::cancel(double time, int job, std::string_view reason) {
    return line(fmt::format("slurmstepd: error: *** JOB {} ON n1 CANCELLED AT {}{} ***", job,
                            stamp(time, 'T').substr(0, 19), reason));
}

} // namespace badput::test
