// Queries of any size, in the forms that generated SQL takes.
#pragma once

#include <string>

namespace firn::large {

/// `pattern` for each number below `count`. In it, `#` is the number and `@` the one after.
inline std::string repeat(int count, std::string_view pattern, std::string_view separator = "") {
    std::string text;
    for (int number = 0; number < count; ++number) {
        text += number == 0 ? "" : separator;
        for (const char c : pattern) {
            if (c == '#' || c == '@') {
                text += std::to_string(c == '#' ? number : number + 1);
            } else {
                text += c;
            }
        }
    }
    return text;
}

inline std::string in_list(int items) {
    return "select a from (select a, b from t where a in (" + repeat(items, "#", ", ") + "))";
}

inline std::string union_all(int branches) {
    return "select a from (" + repeat(branches, "select a, b from t# where c = #", " union all ") + ")";
}

/// Each CTE is `body`, reading the one before it as `c#`.
inline std::string cte_chain(int length, const std::string& body) {
    return "with c0 as (select * from t), " + repeat(length, "c@ as (" + body + ")", ", ") +
           " select a from c" + std::to_string(length);
}

inline std::string computing_ctes(int length) {
    return cte_chain(length, "select a + 1 as a, b + 1 as b from c#");
}

inline std::string wide_list(int columns) {
    return "select " + repeat(columns / 2, "c#", ", ") + " from (select " +
           repeat(columns, "x# + 1 as c#", ", ") + " from t)";
}

inline std::string operator_chain(int operands) {
    return "select " + repeat(operands, "a", " + ") + " as total from t";
}

}  // namespace firn::large
