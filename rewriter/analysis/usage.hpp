// Which select items are needed: by the result, by a reader, or to keep their own block's meaning.
// It works like a garbage collector's mark phase, so one run sees through a whole chain of CTEs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "rewriter/analysis/reason.hpp"
#include "rewriter/binder/statement.hpp"

namespace firn::sql {

class Usage {
public:
    /// A column that is asked of a relation.
    struct Need {
        Name name = nullptr;
        TokenIndex token = 0;  ///< The first place that spells it.
        /// If the relation lacks it, the statement fails to compile; or the catalog lists it there.
        bool is_sure = false;
    };

    struct Assumptions {
        /// Why an item must stay even if it is unread, or null.
        std::function<const Reason*(const Item&)> must_stay;
        /// Whether a reference is about to be removed.
        std::function<bool(const Reference&)> is_ignored;
        /// References that will stay even if the item that holds them goes.
        std::vector<const Reference*> moved_references;
    };

    Usage(const Statement& statement, Assumptions assumptions);

    bool is_needed(const Item& item) const { return state_of(item).is_needed; }
    /// For an item that nothing reads, why it is needed all the same.
    const Reason* why_kept(const Item& item) const { return state_of(item).kept_because; }
    /// Why every column of `query` is needed, if it is not simply that a reader wants them all.
    const Reason* why_whole(const Query& query) const { return queries_[query.id].whole_because; }
    /// The columns read through a star, in the order of the text. Unset if all are.
    std::optional<std::vector<Need>> read_through(const Item& star) const;

private:
    using Needs = std::map<Name, Need>;

    struct ItemState {
        bool is_needed = false;
        const Reason* kept_because = nullptr;
    };
    struct QueryState {
        bool is_whole = false;
        const Reason* whole_because = nullptr;
        std::size_t first_item = 0;
        /// For a SELECT under UNION ALL: its set of SELECTs, whose items stand or fall by position.
        const std::vector<const Block*>* union_all = nullptr;
    };

    const ItemState& state_of(const Item& item) const;
    ItemState& state_of(const Item& item);

    void group_branches(const Query& query);
    void seed_query(const Query& query);
    void seed_block(const Block& block);
    void keep_structure(const Block& block);
    void keep_aggregation(const Block& block);
    template <typename Test>
    bool keep_one(const Block& block, const Reason* reason, Test test);

    void need_whole(const Query& query, const Reason* reason = nullptr);
    void need_whole(const Source& source, const Reason* reason = nullptr);
    void need_column(const Source& source, Need need);
    void need_item(const Item& item, const Reason* reason = nullptr);
    void follow(const Reference& reference);
    void drain();
    void expand_whole(const Query& query);
    void expand_column(const Query& query, Need need);
    void expand_item(const Item& item);

    const Statement& statement_;
    Assumptions assumptions_;
    std::vector<ItemState> items_;
    std::vector<QueryState> queries_;
    std::deque<std::vector<const Block*>> unions_;
    std::map<std::pair<const Query*, Name>, Need> asked_;
    std::map<const Item*, Needs> through_star_;

    std::vector<const Query*> pending_wholes_;
    std::vector<std::pair<const Query*, Need>> pending_columns_;
    std::vector<const Item*> pending_items_;
};

}  // namespace firn::sql
