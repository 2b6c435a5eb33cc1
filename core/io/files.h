#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace badput {

using Path = std::filesystem::path;

/// A new, empty file that is removed with this object unless it has been published.
class TemporaryFile {
public:
    /// In the folder of `target`, so that publishing is one atomic rename. Throws `Error`.
    static TemporaryFile beside(const Path& target);
    /// In the system's temporary folder, readable by this user alone.
    static TemporaryFile scratch(std::string_view extension = "");

    TemporaryFile(TemporaryFile&& other) noexcept;
    TemporaryFile& operator=(TemporaryFile&& other) noexcept;
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;
    ~TemporaryFile();

    const Path& path() const { return path_; }
    /// Gives the file its final name. `durable` first flushes it to disk, which a cache can do
    /// without.
    void publishAs(const Path& target, bool durable = true);

private:
    TemporaryFile(Path path, const Path& shownAs, unsigned mode);
    Path path_;
};

/// Changes when the file does.
std::string fingerprintOf(const Path& file);

/// For what can be made again from the inputs.
Path cacheFolder();
/// For what the user typed.
Path userDataFolder();
/// For the rules that the user wrote.
Path configFolder();

} // namespace badput
