#include "core/io/timestamp.h"

#include <date/date.h>
#include <re2/re2.h>

#include <map>

namespace badput {
namespace {

using namespace std::chrono_literals;

/// By hand because this runs once a record, and `date::parse` needs a stream for each call.
class IsoReader {
public:
    explicit IsoReader(std::string_view text) : text_(text) {}

    std::optional<Timestamp> read() {
        const int year = digits(4);
        skip("-/");
        const int month = digits(2);
        skip("-/");
        const date::year_month_day day = date::year(year) / month / digits(2);
        if (failed_ || !day.ok() || year < 1970 || year > 2100) {
            return std::nullopt;
        }
        Timestamp stamp{date::sys_days(day)};
        if (skip("Tt _")) {
            stamp.time += timeOfDay();
        }
        skip(" ");
        stamp.zoneless = text_.empty();
        stamp.time -= zoneOffset();
        return failed_ || !text_.empty() ? std::nullopt : std::optional(stamp);
    }

private:
    bool atDigit() const { return !text_.empty() && text_[0] >= '0' && text_[0] <= '9'; }

    bool skip(std::string_view anyOf) {
        const bool found = !text_.empty() && anyOf.find(text_[0]) != std::string_view::npos;
        text_.remove_prefix(found ? 1 : 0);
        return found;
    }

    int digits(int count, int most = 9999) {
        int value = 0;
        for (; count > 0 && atDigit(); --count) {
            value = value * 10 + (text_[0] - '0');
            text_.remove_prefix(1);
        }
        failed_ = failed_ || count > 0 || value > most;
        return value;
    }

    Duration timeOfDay() {
        Duration time = digits(2, 24) * 1h;
        skip(":");
        time += digits(2, 59) * 1min;
        if (skip(":") || atDigit()) {
            time += digits(2, 60) * 1s;
        }
        if (skip(".,")) {
            for (Duration place = 100ms; atDigit(); place /= 10) {
                time += digits(1) * place;
            }
        }
        return time;
    }

    Duration zoneOffset() {
        if (text_.starts_with("UTC") || text_.starts_with("GMT")) {
            text_.remove_prefix(3);
        }
        const bool west = text_.starts_with('-');
        if (skip("Zz") || !skip("+-")) {
            return {};
        }
        Duration offset = digits(2, 14) * 1h;
        if (skip(":") || atDigit()) {
            offset += digits(2, 59) * 1min;
        }
        return west ? -offset : offset;
    }

    std::string_view text_;
    bool failed_ = false;
};

} // namespace

std::optional<Timestamp> parseTimestamp(std::string_view text) {
    if (const auto number = Decimal::parse(text)) {
        const auto time = unixTime(*number);
        return time ? std::optional(Timestamp{*time}) : std::nullopt;
    }
    const auto stamp = IsoReader(text).read();
    return stamp && stamp->time >= Time() && stamp->time <= limits::latestTime ? stamp
                                                                               : std::nullopt;
}

std::optional<Duration> parseDuration(std::string_view text) {
    static const RE2 part(R"(\s*(\d{1,9}(?:\.\d+)?)\s*(ms|min|[smhd]))");
    static const std::map<std::string, Duration> units{{"ms", 1ms},   {"s", 1s}, {"m", 1min},
                                                       {"min", 1min}, {"h", 1h}, {"d", 24h}};
    re2::StringPiece rest(text.data(), text.size());
    double seconds = 0;
    double amount = 0;
    std::string unit;
    while (RE2::Consume(&rest, part, &amount, &unit)) {
        seconds += amount * toSeconds(units.at(unit));
    }
    const bool valid =
        !text.empty() && rest.empty() && seconds < toSeconds(limits::latestTime.time_since_epoch());
    return valid ? std::optional(fromSeconds(seconds)) : std::nullopt;
}

} // namespace badput
