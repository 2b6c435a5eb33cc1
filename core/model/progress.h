#pragma once

#include "core/model/error.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

namespace badput {

/// Shared between a long job, which advances it, and whoever shows or cancels that job.
class Progress {
public:
    /// `stage` must be a literal. A `total` of 0 means that the amount of work is unknown.
    void begin(const char* stage, std::int64_t total) {
        done_ = 0;
        total_ = total;
        stage_ = stage;
    }
    /// Throws `Cancelled` once the job has been cancelled.
    void advance(std::int64_t amount) {
        done_ += amount;
        if (cancelled_) {
            throw Cancelled();
        }
    }
    /// Safe to call from a signal handler.
    void cancel() { cancelled_ = true; }

    bool cancelled() const { return cancelled_; }
    const char* stage() const { return stage_; }
    std::optional<double> fraction() const {
        const std::int64_t total = total_;
        if (total <= 0) {
            return std::nullopt;
        }
        return std::min(1.0, static_cast<double>(done_) / static_cast<double>(total));
    }

private:
    std::atomic<const char*> stage_ = "Opening";
    std::atomic<std::int64_t> done_ = 0;
    std::atomic<std::int64_t> total_ = 0;
    std::atomic<bool> cancelled_ = false;
};

} // namespace badput
