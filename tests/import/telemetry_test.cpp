#include "core/model/units.h"
#include "tests/support/fixtures.h"

#include <fmt/format.h>

namespace badput::test {

/// In each format, GPU 1 of host "beta" runs hot and slow during steps 41 to 80.
class TelemetryTest : public QObject {
    Q_OBJECT

    struct Sample {
        std::int64_t time;
        const char* host;
        int gpu;
        int heat;
        int clock;
    };

    static std::string eachSample(std::string_view onlyHost,
                                  const std::function<std::string(const Sample&)>& write) {
        std::string text;
        for (int second = 5; second < 1200; second += 30) {
            for (int rank = 0; rank < 4; ++rank) {
                const bool hot = rank == 3 && second > 400 && second < 880;
                const Sample sample{1'700'000'000 + second, rank < 2 ? "alpha" : "beta", rank % 2,
                                    hot ? 89 : 64, hot ? 1300 : 1950};
                text += onlyHost.empty() || onlyHost == sample.host ? write(sample) : "";
            }
        }
        return text;
    }

    static std::string isoOf(const Sample& sample) {
        return formatIso(Time(std::chrono::seconds(sample.time)));
    }

    static void verifyThermal(const Folder& folder, const char* format) {
        Log log;
        for (int rank = 0; rank < 4; ++rank) {
            const auto work = [&](int seconds) {
                return fmt::format(R"("rank":{},"compute":{})", rank, seconds);
            };
            log.add("rank", {},
                    fmt::format(R"("rank":{},"host":"{}","gpu_index":{},"pci":"0000:1{}:00")", rank,
                                rank < 2 ? "alpha" : "beta", rank % 2, rank % 2));
            log.steps(0, 1, 40, 10, work(8))
                .steps(400, 41, 80, 12, work(rank == 3 ? 10 : 8))
                .steps(880, 81, 120, 10, work(8));
        }
        folder.write("z.jsonl", log.text());
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(
            report,
            R"({"problems":[],"slowdowns":[{"ranks":[3],"hosts":["beta"],"reason":"thermal_throttling","lost_seconds":80}]})");
        QCOMPARE(report["sources"][0]["format"], format);
    }

private slots:
    void nvidiaSmiByFolderNameAndPciAddress() {
        const Folder folder;
        for (const std::string host : {"alpha", "beta"}) {
            folder.write(host + "/smi.csv",
                         "timestamp, pci.bus_id, temperature.gpu, clocks.current.sm [MHz], "
                         "power.draw [W]\n" +
                             eachSample(host, [](const Sample& s) {
                                 return fmt::format("{}, 00000000:1{}:00.0, {}, {} MHz, [N/A]\n",
                                                    isoOf(s), s.gpu, s.heat, s.clock);
                             }));
        }
        verifyThermal(folder, "nvidia-smi");
    }

    void dmonWithTimesInFront() {
        const Folder folder;
        folder.write("dmon-beta.txt", "#Entity   SMCLK   TMPTR  POWER\nID  MHz  C  W\n" +
                                          eachSample("beta", [](const Sample& s) {
                                              return fmt::format("{} GPU {}     {}    {}   N/A\n",
                                                                 isoOf(s), s.gpu, s.clock, s.heat);
                                          }));
        verifyThermal(folder, "dcgmi-dmon");
    }

    void prometheusText() {
        const Folder folder;
        folder.write(
            "scrapes",
            "# TYPE DCGM_FI_DEV_GPU_TEMP gauge\n" + eachSample("", [](const Sample& s) {
                return fmt::format(
                    "DCGM_FI_DEV_GPU_TEMP{{gpu=\"{}\",Hostname=\"{}.cluster\"}} {} {}000\n", s.gpu,
                    s.host, s.heat, s.time);
            }));
        verifyThermal(folder, "prometheus-text");
    }

    void prometheusRangeQuery() {
        Json series;
        eachSample("", [&](const Sample& s) {
            const Json labels{{"__name__", "DCGM_FI_DEV_GPU_TEMP"},
                              {"gpu", std::to_string(s.gpu)},
                              {"instance", std::string(s.host) + ":9400"}};
            series.push_back(
                {{"metric", labels},
                 {"values", Json::array({Json::array({s.time, std::to_string(s.heat)})})}});
            return std::string();
        });
        const Folder folder;
        folder.write("query.json",
                     Json{{"data", {{"resultType", "matrix"}, {"result", series}}}}.dump());
        verifyThermal(folder, "prometheus-json");
    }

    void whatIsAmbiguousOrBlankIsNotRead() {
        const Folder folder;
        folder.write(
            "a.csv",
            "2023/11/14 22:13:25.000, 93 %, 40 %, 61, 301.5 W\n2023/11/14 22:13:30.000, 9\n");
        folder.write("b.prom", "DCGM_FI_PROF_SM_OCCUPANCY{gpu=\"0\"} "
                               "0.25\nDCGM_FI_PROF_SM_OCCUPANCY{gpu=\"1\"} 2147483634\n");
        folder.write("z.jsonl", Log().steps(0, 1, 2).text());
        const Json report = reportOfPath(folder.path());
        COMPARE_JSON(
            report,
            R"({"utilisation":{"gpu_util":null,"sm_occupancy":0.25},"problems":[{"line":1},{"line":2}]})");
        VERIFY_CONTAINS(report["problems"][0]["message"], "no header");
    }
};

BADPUT_SUITE(TelemetryTest)

} // namespace badput::test

#include "telemetry_test.moc"
