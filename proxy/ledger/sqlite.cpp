#include "proxy/ledger/sqlite.hpp"

#include <sqlite3.h>

#include <stdexcept>

namespace firn::proxy::ledger {

std::string Sqlite::Row::text(int column) const {
    const unsigned char* const text = sqlite3_column_text(statement_, column);
    return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::int64_t Sqlite::Row::integer(int column) const {
    return sqlite3_column_int64(statement_, column);
}

void Sqlite::Close::operator()(sqlite3* database) const {
    sqlite3_close(database);
}

void Sqlite::Close::operator()(sqlite3_stmt* statement) const {
    sqlite3_finalize(statement);
}

Sqlite::Sqlite(std::string path, bool writable) : path_(std::move(path)) {
    const int flags = writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(path_.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    check(status);
    check(sqlite3_busy_timeout(opened, 2000));
}

void Sqlite::check(int status) const {
    if (status != SQLITE_OK) {
        throw std::runtime_error(path_ + ": " + sqlite3_errmsg(database_.get()));
    }
}

void Sqlite::script(const std::string& sql) {
    check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Sqlite::run(const char* sql, Values values, const std::function<void(const Row&)>& on_row) {
    auto& prepared = prepared_[sql];
    if (!prepared) {
        sqlite3_stmt* fresh = nullptr;
        check(sqlite3_prepare_v2(database_.get(), sql, -1, &fresh, nullptr));
        prepared.reset(fresh);
    }
    // Resetting it ends its read transaction, however this function is left.
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared.get(), sqlite3_reset);
    int position = 0;
    for (const auto& value : values) {
        if (const auto* text = std::get_if<std::string_view>(&value)) {
            const int size = static_cast<int>(text->size());
            check(sqlite3_bind_text(statement.get(), ++position, size == 0 ? "" : text->data(), size,
                                    SQLITE_STATIC));
        } else {
            check(sqlite3_bind_int64(statement.get(), ++position, std::get<std::int64_t>(value)));
        }
    }
    int status = sqlite3_step(statement.get());
    for (; status == SQLITE_ROW; status = sqlite3_step(statement.get())) {
        on_row(Row(statement.get()));
    }
    check(status == SQLITE_DONE ? SQLITE_OK : status);
}

void Sqlite::transaction(const std::function<void()>& body) {
    run("BEGIN IMMEDIATE");
    try {
        body();
        run("COMMIT");
    } catch (...) {
        // Its result is ignored: after some errors SQLite has rolled back already.
        sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
        throw;
    }
}

std::int64_t Sqlite::changed_rows() const {
    return sqlite3_changes64(database_.get());
}

}  // namespace firn::proxy::ledger
