#pragma once

#include "core/io/files.h"

#include <vector>

/// The indexes of folders, unpacked archives and the demo. All of it can be made again.
namespace badput {

struct CacheEntry {
    Path path;
    std::string title; ///< What it was made from.
    std::int64_t bytes = 0;
    Time used;
};

/// Readable by this user alone. Throws `Error`.
void makeCacheFolder();

void noteCacheUse(const Path& entry, std::string_view title);

/// The one used last comes first.
std::vector<CacheEntry> listCache();

std::int64_t cacheLimit();
void setCacheLimit(std::int64_t bytes);

/// Removes the least recently used entries until the rest fit, but none used since `spareSince`,
/// and none that somebody opened as a case file and saved a note in. Returns the bytes freed.
std::int64_t trimCache(std::int64_t limit, Time spareSince = Time::max());

} // namespace badput
