#include "tests/support/pack.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

namespace badput::test {

std::filesystem::path pack(const std::filesystem::path& target,
                           const std::map<std::string, std::string>& files) {
    const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                         &archive_write_free);
    if (target.extension() == ".gz" && !target.stem().has_extension()) {
        archive_write_set_format_raw(writer.get());
        archive_write_add_filter_gzip(writer.get());
    } else {
        archive_write_set_format_filter_by_ext(writer.get(), target.c_str());
    }
    archive_write_open_filename(writer.get(), target.c_str());
    for (const auto& [name, content] : files) {
        const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(
            archive_entry_new(), &archive_entry_free);
        archive_entry_set_pathname(entry.get(), name.c_str());
        archive_entry_set_filetype(entry.get(), AE_IFREG);
        archive_entry_set_size(entry.get(), std::ssize(content));
        archive_write_header(writer.get(), entry.get());
        archive_write_data(writer.get(), content.data(), content.size());
    }
    return target;
}

} // namespace badput::test
