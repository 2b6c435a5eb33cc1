#include "core/analysis/causes/weighing.h"
#include "core/model/text.h"

#include <ranges>
#include <set>

namespace badput {

namespace {

/// A process that raised an exception is gone within this time, unless it caught it.
constexpr Duration longestExit = std::chrono::minutes(2);
/// A failed GPU or host is noticed within NCCL's usual timeout.
constexpr Duration longestUnnoticed = std::chrono::minutes(10);

/// A report of a failure in the place that it comes from, as opposed to a sign of one elsewhere.
bool isCause(const Fault& fault) {
    return !fault.notice && fault.layer <= FaultLayer::Program &&
           (fault.role == Role::Primary || fault.role == Role::Fallback);
}

bool isExit(const Fault& fault) {
    return !fault.notice && fault.layer == FaultLayer::Launcher && fault.role != Role::Response;
}

bool isFromPeer(const Fault& fault) {
    return !fault.notice && fault.layer == FaultLayer::Peer && fault.role != Role::Timeout;
}

/// Lower is more telling. A vague error of the runtime and an exception rank alike, because either
/// can be the other's doing.
int precedenceOf(const Fault& fault) {
    constexpr int vague = 3;
    return fault.role == Role::Primary ? static_cast<int>(fault.layer) : vague;
}

class Weigher {
public:
    Weigher(std::span<const Fault> faults, bool fellSilent) : fellSilent_(fellSilent) {
        for (const Fault& fault : faults) {
            if (fault.role != Role::Harmless && !fault.folded) {
                reports_.push_back(&fault);
            }
        }
        setAsideOutlived();
        timeout_ = first([](const Fault& fault) { return fault.role == Role::Timeout; });
        exit_ = first([](const Fault& fault) {
            return isExit(fault) && fault.signature != nullptr && !fault.signature->wraps;
        });
        firstStop_ =
            first([](const Fault& fault) { return fault.role == Role::Response && !fault.notice; });
        firstCause_ = first(isCause);
    }

    Weighing weigh() const {
        Weighing result = findCause();
        result = result.chosen != nullptr ? result : findEnd();
        result.runnerUp = result.runnerUp != nullptr || result.rule != CauseRule::Exception
                              ? result.runnerUp
                              : outlived_;
        result.reports = reports_;
        return result;
    }

private:
    template <class Test>
    const Fault* first(Test test) const {
        const auto found =
            std::ranges::find_if(reports_, [&](const Fault* fault) { return test(*fault); });
        return found == reports_.end() ? nullptr : *found;
    }

    static bool wasOutlived(const Fault& fault, const Fault& next) {
        return isCause(next) && !next.isLike(fault) &&
               isAfter(next, fault,
                       fault.layer == FaultLayer::Outside ? longestUnnoticed : longestExit);
    }

    /// The job outlived a report if nothing followed from it, and much later it failed anew.
    void setAsideOutlived() {
        const Fault* last = nullptr;
        auto kept = reports_.begin();
        for (auto next = reports_.begin();
             next != reports_.end() && (isCause(**next) || (*next)->notice); ++next) {
            if (last != nullptr && wasOutlived(*last, **next)) {
                outlived_ = last;
                kept = next;
            }
            last = isCause(**next) ? *next : last;
        }
        reports_.erase(reports_.begin(), kept);
    }

    /// The kernel and the runtime may report late, and a launcher quotes its workers afterwards.
    bool cameTooLate(const Fault& fault) const {
        const auto after = [&](const Fault* other, bool mayLag) {
            return other != nullptr &&
                   isAfter(fault, *other, mayLag ? lateMessageTime : Duration());
        };
        const bool precise = fault.role == Role::Primary;
        return after(timeout_, fault.layer == FaultLayer::Outside ||
                                   (precise && fault.layer == FaultLayer::Runtime)) ||
               after(firstStop_, precise && fault.layer == FaultLayer::Outside) ||
               after(exit_, true) || after(firstCause_, true);
    }

    static bool isRival(const Fault& chosen, const Fault& other) {
        if (chosen.role == Role::Primary) {
            return other.role == Role::Primary && other.category != chosen.category &&
                   !(isHardware(chosen.category) && isHardware(other.category));
        }
        return other.layer == FaultLayer::Program && chosen.layer == FaultLayer::Program &&
               !other.isLike(chosen);
    }

