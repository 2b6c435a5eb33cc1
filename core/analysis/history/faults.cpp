#include "core/analysis/history/faults.h"

#include "core/analysis/statistics.h"

#include <re2/re2.h>

namespace badput {
namespace {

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
        "Unknown cause",   "Hang",           "GPU fault",     "GPU memory fault", "NVLink fault",
        "Network fault",   "Host fault",     "Storage fault", "Out of memory",    "Software error",
        "Numerical fault", "Scheduler stop", "User or set-up"};
    static_assert(titles.size() == countOf<Category>);
    return titles.at(indexOf(category));
}

std::string Fault::title() const {
    static const RE2 exception(R"(\b([A-Z]\w*(?:Error|Exception))\b)", RE2::Latin1);
    if (std::string name; signature != nullptr && signature->general &&
                          signature->role == Role::Fallback &&
                          RE2::PartialMatch(record.message, exception, &name)) {
        return name;
    }
    if (signature != nullptr) {
        return signature->title;
    }
    return std::string(role == Role::Unrecognised ? "Unrecognised fault" : titleOf(category));
}

std::string Fault::label() const {
    return signature != nullptr ? signature->label : title();
}

std::vector<Fault> classifyFaults(std::vector<FaultRecord> records,
                                  const SignatureTable& signatures) {
    sortByContent(records, [](const FaultRecord& r) {
        return std::tie(r.time, r.rank, r.host, r.gpuIndex, r.message, r.category, r.injected);
    });
    std::vector<Fault> faults;
    for (FaultRecord& record : records) {

        Fault& fault = faults.emplace_back();
        fault.record = std::move(record);
        fault.signature = signatures.find(fault.record.message, &fault.namedHost);
        if (fault.signature != nullptr) {
            fault.category = fault.signature->category;
            fault.role = fault.signature->role;
        }
        applyGivenCategory(fault);
        fault.role = fault.record.survived ? Role::Harmless : fault.role;
    }
    return faults;
}

} // namespace badput
