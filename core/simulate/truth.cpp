#include "core/simulate/truth.h"

#include <nlohmann/json.hpp>

namespace badput {

std::string truthAsJson(const Truth& truth) {
    using Json = nlohmann::ordered_json;
    Json json{{"window", {{"seconds", toSeconds(truth.window)}}},
              {"states", Json::object()},
              {"steps", {{"kept", truth.kept}, {"discarded", truth.discarded}}},
              {"incidents", Json::array()},
              {"slowdowns", Json::array()}};
    for (const auto& [state, time] : truth.states) {
        json["states"][state] = toSeconds(time);
    }
    for (const TrueIncident& incident : truth.incidents) {
        json["incidents"].push_back(
            {{"category", nameOf(incident.kind)},
             {"host", incident.rank ? Json(Scenario::hostOf(*incident.rank)) : Json()},
             {"lost_seconds", toSeconds(incident.lost)}});
    }
    for (const TrueSlowdown& slowdown : truth.slowdowns) {
        json["slowdowns"].push_back({{"cause", nameOf(slowdown.cause)},
                                     {"first_step", slowdown.first},
                                     {"last_step", slowdown.last},
                                     {"ranks", slowdown.ranks},
                                     {"hosts", slowdown.hosts},
                                     {"lost_seconds", slowdown.lostSeconds}});
    }
    return json.dump(2) + '\n';
}

} // namespace badput
