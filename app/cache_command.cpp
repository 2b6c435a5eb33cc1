#include "app/options.h"
#include "core/io/cache.h"
#include "core/model/units.h"
#include "core/report/document.h"

#include <fmt/format.h>

#include <cmath>
#include <iostream>

namespace badput::app {

void execute(const CacheCommand& command) {
    if (command.limitGb >= 0) {
        setCacheLimit(std::llround(command.limitGb * 1e9));
    }
    if (command.clear || command.limitGb >= 0) {
        std::cerr << "Freed "
                  << formatBytes(static_cast<double>(trimCache(command.clear ? 0 : cacheLimit())))
                  << '\n';
    }
    TextTable table{{{"Size", "Last used (UTC)", "Made from"}}, "rll"};
    double total = 0;
    for (const CacheEntry& entry : listCache()) {
        table.rows.push_back(
            {formatBytes(static_cast<double>(entry.bytes)), formatTime(entry.used), entry.title});
        total += static_cast<double>(entry.bytes);
    }
    Document listing{
        Heading{fmt::format("{}: {} of at most {}", cacheFolder().string(), formatBytes(total),
                            formatBytes(static_cast<double>(cacheLimit()))),
                1}};
    if (table.rows.size() > 1) {
        listing.emplace_back(std::move(table));
    }
    std::cout << toText(listing);
}

} // namespace badput::app
