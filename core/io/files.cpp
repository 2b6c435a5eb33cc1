#include "core/io/files.h"

#include "core/model/error.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>
#include <utility>

namespace badput {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannotWrite(const Path& target, std::error_code cause) {
    throw Error(fmt::format("cannot write {} ({}); choose a folder that exists, has space and "
                            "that you may write to",
                            target.string(), cause.message()));
}

std::error_code lastError() {
    return {errno, std::generic_category()};
}

std::string uniqueSuffix() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

Path userFolder(const char* variable, const char* underHome) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != 0) {
        return Path(folder) / "badput";
    }
    const char* home = std::getenv("HOME");
    return (home != nullptr ? Path(home) : fs::temp_directory_path()) / underHome / "badput";
}

} // namespace

TemporaryFile::TemporaryFile(Path path, const Path& shownAs, unsigned mode)
    : path_(std::move(path)) {
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) {
        cannotWrite(shownAs, lastError());
    }
    close(descriptor);
}

TemporaryFile TemporaryFile::beside(const Path& target) {
    return {target.parent_path() / fmt::format(".badput-{}.part", uniqueSuffix()), target, 0666};
}

TemporaryFile TemporaryFile::scratch(std::string_view extension) {
    const Path path =
        fs::temp_directory_path() / fmt::format("badput-{}{}", uniqueSuffix(), extension);
    return {path, path, 0600};
}

TemporaryFile::TemporaryFile(TemporaryFile&& other) noexcept
    : path_(std::exchange(other.path_, {})) {}

TemporaryFile& TemporaryFile::operator=(TemporaryFile&& other) noexcept {
    path_.swap(other.path_);
    return *this;
}

TemporaryFile::~TemporaryFile() {
    std::error_code ignored;
    fs::remove(path_, ignored);
}

void TemporaryFile::publishAs(const Path& target, bool durable) {
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    std::error_code error =
        descriptor < 0 || (durable && fsync(descriptor) != 0) ? lastError() : std::error_code();
    if (descriptor >= 0) {
        close(descriptor);
    }
    if (!error) {
        fs::rename(path_, target, error);
    }
    if (error) {
        cannotWrite(target, error);
    }
    path_.clear();
}

std::string fingerprintOf(const Path& file) {
    std::error_code ignored;
    return fmt::format("{}:{}:{:o}", fs::file_size(file, ignored),
                       fs::last_write_time(file, ignored).time_since_epoch().count(),
                       static_cast<unsigned>(fs::status(file, ignored).permissions()));
}

Path cacheFolder() {
    return userFolder("XDG_CACHE_HOME", ".cache");
}

Path configFolder() {
    return userFolder("XDG_CONFIG_HOME", ".config");
}

Path userDataFolder() {
    return userFolder("XDG_DATA_HOME", ".local/share");
}

} // namespace badput
