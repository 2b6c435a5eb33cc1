#include "core/analysis/incidents/culprits.h"

#include "core/analysis/statistics.h"
#include "core/model/text.h"

#include <numeric>
#include <set>

namespace badput {

namespace {

/// The same fault on other ranks within this time arose there too.
constexpr Duration simultaneous = std::chrono::seconds(1);

std::vector<Rank> without(const std::vector<Rank>& ranks, const std::vector<Rank>& others) {
    std::vector<Rank> rest;
    std::ranges::set_difference(ranks, others, std::back_inserter(rest));
    return rest;
}

class CulpritFinder {
public:
    CulpritFinder(const History& history, const Attempt& attempt, std::span<const Rank> stepRanks,
                  const Hang* dumps)
        : history_(&history), attempt_(&attempt), reports_(attempt.weighing.reports),
          stepRanks_(stepRanks), dumps_(dumps) {}

    Culprits find() {
        const Weighing& weighing = attempt_->weighing;
        if (weighing.isHang() || weighing.rule == CauseRule::LostPeer) {
            findAwaited();
        } else if (weighing.chosen != nullptr) {
            blame(*weighing.chosen);
        } else if (attempt_->status == Status::Failed) {
            addRanks(attempt_->vanished, PlaceBasis::NoEnd);
        }
        settle(attempt_->cause != nullptr && isHardware(attempt_->cause->category));
        return std::move(found_);
    }

private:
    void add(std::optional<Rank> rank, std::string host) {
        if (rank && host.empty()) {
            host = history_->ranks.hostOf(*rank, attempt_->lastProgress);
        }
        if (rank && host.empty() && dumps_ != nullptr && dumps_->hosts.contains(*rank)) {
            host = dumps_->hosts.at(*rank);
        }
        found_.ranks.insert(found_.ranks.end(), rank ? 1 : 0, rank.value_or(0));
        anyUnplaced_ |= rank && host.empty();
        if (!host.empty() && shortNames_.insert(shortHost(host)).second) {
            found_.hosts.push_back(std::move(host));
        }
    }

    void add(const Fault& fault) { add(rankOf(*history_, fault), hostOf(*history_, fault)); }

    bool addRanks(const std::vector<Rank>& ranks, PlaceBasis basis) {
        for (const Rank rank : ranks) {
            add(rank, {});
        }
        found_.basis = ranks.empty() ? found_.basis : basis;
        return !ranks.empty();
    }

    template <class Test>
    std::vector<Rank> ranksReporting(Test test) const {
        std::vector<Rank> ranks;
        for (const Fault* fault : reports_) {
            if (const auto rank = test(*fault) ? rankOf(*history_, *fault) : std::nullopt) {
                ranks.push_back(*rank);
            }
        }
        sortUnique(ranks);
        return ranks;
    }

    /// The scheduler may say that a node failed in one message, and which in another.
    bool addNamed(const Fault& cause) {
        for (const Fault* fault : reports_) {
            if (fault->category == cause.category && fault->role == cause.role &&
                (!fault->named.host.empty() || !fault->named.ranks.empty()) &&
                (found_.basis != PlaceBasis::Named || fault->role == Role::Timeout)) {
                add({}, fault->named.host);
                addRanks(fault->named.ranks, found_.basis = PlaceBasis::Named);
            }
        }
        return found_.basis == PlaceBasis::Named;
    }

    /// A broken link is reported by whoever talks to it, so only the end that all reports share is
    /// suspect.
    bool addCommonPeer() {
        std::set<std::string> peers;
        std::set<std::string> reporters;
        for (const Fault* fault : reports_) {
            const std::string host =
                fault->named.peer.empty() ? "" : shortHost(hostOf(*history_, *fault));
            if (!host.empty() && fault->role == attempt_->weighing.chosen->role) {
                peers.insert(shortHost(fault->named.peer));
                reporters.insert(host);
            }
        }
        if (peers.size() != 1 || reporters.size() < 2 || reporters.contains(*peers.begin())) {
            return false;
        }
        add({}, *peers.begin());
        found_.basis = PlaceBasis::CommonPeer;
        return true;
    }