    Weighing findCause() const {
        std::vector<const Fault*> causes;
        std::ranges::copy_if(reports_, std::back_inserter(causes), [&](const Fault* fault) {
            return isCause(*fault) && !cameTooLate(*fault);
        });
        std::ranges::stable_sort(causes, {},
                                 [](const Fault* fault) { return precedenceOf(*fault); });
        if (causes.empty()) {
            return {};
        }
        const Fault& best = *causes.front();
        const bool mayBeGpu =
            best.role == Role::Fallback && best.signature != nullptr &&
            (best.signature->otherwise == Category::Gpu || best.category == Category::Nvlink);
        if (const Fault* untimed = mayBeGpu ? findUntimed(best.record.host) : nullptr) {
            return {CauseRule::Notice, untimed};
        }
        const auto rival =
            std::ranges::find_if(causes, [&](const Fault* other) { return isRival(best, *other); });
        const CauseRule vague =
            best.layer == FaultLayer::Program ? CauseRule::Exception : CauseRule::RuntimeError;
        return {best.role == Role::Primary ? CauseRule::NamedCause : vague, &best,
                rival == causes.end() ? nullptr : *rival};
    }

    /// A kernel log without dates covers one boot, so a fault that lasts until the next still
    /// holds.
    const Fault* findUntimed(const std::string& host) const {
        return first([&](const Fault& fault) {
            return fault.record.part == ReportPart::Untimed && fault.role == Role::Primary &&
                   fault.signature != nullptr && fault.signature->lasts == Persistence::OnHost &&
                   (fault.record.host.empty() || host.empty() ||
                    shortHost(fault.record.host) == shortHost(host));
        });
    }

    /// The scheduler's own words say more than the signal that they sent.
    const Fault* findStop() const {
        const Fault* stop = firstStop_;
        for (const Fault* other : reports_) {
            if (stop != nullptr && other->role == Role::Response && !other->notice &&
                other->layer < stop->layer && !isAfter(*other, *firstStop_, lateMessageTime)) {
                stop = other;
            }
        }
        // Slurm cancels a preempted job's steps without a reason, and gives it after the grace
        // time.
        if (stop != nullptr && stop->layer == FaultLayer::Outside &&
            stop->category == Category::User) {
            constexpr Duration longestGraceTime = std::chrono::minutes(15);
            const Fault* reason = first([&](const Fault& fault) {
                return fault.signature != nullptr && fault.signature->status == Status::Preempted &&
                       !fault.notice && !isAfter(fault, *stop, longestGraceTime);
            });
            stop = reason != nullptr ? reason : stop;
        }
        if (stop == nullptr || (timeout_ != nullptr && !isAfter(*timeout_, *firstStop_))) {
            return nullptr;
        }
        // srun and scripts cancel what is left of a job that has failed, but they give no reason.
        const bool hasReason = stop->category == Category::Scheduler;
        const Fault* failure = first([](const Fault& fault) {
            return isExit(fault) || (isFromPeer(fault) && fault.endsJob());
        });
        return failure != nullptr &&
                       isAfter(*firstStop_, *failure, hasReason ? lateMessageTime : Duration())
                   ? nullptr
                   : stop;
    }

    /// A warning explains what is of its own kind, or what comes straight after it.
    const Fault* findNotice(const Fault* sign) const {
        const Fault* best = nullptr;
        for (const Fault* fault : reports_) {
            const ReportPart part = fault->record.part;
            if (!fault->notice || fault->role > Role::Fallback || part > ReportPart::Warning ||
                fault->layer > FaultLayer::Program || cameTooLate(*fault)) {
                continue;
            }
            const bool fits =
                part != ReportPart::Warning || sign == nullptr ||
                fault->category == sign->category ||
                (fault->role == Role::Primary && !isAfter(*sign, *fault, lateMessageTime));
            best = fits && (best == nullptr || fault->role < best->role) ? fault : best;
        }
        return best;
    }

    /// A rank that died without complaining of a peer is the one that the others lost.
    const Fault* findOwnExit(const Fault* peer) const {
        std::set<std::optional<Rank>> complained;
        for (const Fault* fault : reports_) {
            if (isFromPeer(*fault) && (fault->record.rank || fault->endsJob())) {
                complained.insert(fault->record.rank);
            }
        }
        const Fault* found = first([&](const Fault& fault) {
            return isExit(fault) && fault.signature != nullptr && fault.signature->status &&
                   (peer == nullptr || !isAfter(fault, *peer) ||
                    (peer->role == Role::Symptom && fault.record.rank && !complained.empty() &&
                     !complained.contains(std::nullopt) &&
                     !complained.contains(fault.record.rank)));
        });
        return found != nullptr || peer != nullptr ? found : first(isExit);
    }

