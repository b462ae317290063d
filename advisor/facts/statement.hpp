#pragma once

#include <memory>
#include <span>

#include "advisor/facts/facts.hpp"

namespace firn::advisor {

/// One text, lexed. The text must outlive this. Everything is cheap but `facts`.
class Statement {
public:
    explicit Statement(std::string_view text);
    ~Statement();

    /// The rewriter's shape, as the proxy logs it.
    std::string shape() const;
    std::span<const std::string_view> comments() const;
    /// A query with LIMIT 0 or WHERE FALSE, as tools send to learn a table's columns. Its shape hides this.
    bool asks_for_no_rows() const;
    /// A hash of its dates and of the literals in its conditions: whether a job's filter moves.
    std::uint64_t filter_values() const;
    Facts facts(std::string_view database, std::string_view schema) const;

private:
    struct Lexed;
    std::unique_ptr<Lexed> lexed_;
};

/// A name as Snowflake stores it, in quotes if SQL needs them.
std::string sql_name(std::string_view name);

}  // namespace firn::advisor
