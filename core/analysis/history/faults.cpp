#include "core/analysis/history/faults.h"

#include "core/analysis/statistics.h"
#include "core/model/resources.h"

#include <nlohmann/json.hpp>
#include <re2/re2.h>
#include <re2/set.h>

#include <deque>

namespace badput {
namespace {

class SignatureTable {
public:
    SignatureTable() : any_(options(), RE2::UNANCHORED) {
        const auto json = nlohmann::json::parse(resources::fault_signatures);
        for (const auto& entry : json.at("signatures")) {
            const auto text = [&](const char* key) { return entry.value(key, std::string()); };
            signatures_.push_back({text("title"), entry.value("label", text("title")),
                                   text("advice"),
                                   fromName<Category>(text("category")).value_or(Category::Unknown),
                                   fromName<Role>(text("role")).value_or(Role::Primary),
                                   fromName<Status>(text("status")), entry.value("echoes", false),
                                   entry.value("bystander", false)});
            patterns_.emplace_back(text("pattern"), options());
            any_.Add(text("pattern"), nullptr);
        }
        any_.Compile();
    }

    void classify(Fault& fault) const {
        std::vector<int> matches;
        if (!any_.Match(fault.record.message, &matches)) {
            return;
        }
        const auto first = static_cast<std::size_t>(std::ranges::min(matches));
        fault.signature = &signatures_.at(first);
        fault.category = fault.signature->category;
        fault.role = fault.signature->role;
        if (patterns_[first].NumberOfCapturingGroups() > 0) {
            RE2::PartialMatch(fault.record.message, patterns_[first], &fault.namedHost);
        }
    }

private:
    static RE2::Options options() {
        RE2::Options options;
        options.set_case_sensitive(false);
        return options;
    }

    std::vector<Signature> signatures_;
    std::deque<RE2> patterns_;
    RE2::Set any_;
};

/// The writer of a record knows more than a pattern does.
void applyGivenCategory(Fault& fault) {
    const Category given = fromName<Category>(fault.record.category).value_or(Category::Unknown);
    if (given == Category::Unknown) {
        return;
    }
    if (fault.role == Role::Unrecognised || fault.role == Role::Fallback) {
        fault.role = Role::Primary;
    }
    if (given != fault.category && fault.role == Role::Primary) {
        fault.signature = nullptr;
    }
    fault.category = given;
}

} // namespace

std::string_view titleOf(Category category) {
    static constexpr std::array titles{
        "Unknown cause",      "Hang",           "GPU fault",       "GPU memory fault",
        "NVLink fault",       "Network fault",  "Host fault",      "Storage fault",
        "Out of memory",      "Software error", "Numerical fault", "Scheduler stop",
        "Stopped by the user"};
    static_assert(titles.size() == countOf<Category>);
    return titles.at(indexOf(category));
}

std::string Fault::title() const {
    if (signature != nullptr) {
        return signature->title;
    }
    return std::string(role == Role::Unrecognised ? "Unrecognised fault" : titleOf(category));
}

std::string Fault::label() const {
    return signature != nullptr ? signature->label : title();
}

std::vector<Fault> classifyFaults(std::vector<FaultRecord> records) {
    sortByContent(records, [](const FaultRecord& r) {
        return std::tie(r.time, r.rank, r.host, r.gpuIndex, r.message, r.category, r.injected);
    });
    std::vector<Fault> faults;
    for (FaultRecord& record : records) {
        static const SignatureTable table;
        Fault& fault = faults.emplace_back();
        fault.record = std::move(record);
        table.classify(fault);
        applyGivenCategory(fault);
    }
    return faults;
}

} // namespace badput