    /// A driver's or a kernel's line has no rank. The exception or exit after it has.
    void addNextReport(const Fault& cause) {
        const std::string host = shortHost(hostOf(*history_, cause));
        const std::vector<Rank> complained = ranksReporting([](const Fault& fault) {
            return fault.is(Role::Symptom, FaultLayer::Peer) || fault.role == Role::Timeout;
        });
        const bool anyComplaint = std::ranges::any_of(reports_, [](const Fault* fault) {
            return fault->layer == FaultLayer::Peer && fault->role >= Role::Timeout &&
                   fault->endsJob();
        });
        for (const bool ofLauncher : {false, true}) {
            std::set<Rank> ranks;
            std::set<std::string> hosts;
            for (const Fault* fault : reports_) {
                const auto rank = rankOf(*history_, *fault);
                const std::string its = hostOf(*history_, *fault);
                const bool near = host.empty()
                                      ? fault->record.where.source == cause.record.where.source
                                      : shortHost(its) == host;
                const bool failed =
                    ofLauncher
                        ? fault->layer == FaultLayer::Launcher && fault->role != Role::Response
                        : fault->layer < FaultLayer::Launcher && fault->role <= Role::Fallback;
                if (near && failed && !fault->notice &&
                    !(rank && std::ranges::binary_search(complained, *rank))) {
                    ranks.insert(rank.value_or(-1));
                    hosts.insert(its);
                }
            }
            ranks.erase(-1);
            hosts.erase("");
            const bool allAlike = ofLauncher && !anyComplaint && cause.layer != FaultLayer::Outside;
            if (ranks.size() == 1 || (!ranks.empty() && allAlike)) {
                addRanks({ranks.begin(), ranks.end()},
                         host.empty() ? PlaceBasis::NextReport : found_.basis);
                return;
            }
            if (ofLauncher && hosts.size() == 1 && host.empty() && !anyComplaint) {
                add({}, *hosts.begin());
                found_.basis = PlaceBasis::NextReport;
            }
        }
    }

    /// A launcher's later exits on other hosts follow from the first.
    bool aroseToo(const Fault& cause, const Fault& other) const {
        return cause.signature != nullptr && !cause.signature->echoes && other.isLike(cause) &&
               other.notice == cause.notice && !isAfter(other, cause, simultaneous) &&
               (cause.layer != FaultLayer::Launcher ||
                hostOf(*history_, other) == hostOf(*history_, cause));
    }

    void blame(const Fault& cause) {
        if (addNamed(cause)) {
            return;
        }
        // The writer of an event gives it a host on purpose, whereas a log only has its reporter's.
        const bool placedByWriter = cause.is(Role::Primary, FaultLayer::Peer) &&
                                    cause.record.firstLine == 0 && cause.named.peer.empty() &&
                                    (!cause.record.host.empty() || cause.record.rank);
        if (placedByWriter) {
            add(cause);
            found_.basis = PlaceBasis::OneEnd;
            return;
        }
        if (cause.signature != nullptr && cause.signature->bystander) {
            found_.basis =
                cause.layer == FaultLayer::Peer ? PlaceBasis::Bystander : PlaceBasis::None;
            addCommonPeer();
            return;
        }
        add(cause);
        for (const Fault* other : reports_) {
            if (aroseToo(cause, *other)) {
                add(*other);
            }
        }
        found_.basis =
            found_.ranks.empty() && found_.hosts.empty() ? PlaceBasis::None : PlaceBasis::Reporter;
        if (found_.ranks.empty()) {
            addNextReport(cause);
        }
    }

    std::vector<Rank> ranksOfTheJob(const std::vector<Rank>& complained) const {
        std::vector<Rank> ranks = history_->ranks.ranks();
        std::ranges::copy(stepRanks_, std::back_inserter(ranks));
        std::ranges::copy(ranksReporting([](const Fault&) { return true; }),
                          std::back_inserter(ranks));
        sortUnique(ranks);
        if (const auto gpus = history_->settings.at(attempt_->lastProgress).gpus) {
            std::erase_if(ranks, [&](Rank rank) { return rank >= *gpus; });
            // Only a minority can be culprits, so a far larger job need not be listed.
            if (*gpus > 2 * static_cast<double>(complained.size())) {
                return {};
            }
            ranks.resize(static_cast<std::size_t>(*gpus));
            std::iota(ranks.begin(), ranks.end(), 0);
        }
        return std::ranges::includes(ranks, complained) ? ranks : std::vector<Rank>();
    }

