#include "core/io/sqlite.h"

#include "core/model/error.h"

#include <fmt/format.h>
#include <sqlite3.h>

namespace badput {
namespace {

void check(sqlite3* connection, int status) {
    if (status != SQLITE_OK) {
        throw Error(sqlite3_errmsg(connection));
    }
}

void check(sqlite3_stmt* statement, int status) {
    if (status != SQLITE_OK) {
        check(sqlite3_db_handle(statement), status);
    }
}

std::string fileUri(const Path& path) {
    std::string uri = "file://";
    for (const char c : std::filesystem::absolute(path).string()) {
        uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02X}", c) : std::string(1, c);
    }
    return uri;
}

} // namespace

Statement::Statement(sqlite3_stmt* statement) : statement_(statement, sqlite3_finalize) {}

void Statement::reset() {
    sqlite3_reset(statement_.get());
}

bool Statement::next() {
    const int status = sqlite3_step(statement_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        check(statement_.get(), status);
    }
    return status == SQLITE_ROW;
}

void Statement::bindNull(int index) {
    check(statement_.get(), sqlite3_bind_null(statement_.get(), index));
}

void Statement::bindInteger(int index, std::int64_t value) {
    check(statement_.get(), sqlite3_bind_int64(statement_.get(), index, value));
}

void Statement::bindOne(int index, double value) {
    check(statement_.get(), sqlite3_bind_double(statement_.get(), index, value));
}

void Statement::bindOne(int index, std::string_view value) {
    check(statement_.get(),
          sqlite3_bind_text64(statement_.get(), index, value.empty() ? "" : value.data(),
                              value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bindOne(int index, Blob value) {
    check(statement_.get(), sqlite3_bind_blob64(statement_.get(), index, value.bytes.data(),
                                                value.bytes.size(), SQLITE_TRANSIENT));
}

bool Statement::isNull(int index) const {
    return sqlite3_column_type(statement_.get(), index) == SQLITE_NULL;
}

std::int64_t Statement::integer(int index) const {
    return sqlite3_column_int64(statement_.get(), index);
}

void Statement::readOne(int index, double& value) const {
    value = sqlite3_column_double(statement_.get(), index);
}

void Statement::readOne(int index, std::string_view& value) const {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), index));
    value = {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), index))};
}

Database::Database(const Path& path, Mode mode) : connection_(nullptr, sqlite3_close_v2) {
    const bool readOnly = mode == Mode::Input || mode == Mode::Read;
    const int flags = SQLITE_OPEN_URI | (readOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE) |
                      (mode == Mode::Input ? SQLITE_OPEN_NOMUTEX : SQLITE_OPEN_FULLMUTEX);
    const std::string uri = fileUri(path) + (readOnly ? "?immutable=1" : "");
    sqlite3* connection = nullptr;
    const int status = sqlite3_open_v2(uri.c_str(), &connection, flags, nullptr);
    connection_.reset(connection);
    check(connection, status);

    // A file from elsewhere could otherwise run code of its own through views and triggers.
    for (const int option : {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                             SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_DQS_DML}) {
        sqlite3_db_config(connection, option, 0, nullptr);
    }
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, readOnly ? 1 : 0, nullptr);
    sqlite3_drop_modules(connection, nullptr);

    execute("PRAGMA cell_size_check = ON");
    if (mode == Mode::WriteNew) {
        execute("PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
    }
}

void Database::execute(const std::string& script) {
    check(connection_.get(),
          sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr));
}

Statement Database::prepare(std::string_view sql) const {
    sqlite3_stmt* statement = nullptr;
    check(connection_.get(), sqlite3_prepare_v2(connection_.get(), sql.data(),
                                                static_cast<int>(sql.size()), &statement, nullptr));
    return Statement(statement);
}

bool Database::hasTable(std::string_view table) const {
    return value<int>("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", table)
        .has_value();
}

bool Database::hasColumn(std::string_view table, std::string_view column) const {
    return hasTable(table) &&
           sqlite3_table_column_metadata(connection_.get(), nullptr, std::string(table).c_str(),
                                         std::string(column).c_str(), nullptr, nullptr, nullptr,
                                         nullptr, nullptr) == SQLITE_OK;
}

} // namespace badput
