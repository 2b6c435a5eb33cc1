#include "core/analysis/views/trace_queries.h"

#include "core/model/text.h"

namespace badput {
namespace {

template <class Visit>
void forEachRow(const std::shared_ptr<const RankScene>& scene, Visit visit) {
    for (std::size_t track = 0; track < scene->tracks.size(); ++track) {
        for (std::size_t row = 0; row < scene->tracks[track].rows.size(); ++row) {
            visit(SpanRef{scene, track, row, 0}, scene->tracks[track].kind,
                  scene->tracks[track].rows[row]);
        }
    }
}

} // namespace

std::optional<SpanRef> findSpan(const std::shared_ptr<const RankScene>& scene, TimeRange range) {
    std::optional<SpanRef> exact;
    std::optional<SpanRef> holding;
    forEachRow(scene, [&](SpanRef ref, TrackKind kind, const SceneRow& row) {
        if (const auto index = spanAt(row, range.middle(), {})) {
            ref.index = *index;
            const TimeRange found = ref.span().range;
            exact = !exact && found == range ? ref : exact;
            const bool works =
                kind == TrackKind::Stream || ref.label().activity || ref.label().idleClass;
            if (works && range.clippedTo(found) == range &&
                (!holding || found.length() < holding->span().range.length())) {
                holding = ref;
            }
        }
    });
    return exact ? exact : holding;
}

SpanRelations relationsOf(const SpanRef& span, const Collectives& collectives) {
    SpanRelations found{span, {}, {}, {}};
    const std::uint32_t correlation = span.span().correlation;
    const TrackKind other =
        span.label().kind == SpanKind::Call ? TrackKind::Stream : TrackKind::Calls;
    forEachRow(span.scene, [&](SpanRef ref, TrackKind kind, const SceneRow& row) {
        for (; kind == other && correlation != 0 && ref.index < row.spans.size(); ++ref.index) {
            if (row.spans[ref.index].correlation == correlation) {
                found.linked.push_back(ref);
            }
        }
    });
    const auto own = std::ranges::find_if(collectives.parts, [&](const CollectivePart& part) {
        return part.profile == span.scene->profile && part.range == span.span().range;
    });
    if (own != collectives.parts.end()) {
        found.collective = collectives.all.at(own->collective);
        for (const CollectivePart& part : std::ranges::equal_range(
                 collectives.parts, own->collective, {}, &CollectivePart::collective)) {
            found.parts.push_back({part.profile, part.range});
        }
    }
    return found;
}

std::size_t longestOf(const Collectives& collectives, std::size_t group) {
    const auto longest = std::ranges::max_element(collectives.all, {}, [&](const Collective& c) {
        return std::pair(c.group == group, c.range.length());
    });
    return static_cast<std::size_t>(longest - collectives.all.begin());
}

std::optional<SpanPlace> longestPartOf(const Collectives& collectives, std::size_t collective) {
    const auto parts =
        std::ranges::equal_range(collectives.parts, collective, {}, &CollectivePart::collective);
    const auto longest = std::ranges::max_element(
        parts, {}, [](const CollectivePart& part) { return part.range.length(); });
    return parts.empty() ? std::nullopt
                         : std::optional(SpanPlace{longest->profile, longest->range});
}

SpanSearch searchSpans(const Scenes& scenes, std::string_view query, Time from, int direction) {
    SpanSearch search{lowercase(trimmed(query)), {}, 0, {}};
    std::pair<bool, Duration> nearest{true, Duration::max()};
    for (const auto& [profile, scene] : search.query.empty() ? Scenes() : scenes) {
        std::vector<bool>& matching = search.labels[scene->trace.get()];
        for (std::size_t id = matching.size(); id < scene->trace->labels.size(); ++id) {
            matching.push_back(lowercase(scene->trace->labels[id].signature()).find(search.query) !=
                               std::string::npos);
        }
        forEachRow(scene, [&](SpanRef ref, TrackKind /*kind*/, const SceneRow& row) {
            for (; ref.index < row.spans.size(); ++ref.index) {
                if (const TraceSpan& span = row.spans[ref.index]; matching[span.label]) {
                    ++search.count;
                    const Duration ahead = (span.range.begin - from) * direction;
                    if (const std::pair distance(ahead <= Duration(), ahead); distance < nearest) {
                        nearest = distance;
                        search.next = ref;
                    }
                }
            }
        });
    }
    return search;
}

} // namespace badput
