#include "rewriter/rules/edits.hpp"

#include <algorithm>
#include <cctype>

#include "rewriter/sql/limits.hpp"

namespace firn::rewriting {
namespace {

constexpr std::string_view spaces = " \t\r\n";

/// Whether two characters would fuse into one token, or start a comment, if nothing parted them.
bool would_fuse(char left, char right) {
    const auto is_wordlike = [](unsigned char c) {
        return std::isalnum(c) != 0 || c >= 0x80 || c == '_' || c == '$' || c == '"' || c == '\'' || c == '?';
    };
    return (is_wordlike(left) && is_wordlike(right)) || (left == '-' && right == '-') ||
           (left == '/' && (right == '/' || right == '*'));
}

}  // namespace

class Edits::Renderer {
public:
    Renderer(const Edits& edits, std::size_t most_bytes)
        : tokens_(edits.tokens_), edits_(edits.edits_), most_bytes_(most_bytes) {}

    Edited run() && {
        render(0, static_cast<std::uint32_t>(tokens_.text.size()), 0);
        return std::move(out_);
    }

private:
    void render(std::uint32_t begin, std::uint32_t end, int depth) {
        if (depth > limits::nesting) {
            throw sql::Error("the edits are nested too deeply", begin);
        }
        std::uint32_t done = begin;
        auto edit = std::ranges::lower_bound(edits_, begin, {}, &Edit::begin);
        for (; edit != edits_.end() && (edit->begin < end || (depth == 0 && edit->begin == end)); ++edit) {
            const bool encloses_range = edit->end > end;
            const bool is_covered = edit->begin < done && edit->end <= done;
            if (encloses_range || is_covered) {
                continue;
            }
            // Two erasures may both claim the space between them.
            if (edit->begin < done && !edit->pieces.empty()) {
                throw sql::Error("two edits overlap", edit->begin);
            }
            copy(done, std::max(done, edit->begin));
            for (const Piece& piece : edit->pieces) {
                render(piece, depth);
            }
            done = edit->end;
        }
        copy(done, end);
    }

    void render(const Piece& piece, int depth) {
        if (piece.range.empty()) {
            append(piece.text);
            return;
        }
        const std::uint32_t begin = tokens_[piece.range.first].begin;
        const std::uint32_t end = tokens_[piece.range.end - 1].end;
        if (piece.is_verbatim) {
            copy(begin, end);
        } else {
            render(begin, end, depth + 1);
        }
    }

    void copy(std::uint32_t begin, std::uint32_t end) {
        if (begin != end) {
            const std::uint32_t size = end - begin;
            append(tokens_.text.substr(begin, size));
            out_.copies.push_back({static_cast<std::uint32_t>(out_.text.size()) - size, begin, size});
        }
    }

    void append(std::string_view text) {
        if (out_.text.size() + text.size() > most_bytes_) {
            throw sql::Error("the rewrite would be too long", 0);
        }
        if (!text.empty() && !out_.text.empty() && would_fuse(out_.text.back(), text.front())) {
            out_.text += ' ';
        }
        out_.text += text;
    }

    const sql::Tokens& tokens_;
    const std::vector<Edit>& edits_;
    std::size_t most_bytes_;
    Edited out_;
};

void Edits::replace(sql::Range range, Pieces pieces) {
    edits_.push_back({tokens_[range.first].begin, tokens_[range.end - 1].end, std::move(pieces)});
}

void Edits::insert_before(sql::TokenIndex token, Pieces pieces) {
    edits_.push_back({tokens_[token].begin, tokens_[token].begin, std::move(pieces)});
}

void Edits::insert_after(sql::TokenIndex token, Pieces pieces) {
    edits_.push_back({tokens_[token].end, tokens_[token].end, std::move(pieces)});
}

void Edits::erase_with_space_before(sql::Range range) {
    const std::string_view text = tokens_.text;
    const std::size_t first = tokens_[range.first].begin;
    std::size_t begin = text.find_last_not_of(spaces, first - 1) + 1;
    if (begin > tokens_[range.first - 1].end) {
        // A comment comes before, and may need its line break.
        begin = std::min(text.substr(0, first).find('\n', begin), first - 1) + 1;
    }
    edits_.push_back({static_cast<std::uint32_t>(begin), tokens_[range.end - 1].end, {}});
}

void Edits::erase_with_space_after(sql::Range range) {
    const std::size_t last = tokens_[range.end - 1].end;
    const std::size_t end = std::min(tokens_.text.find_first_not_of(spaces, last), tokens_.text.size());
    edits_.push_back({tokens_[range.first].begin, static_cast<std::uint32_t>(end), {}});
}

void Edits::erase_entries(std::span<const ListEntry> list) {
    std::size_t last_to_stay = list.size() - 1;
    while (list[last_to_stay].goes) {
        --last_to_stay;
    }
    const bool has_trailing_comma = tokens_[list.back().tokens.end].is(",");
    for (std::size_t i = 0; i < list.size(); ++i) {
        if (list[i].goes && (i < last_to_stay || has_trailing_comma)) {
            erase_with_space_after(list[i].tokens);
            erase_with_space_after(sql::Range::of(list[i].tokens.end));
        } else if (list[i].goes) {
            erase_with_space_before(sql::Range::of(list[i - 1].tokens.end));
            erase_with_space_before(list[i].tokens);
        }
    }
}

Edited Edits::apply(std::size_t most_bytes) {
    // At one place, insertions come first, and then the longer of two nested edits.
    std::ranges::stable_sort(edits_, {}, [](const Edit& edit) {
        return std::tuple(edit.begin, edit.begin != edit.end, -static_cast<std::int64_t>(edit.end));
    });
    return Renderer(*this, most_bytes).run();
}

}  // namespace firn::rewriting
