#include "core/import/logs/console_line.h"

#include "core/import/logs/scanning.h"
#include "core/io/patterns.h"
#include "core/io/timestamp.h"
#include "core/model/limits.h"
#include "core/model/zone.h"

namespace badput {
namespace {

/// Takes `\s*N` and then `after` off the front of `text`.
Maybe<std::int32_t> takeLabel(std::string_view& text, std::string_view after) {
    const std::size_t first = std::min(text.find_first_not_of(' '), text.size());
    std::size_t end = first;
    std::int32_t number = 0;
    for (; end < text.size() && end < first + 7 && isDigit(text[end]); ++end) {
        number = number * 10 + (text[end] - '0');
    }
    if (end == first || number > limits::highestRank || !text.substr(end).starts_with(after)) {
        return {};
    }
    text.remove_prefix(end + after.size());
    return number;
}

bool beginsGlogStamp(std::string_view text) {
    text.remove_prefix(text.starts_with('[') ? 1 : 0);
    return text.size() > 8 && std::string_view("IWEF").find(text[0]) != std::string_view::npos &&
           isDigit(text[1]) && isDigit(text[3]) && (text[4] == ' ' || text[5] == ' ');
}

/// torchrun's tee prints the local rank, and PyTorch the global one, which alone is followed by a
/// space or by its own stamp.
bool takeRankLabel(ConsoleLine& line) {
    std::string_view rest = line.text;
    const bool named = rest.starts_with("[rank");
    if (!named && !rest.starts_with("[default") && !rest.starts_with("[trainer")) {
        return false;
    }
    rest.remove_prefix(named ? 5 : 8);
    const auto number = takeLabel(rest, "]:");
    if (!number) {
        return false;
    }
    const bool global = named && (rest.empty() || rest.front() == ' ' || beginsGlogStamp(rest));
    (global ? line.speaker.rank : line.speaker.local) = number;
    line.text = rest.substr(global && rest.starts_with(' ') ? 1 : 0);
    return true;
}

/// Programs name themselves the same way, so only a name with a digit is taken for a host's.
void takeHostLabel(ConsoleLine& line) {
    const std::string_view text = line.text;
    std::size_t end = 0;
    bool digit = false;
    for (; end < text.size() && (isDigit(text[end]) || (text[end] >= 'a' && text[end] <= 'z') ||
                                 text[end] == '-' || text[end] == '.');
         ++end) {
        digit = digit || isDigit(text[end]);
    }
    const std::string_view host = text.substr(0, end);
    if (text.substr(end).starts_with(": ") && (digit || host == "localhost") &&
        !host.starts_with("python") && !host.starts_with("slurm") && !host.starts_with("mlx")) {
        line.speaker.host = host;
        line.text.remove_prefix(end + 2);
    }
}

void takeContainerLabels(ConsoleLine& line) {
    static const RE2 pod(R"(\[pod/([^/\]]+)[^\]]*\] )", RE2::Latin1);
    static const RE2 actor(R"(\(\w+ pid=\d+(?:, ip=([\d.]+))?\) )", RE2::Latin1);
    static const RE2 mpi(R"(\[\d+,(?:mpirank:)?(\d{1,6})(?:,[^\]]*)?\]<std(?:out|err)>: ?)",
                         RE2::Latin1);
    re2::StringPiece rest(line.text.data(), line.text.size());
    re2::StringPiece host;
    Rank rank = 0;
    if ((line.text.starts_with("[pod/") && RE2::Consume(&rest, pod, &host)) ||
        (line.text.starts_with('(') && RE2::Consume(&rest, actor, &host))) {
        line.speaker.host = {host.data(), host.size()};
    } else if (line.text.substr(0, 6).find(',') != std::string_view::npos &&
               RE2::Consume(&rest, mpi, &rank)) {
        line.speaker.rank = rank;
    }
    line.text = {rest.data(), rest.size()};
    // The container runtime's stamp, and its stream.
    if (line.text.size() > 20 && line.text[10] == 'T' && line.text[4] == '-') {
        if (const auto stamp = findStamp(line.text, 0); stamp && stamp->zone) {
            line.stamp = stamp;
            line.text.remove_prefix(std::min(stamp->end + 1, line.text.size()));
            const bool stream =
                line.text.starts_with("stdout F") || line.text.starts_with("stderr F");
            line.text.remove_prefix(stream ? std::min<std::size_t>(9, line.text.size()) : 0);
        }
    }
}

int digitsAt(std::string_view text, std::size_t at, std::size_t count) {
    int value = 0;
    for (const char c : text.substr(at, count)) {
        value = isDigit(c) && value >= 0 ? value * 10 + (c - '0') : -1;
    }
    return value;
}

std::optional<Time> dayOf(int year, int month, int day) {
    const std::chrono::year_month_day date{std::chrono::year(year),
                                           std::chrono::month(static_cast<unsigned>(month)),
                                           std::chrono::day(static_cast<unsigned>(day))};
    const bool valid = year >= 1970 && year < 2100 && month > 0 && day > 0 && date.ok();
    return valid ? std::optional<Time>(std::chrono::sys_days(date)) : std::nullopt;
}

/// `stamp` holds the time of day. As `date` prints it in English and in some other locales, and as
/// syslog and dmesg do.
std::optional<Stamp> bannerStamp(std::string_view before, std::string_view after, Stamp stamp) {
    static const RE2 monthFirst(R"(\b([A-Z][a-z]{2}) +(\d\d?),? (?:(\d{4}) )?$)", RE2::Latin1);
    static const RE2 dayFirst(R"(\b(\d\d?)\.? ([A-Z][a-z]{2}) (\d{4}),? $)", RE2::Latin1);
    static const RE2 numbers(R"(\b(\d{4})\D{1,4}(\d\d)\D{1,4}(\d\d)\D{1,16}$)", RE2::Latin1);
    static const RE2 tail(R"(\A(?: ([AP]M)\b)?(?: ([A-Z]{3,4}\b|[+-]\d{2,4}\b))?(?: (\d{4})\b)?)",
                          RE2::Latin1);
    constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
    std::string monthName;
    std::string year;
    int month = 0;
    int day = 0;
    if (contains(before, dayFirst, &day, &monthName, &year) ||
        contains(before, monthFirst, &monthName, &day, &year)) {
        month = months.find(monthName) == std::string_view::npos
                    ? 0
                    : static_cast<int>(months.find(monthName) / 3 + 1);
    } else if (!contains(before, numbers, &year, &month, &day)) {
        return std::nullopt;
    }
    std::string half;
    std::string zone;
    std::string lateYear;
    contains(after, tail, &half, &zone, &lateYear);
    year = year.empty() ? lateYear : year;
    const auto date =
        dayOf(year.empty() ? static_cast<int>(standInYear) : std::stoi(year), month, day);
    if (!date) {
        return std::nullopt;
    }
    Duration clock = stamp.reading.time_since_epoch();
    if (!half.empty()) {
        clock = clock % std::chrono::hours(12) + std::chrono::hours(half == "PM" ? 12 : 0);
    }
    stamp.reading = *date + clock;
    stamp.yearless = year.empty();
    stamp.banner = !year.empty();
    stamp.zone = Zone::offsetOf(zone);
    return stamp;
}

void readIsoZone(std::string_view after, Stamp& stamp) {
    const bool spaced = after.starts_with(" UTC") || after.starts_with(" +0") ||
                        after.starts_with(" -0") || after.starts_with(" +1");
    after.remove_prefix(spaced ? 1 : 0);
    if (!spaced && !after.starts_with('Z') && !after.starts_with('+') && !after.starts_with('-')) {
        return;
    }
    const std::string_view zone = after.substr(0, after.find_first_not_of("ZUTC+-:0123456789"));
    stamp.zone = zone.size() > 2 || zone == "Z" ? Zone::offsetOf(zone) : std::nullopt;
    stamp.local = stamp.zone != Duration();
    stamp.end += stamp.zone ? zone.size() + (spaced ? 1 : 0) : 0;
}

/// `at` is where hh:mm:ss begins.
std::optional<Stamp> stampAround(std::string_view text, std::size_t at, std::size_t reach) {
    const int hour = digitsAt(text, at, 2);
    const int minute = digitsAt(text, at + 3, 2);
    const int second = digitsAt(text, at + 6, 2);
    if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 60) {
        return std::nullopt;
    }
    Stamp stamp;
    stamp.reading = Time(std::chrono::seconds(3600 * hour + 60 * minute + second));
    stamp.end = at + 8;
    if (stamp.end + 1 < text.size() && (text[stamp.end] == '.' || text[stamp.end] == ',') &&
        isDigit(text[stamp.end + 1])) {
        Duration place = std::chrono::milliseconds(100);
        for (++stamp.end; stamp.end < text.size() && isDigit(text[stamp.end]); place /= 10) {
            stamp.reading += (text[stamp.end++] - '0') * place;
        }
    }
    std::optional<Time> day;
    if (at >= 11 && text[at - 4] == text[at - 7] && (text[at - 4] == '-' || text[at - 4] == '/')) {
        day = at - 11 > reach ? std::nullopt
                              : dayOf(digitsAt(text, at - 11, 4), digitsAt(text, at - 6, 2),
                                      digitsAt(text, at - 3, 2));
        readIsoZone(text.substr(stamp.end), stamp);
    } else if (const std::size_t digits = at >= 6 && isDigit(text[at - 5]) ? 4 : 3;
               at >= digits + 2 && at <= reach + 7 &&
               beginsGlogStamp(text.substr(at - digits - 2))) {
        day = dayOf(static_cast<int>(standInYear), digitsAt(text, at - digits - 1, digits - 2),
                    digitsAt(text, at - 3, 2));
        stamp.yearless = true;
    } else if (at >= 6 && text[at - 1] == ' ') {
        return bannerStamp(text.substr(0, at), text.substr(stamp.end), stamp);
    }
    stamp.reading += day.value_or(Time()).time_since_epoch();
    return day ? std::optional(stamp) : std::nullopt;
}

} // namespace

