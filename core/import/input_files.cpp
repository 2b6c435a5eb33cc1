#include "core/import/input_files.h"

#include "core/io/input.h"
#include "core/model/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace badput {
namespace {

class FileLister {
public:
    void addPath(const Path& path, bool alone) {
        std::error_code error;
        const auto status = std::filesystem::status(path, error);
        if (path == standardInput) {
            addPipe("stdin", path);
        } else if (!std::filesystem::exists(status)) {
            throw Error(fmt::format("{}: {}; check the path", path.string(), error.message()));
        } else if (std::filesystem::is_directory(status)) {
            addFolder(path, alone ? Path() : path);
        } else if (std::filesystem::is_regular_file(status)) {
            addFile(path, path);
        } else {
            addPipe(path.string(), path);
        }
    }

    std::vector<Source> take() { return std::move(sources_); }

private:
    /// False for a file or folder already reached by another path or link.
    bool firstVisit(const Path& path) {
        std::error_code error;
        const Path real = std::filesystem::canonical(path, error);
        return visited_.insert(error ? path : real).second;
    }

    void add(std::string name, const Path& path, std::string fingerprint) {
        Source& source = sources_.emplace_back();
        source.id = static_cast<SourceId>(sources_.size() - 1);
        source.name = std::move(name);
        source.path = path.string();
        source.fingerprint = std::move(fingerprint);
    }

    void addPipe(std::string name, const Path& path) {
        if (visited_.insert(path).second) {
            add(std::move(name), path, "");
        }
    }

    void addFile(const Path& path, const Path& shownAs) {
        if (firstVisit(path)) {
            add(shownAs.string(), std::filesystem::absolute(path), fingerprintOf(path));
        }
    }

    // NOLINTNEXTLINE(misc-no-recursion): folders nest, and each is visited once.
    void addFolder(const Path& folder, const Path& shownAs) {
        if (!firstVisit(folder)) {
            return;
        }
        std::error_code error;
        std::vector<std::filesystem::directory_entry> entries(
            std::filesystem::directory_iterator(folder, error), {});
        if (error) {
            // Listed as a file, so that the failure to read it is reported like any other.
            add((shownAs.empty() ? folder : shownAs).string(), folder, fingerprintOf(folder));
        }
        std::ranges::sort(entries);
        for (const auto& entry : entries) {
            const Path name = entry.path().filename();
            if (name.string().starts_with('.')) {
                continue;
            }
            if (entry.is_directory(error)) {
                addFolder(entry.path(), shownAs / name);
            } else if (!entry.is_other(error)) {
                addFile(entry.path(), shownAs / name);
            }
        }
    }

    std::set<Path> visited_;
    std::vector<Source> sources_;
};

} // namespace

std::vector<Source> listInputFiles(std::span<const Path> paths) {
    FileLister lister;
    for (const Path& path : paths) {
        lister.addPath(path, paths.size() == 1);
    }
    return lister.take();
}

bool isPipe(const Source& source) {
    return source.fingerprint.empty();
}

} // namespace badput
