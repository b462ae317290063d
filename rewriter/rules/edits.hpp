// Changes to the client's own bytes. Nothing outside an edit moves, so comments and layout survive.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "rewriter/sql/tokens.hpp"

namespace firn::rewriting {

/// Tokens to copy exactly as they were, whatever other edits do to them.
struct Verbatim {
    sql::Range range;
};

/// Part of a replacement: new text, or tokens from elsewhere in the statement with the edits inside them
/// made.
struct Piece {
    Piece(const char* text) : text(text) {}
    Piece(std::string text) : text(std::move(text)) {}
    Piece(sql::Range moved) : range(moved) {}
    Piece(Verbatim copied) : range(copied.range), is_verbatim(true) {}

    std::string text;
    sql::Range range;
    bool is_verbatim = false;
};

using Pieces = std::vector<Piece>;

/// The new text, and which of its bytes were copied from where.
struct Edited {
    struct Copy {
        std::uint32_t to, from, size;
    };
    std::string text;
    std::vector<Copy> copies;  ///< In the order of `to`.
};

/// Edits may nest. One inside erased or replaced text shows only where that text is copied to.
class Edits {
public:
    explicit Edits(const sql::Tokens& tokens) : tokens_(tokens) {}

    void replace(sql::Range range, Pieces pieces);
    void insert_before(sql::TokenIndex token, Pieces pieces);
    void insert_after(sql::TokenIndex token, Pieces pieces);
    void erase_with_space_before(sql::Range range);
    void erase_with_space_after(sql::Range range);

    struct ListEntry {
        sql::Range tokens;
        bool goes = false;
    };
    /// Erases entries of a comma-separated list, each with one comma. At least one entry must stay.
    void erase_entries(std::span<const ListEntry> list);

    bool empty() const { return edits_.empty(); }

    /// Throws sql::Error if edits overlap without nesting, or if the text would pass `most_bytes`.
    Edited apply(std::size_t most_bytes);

private:
    struct Edit {
        std::uint32_t begin, end;
        Pieces pieces;
    };
    class Renderer;

    const sql::Tokens& tokens_;
    std::vector<Edit> edits_;
};

}  // namespace firn::rewriting
