// libFuzzer's entry point: the lexer, the bridge, the binder and every rule. tests/fuzz/run.py starts it.
#include <cstdio>
#include <cstdlib>
#include <firn/rewriter.hpp>

namespace {

void require(bool holds, const char* promise) {
    if (!holds) {
        std::fprintf(stderr, "broken promise: %s\n", promise);
        std::abort();
    }
}

/// Some columns of the rule tests' tables, from which the seeds come.
std::shared_ptr<const firn::Catalog> catalog() {
    std::vector<firn::CatalogRow> rows;
    for (const char* table : {"ORDERS", "CUSTOMERS", "CUSTOMER_HISTORY", "T1", "T2"}) {
        for (const char* column : {"ID", "CUSTOMER_ID", "VERSION", "K"}) {
            rows.push_back({"DEMO", "PUBLIC", table, column, "NUMBER"});
        }
    }
    return std::make_shared<firn::Catalog>(rows);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::shared_ptr<const firn::Catalog> tables = catalog();
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    firn::Options options{.database = "DEMO", .schema = "PUBLIC", .catalog = tables};
    options.settings["inline_ctes.single_use"] = size % 2 == 0 ? "true" : "false";
    options.keep_reading_relations = size % 3 == 0;

    firn::outline(text);
    firn::mask_literals(text);
    const firn::Result result = firn::rewrite(text, options);
    const bool is_rewritten = result.status == firn::Status::rewritten;
    require(is_rewritten == (result.sql != text), "the text changes only if the status says so");
    require(!is_rewritten || firn::rewrite(result.sql, options).status == firn::Status::unchanged,
            "a rewrite is final");
    return 0;
}
