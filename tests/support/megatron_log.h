#pragma once

#include <string>

namespace badput::test {

/// Builds a console log as Megatron prints it. Times are seconds after 2026-03-01 10:00, local.
class MegatronLog {
public:
    static std::string stamp(double time, char separator = ' ');

    MegatronLog& line(std::string_view text);
    /// From the first line to the start of training, 20 s later. `arguments` are "key value" pairs.
    MegatronLog& launch(double time, int resumedFrom = 0,
                        std::string_view arguments = "save /runs/a/checkpoints");
    /// End to end from `time`.
    MegatronLog& steps(double time, int first, int last, double length = 10, double loss = 2);
    MegatronLog& save(double time, int step, double length = 5);
    MegatronLog& traceback(int rank, std::string_view exception);
    MegatronLog& watchdog(double time, int rank);
    MegatronLog& cancel(double time, int job, std::string_view reason);

    const std::string& text() const { return text_; }

private:
    std::string text_;
};

} // namespace badput::test
