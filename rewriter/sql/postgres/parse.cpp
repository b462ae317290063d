#include "rewriter/sql/postgres/parse.hpp"

#include <algorithm>
#include <cstdlib>

#include "rewriter/sql/postgres/reader.hpp"

namespace firn::sql {
namespace {

/// The byte of the client's text nearest to a place in the lowered text, going by its placeholders.
std::uint32_t client_offset(const std::string& lowered, std::size_t position, const Tokens& tokens) {
    for (std::size_t i = std::min(position, lowered.size()); i > 0; --i) {
        const auto kind = static_cast<Placeholder>(lowered[i - 1]);
        if (kind == Placeholder::column || kind == Placeholder::function) {
            return tokens[std::atoi(&lowered[i])].begin;
        }
    }
    return 0;
}

}  // namespace

PostgresParse::PostgresParse(const std::string& lowered, const Tokens& tokens, Tree& tree)
    : memory_(pg_query_enter_memory_context()) {
    try {
        const PgQueryInternalParsetreeAndError parse = pg_query_raw_parse(lowered.c_str());
        std::free(parse.stderr_buffer);
        if (parse.error != nullptr) {
            const auto position = static_cast<std::size_t>(parse.error->cursorpos);
            pg_query_free_error(parse.error);
            throw Error("firn cannot tell how these operators group",
                        client_offset(lowered, position, tokens));
        }
        statement_ = cells(parse.tree).front().ptr_value;
        NodeReader(tokens, tree).read_select(as<SelectStmt>(as<RawStmt>(statement_).stmt));
    } catch (...) {
        pg_query_exit_memory_context(static_cast<MemoryContext>(memory_));
        throw;
    }
}

PostgresParse::~PostgresParse() {
    pg_query_exit_memory_context(static_cast<MemoryContext>(memory_));
}

std::uint64_t PostgresParse::fingerprint() const {
    MemoryContext scratch = pg_query_enter_memory_context();
    const std::uint64_t fingerprint = pg_query_fingerprint_node(statement_);
    pg_query_exit_memory_context(scratch);
    return fingerprint;
}

}  // namespace firn::sql