std::string_view withoutColour(std::string_view line, std::string& scratch) {
    if (line.find('\x1B') == std::string_view::npos && !line.starts_with('\0')) {
        return line;
    }
    scratch.clear();
    for (line.remove_prefix(std::min(line.find_first_not_of('\0'), line.size())); !line.empty();) {
        const std::size_t escape = std::min(line.find('\x1B'), line.size());
        scratch.append(line.substr(0, escape));
        std::size_t end = escape + 2;
        for (bool more = end <= line.size() && line[escape + 1] == '['; more && end < line.size();
             ++end) {
            more = line[end] < '@';
        }
        line.remove_prefix(std::min(end, line.size()));
    }
    return scratch;
}

ConsoleLine peelLine(std::string_view line) {
    ConsoleLine peeled{{}, line, {}};
    takeContainerLabels(peeled);
    peeled.speaker.task = takeLabel(peeled.text, ": ");
    if (!peeled.speaker.task && peeled.speaker.host.empty()) {
        takeHostLabel(peeled);
    }
    while (takeRankLabel(peeled)) {
    }
    if (!peeled.stamp) {
        constexpr std::size_t longestLeadIn = 20;
        peeled.stamp = findStamp(peeled.text, longestLeadIn);
        // "EndTime=" and the like tell of another time than the line's own.
        if (peeled.stamp &&
            peeled.text.substr(0, peeled.stamp->end).find('=') != std::string_view::npos &&
            !peeled.stamp->banner) {
            peeled.stamp.reset();
        }
    }
    return peeled;
}

std::optional<Stamp> findStamp(std::string_view text, std::size_t reach) {
    constexpr std::size_t longestDate = 34;
    const std::string_view front = text.substr(0, reach + longestDate);
    for (std::size_t colon = front.find(':', 2); colon != std::string_view::npos;
         colon = front.find(':', colon + 1)) {
        if (colon + 5 < text.size() && text[colon + 3] == ':' && isDigit(text[colon - 1]) &&
            isDigit(text[colon + 1])) {
            return stampAround(text, colon - 2, reach);
        }
    }
    return std::nullopt;
}

} // namespace badput