    /// Of what the ranks say about each other, a transport's own error is the most telling.
    const Fault* findPeerReport() const {
        const auto inTime = [&](const Fault& fault) {
            return isFromPeer(fault) && (timeout_ == nullptr || !isAfter(fault, *timeout_));
        };
        const Fault* found =
            first([&](const Fault& fault) { return inTime(fault) && fault.role == Role::Primary; });
        found = found != nullptr ? found : first([&](const Fault& fault) {
            return inTime(fault) && fault.role == Role::Fallback &&
                   fault.category != Category::Unknown;
        });
        return found != nullptr ? found : first([&](const Fault& fault) {
            return inTime(fault) && (timeout_ == nullptr || fault.endsJob());
        });
    }

    /// No rank reports a failure of its own, so the first sign of the end decides.
    Weighing findFirstSign() const {
        const Fault* peer = findPeerReport();
        const auto isBeforeTimeout = [&](const Fault* fault) {
            return fault != nullptr && (timeout_ == nullptr || !isAfter(*fault, *timeout_));
        };
        const Fault* killed =
            first([](const Fault& fault) { return isExit(fault) && fault.role <= Role::Fallback; });
        if (isBeforeTimeout(killed) &&
            (peer == nullptr || !isAfter(*killed, *peer, lateMessageTime))) {
            return {CauseRule::Exit, killed};
        }
        if (const Fault* exit = findOwnExit(peer); isBeforeTimeout(exit)) {
            return {CauseRule::Exit, exit};
        }
        if (peer != nullptr && peer->role != Role::Symptom &&
            (timeout_ == nullptr || peer->category != Category::Unknown ||
             isAfter(*timeout_, *peer, lateMessageTime))) {
            return {CauseRule::Transport, peer};
        }
        if (timeout_ != nullptr &&
            (peer == nullptr || !isAfter(*timeout_, *peer, lateMessageTime))) {
            return {CauseRule::Timeout, timeout_};
        }
        return {peer != nullptr ? CauseRule::LostPeer : CauseRule::Status, peer};
    }

    Weighing findEnd() const {
        const Fault* stop = findStop();
        if (stop != nullptr && !fellSilent_) {
            return {CauseRule::Stop, stop};
        }
        const Weighing sign =
            stop != nullptr ? Weighing{CauseRule::Silence, stop} : findFirstSign();
        const bool killed = sign.rule == CauseRule::Exit && sign.chosen->role != Role::Symptom;
        if (const Fault* notice = findNotice(sign.chosen);
            notice != nullptr && (!killed || notice->category == Category::Oom)) {
            return {CauseRule::Notice, notice};
        }
        if (const Fault* untimed = killed || sign.chosen == nullptr ? nullptr : findUntimed({})) {
            return {CauseRule::Notice, untimed};
        }
        const Fault* other = first([&](const Fault& fault) {
            return fault.role == Role::Unrecognised && !cameTooLate(fault);
        });
        return other != nullptr && sign.rule != CauseRule::Transport
                   ? Weighing{CauseRule::Unrecognised, other}
                   : sign;
    }

    bool fellSilent_;
    std::vector<const Fault*> reports_;
    const Fault* outlived_ = nullptr;
    const Fault* timeout_ = nullptr;
    const Fault* exit_ = nullptr;
    const Fault* firstStop_ = nullptr;
    const Fault* firstCause_ = nullptr;
};

} // namespace

bool isAfter(const Fault& later, const Fault& earlier, Duration slack) {
    // Lines without timestamps are placed in the order of their file.
    if (slack == Duration() && later.record.where.source == earlier.record.where.source) {
        return std::tie(later.record.time, later.record.where) >
               std::tie(earlier.record.time, earlier.record.where);
    }
    return later.earliest() > earlier.latest() + slack;
}

Weighing weighFaults(std::span<const Fault> faults, bool fellSilent) {
    return Weigher(faults, fellSilent).weigh();
}

} // namespace badput
