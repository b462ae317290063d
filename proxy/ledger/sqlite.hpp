// SQLite's C interface, with ownership and exceptions.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace firn::proxy::ledger {

class Sqlite {
public:
    using Values = std::initializer_list<std::variant<std::string_view, std::int64_t>>;

    class Row {
    public:
        explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
        std::string text(int column) const;
        std::int64_t integer(int column) const;

    private:
        sqlite3_stmt* statement_;
    };

    Sqlite(std::string path, bool writable);

    /// Runs any number of statements, once.
    void script(const std::string& sql);
    /// Runs one statement, which is prepared on first use. `sql` must be a string literal.
    void run(const char* sql, Values values = {}, const std::function<void(const Row&)>& on_row = {});
    /// Commits what `body` does, or nothing if it throws.
    void transaction(const std::function<void()>& body);
    std::int64_t changed_rows() const;

private:
    struct Close {
        void operator()(sqlite3* database) const;
        void operator()(sqlite3_stmt* statement) const;
    };

    void check(int status) const;

    std::string path_;
    std::unique_ptr<sqlite3, Close> database_;
    std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> prepared_;
};

}  // namespace firn::proxy::ledger