    /// Silence proves something only if most ranks spoke: otherwise their logs may just be missing.
    /// Half is enough only if it is one rank or one whole host.
    bool isTellingMinority(const std::vector<Rank>& silent,
                           const std::vector<Rank>& complained) const {
        if (silent.size() != complained.size() || silent.size() <= 1) {
            return silent.size() <= complained.size();
        }
        const std::string host = history_->ranks.hostOf(silent.front(), attempt_->lastProgress);
        const auto isThere = [&](Rank rank) {
            return history_->ranks.hostOf(rank, attempt_->lastProgress) == host;
        };
        return !host.empty() && std::ranges::all_of(silent, isThere) &&
               std::ranges::none_of(complained, isThere);
    }

    /// The ranks that had stopped outside any collective or, failing that, that wrote no stack.
    std::vector<Rank> awaitedByStacks() const {
        std::vector<Rank> waiting;
        std::vector<Rank> elsewhere;
        for (const StackRecord* stack : attempt_->stacks) {
            (stack->operation.empty() ? elsewhere : waiting).push_back(stack->rank);
        }
        if (elsewhere.empty()) {
            elsewhere = without({stepRanks_.begin(), stepRanks_.end()}, waiting);
        }
        return elsewhere.size() <= waiting.size() ? elsewhere : std::vector<Rank>();
    }

    void findAwaited() {
        const Fault* chosen = attempt_->weighing.chosen;
        if (dumps_ != nullptr) {
            addRanks(dumps_->ranks, found_.basis = PlaceBasis::Dumps);
            return;
        }
        if (chosen != nullptr && (addNamed(*chosen) || addCommonPeer())) {
            return;
        }
        const bool hung = attempt_->weighing.isHang();
        if (hung ? addRanks(awaitedByStacks(), PlaceBasis::Stacks)
                 : addRanks(attempt_->vanished, PlaceBasis::NoEnd)) {
            return;
        }
        const std::vector<Rank> complained = ranksReporting([&](const Fault& fault) {
            return fault.role == Role::Timeout || (!hung && fault.layer == FaultLayer::Peer);
        });
        const JobStep* step = attempt_->inFlight;
        if (step != nullptr && std::ssize(step->absent) <= step->ranks &&
            addRanks(without(step->absent, complained), PlaceBasis::UnfinishedStep)) {
            return;
        }
        if (const auto silent = without(ranksOfTheJob(complained), complained);
            isTellingMinority(silent, complained)) {
            addRanks(silent, PlaceBasis::NoTimeout);
        }
    }

    /// Two hosts can share a broken link, but the same error on more is no one host's doing.
    void settle(bool ofHardware) {
        const std::size_t most = ofHardware ? 2 : 1;
        sortUnique(found_.ranks);
        // The host of one reporter says nothing of others whose hosts are not known.
        if (anyUnplaced_ && !ofHardware && found_.basis == PlaceBasis::Reporter &&
            found_.hosts.size() == 1) {
            found_.hosts.clear();
        }
        if (found_.hosts.size() > most) {
            found_.basis =
                found_.basis <= PlaceBasis::NextReport ? PlaceBasis::Widespread : found_.basis;
        } else if (!found_.hosts.empty() && (!anyUnplaced_ || found_.basis < PlaceBasis::Dumps)) {
            found_.host = found_.hosts.front();
        }
        sortUnique(found_.hosts);
    }

    const History* history_;
    const Attempt* attempt_;
    std::span<const Fault* const> reports_;
    std::span<const Rank> stepRanks_;
    const Hang* dumps_;
    Culprits found_;
    std::set<std::string> shortNames_;
    bool anyUnplaced_ = false;
};

} // namespace

std::optional<Rank> rankOf(const History& history, const Fault& fault) {
    const FaultRecord& record = fault.record;
    if (record.rank || record.host.empty()) {
        return record.rank;
    }
    return history.ranks.rankOn(record.host, record.gpuIndex, pciAddressIn(record.message),
                                record.time);
}

std::string hostOf(const History& history, const Fault& fault) {
    const FaultRecord& record = fault.record;
    return record.host.empty() && record.rank ? history.ranks.hostOf(*record.rank, record.time)
                                              : record.host;
}

Culprits findCulprits(const History& history, const Attempt& attempt,
                      std::span<const Rank> stepRanks, const Hang* dumps) {
    return CulpritFinder(history, attempt, stepRanks, dumps).find();
}

} // namespace badput
