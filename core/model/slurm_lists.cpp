#include "core/model/slurm_lists.h"

#include "core/model/limits.h"
#include "core/model/text.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <utility>

namespace badput {
namespace {

/// Visits each number of 7,009-011 with the width that it is written in. False if it is no list.
template <class Visit>
bool forEachListed(std::string_view list, Visit visit) {
    static const RE2 range(R"(\s*(\d{1,9})(?:-(\d{1,9}))?\s*)");
    std::int64_t count = 0;
    for (const std::string_view part : split(list, ',')) {
        std::string first;
        std::string last;
        if (!RE2::FullMatch(std::string(part), range, &first, &last)) {
            return false;
        }
        for (int number = std::stoi(first), end = std::stoi(last.empty() ? first : last);
             number <= end; ++number) {
            if (++count > limits::highestRank) {
                return false;
            }
            visit(number, first.size());
        }
    }
    return true;
}

} // namespace

std::vector<std::string> expandHostList(std::string_view list) {
    static const RE2 piece(R"(([\w.-]*)(?:\[([\d,-]+)\])?(,?))");
    std::vector<std::string> hosts;
    std::vector<std::string> begun{""};
    for (re2::StringPiece rest(list.data(), list.size()); !rest.empty();) {
        std::string text;
        std::string numbers;
        std::string comma;
        RE2::Consume(&rest, piece, &text, &numbers, &comma);
        std::vector<std::string> longer;
        for (const std::string& start : begun) {
            if (numbers.empty()) {
                longer.push_back(start + text);
            } else if (longer.size() + hosts.size() > limits::highestRank ||
                       !forEachListed(numbers, [&](int number, std::size_t width) {
                           longer.push_back(fmt::format("{}{}{:0{}}", start, text, number, width));
                       })) {
                return {};
            }
        }
        if (text.empty() && numbers.empty() && comma.empty()) {
            return {};
        }
        begun = std::move(longer);
        if (!comma.empty() || rest.empty()) {
            std::ranges::move(std::exchange(begun, {""}), std::back_inserter(hosts));
        }
    }
    return hosts;
}

std::vector<Rank> expandRankList(std::string_view list) {
    std::vector<Rank> ranks;
    const bool valid = forEachListed(list, [&](int number, std::size_t /*width*/) {
        ranks.push_back(std::min(number, limits::highestRank));
    });
    return valid ? ranks : std::vector<Rank>();
}

} // namespace badput
