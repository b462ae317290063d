// The time that each stage of the rewriter takes, and how the whole grows with size.
//
//     build/rewriter_bench [--benchmark_filter=...] [FILE.sql ...]
//
// With no files it uses a dbt model of its own.
#include <benchmark/benchmark.h>

#include <fstream>
#include <functional>
#include <sstream>

#include "rewriter/binder/statement.hpp"
#include "rewriter/rules/rule.hpp"
#include "rewriter/sql/bridge.hpp"
#include "rewriter/sql/shape.hpp"
#include "tests/bench/large_queries.hpp"

namespace firn {
namespace {

using namespace sql;

constexpr const char* dbt_model = R"(
create or replace transient table analytics.customer_revenue as (
with orders as (select * from raw.shop.orders),
customers as (select * from raw.shop.customers),
ranked as (select *, row_number() over (partition by id order by updated_at desc) as rn from orders),
latest as (select id, customer_id, status, amount, coupon, ordered_at from ranked where rn = 1),
totals as (
    select customer_id, count(*) as order_count, sum(iff(status = 'paid', amount, 0)) as revenue,
        min(ordered_at) as first_order_on, count(distinct coupon) as coupons
    from latest where ordered_at >= dateadd(year, -2, current_date) group by 1
)
select c.id, c.profile:name::string as name, t.order_count, coalesce(t.revenue, 0) as revenue
from customers c left join totals t on t.customer_id = c.id
))";

/// One statement, taken through each stage ahead of time.
struct Input {
    explicit Input(std::string sql)
        : text(std::move(sql)),
          tokens(lex(text, names)),
          wrapper(split_statements(tokens).at(0)),
          statement(tokens, wrapper, {}) {}

    std::string text;
    NameTable names;
    Tokens tokens;
    Wrapper wrapper;
    Statement statement;
};

void add_stage(const std::string& name, const std::deque<Input>& inputs,
               std::function<void(const Input&)> stage) {
    const auto run = [&inputs, stage = std::move(stage)](benchmark::State& state) {
        for (std::size_t next = 0; state.KeepRunning(); ++next) {
            stage(inputs[next % inputs.size()]);
        }
    };
    benchmark::RegisterBenchmark(name.c_str(), run)->Unit(benchmark::kMicrosecond);
}

void add_stages(const std::deque<Input>& inputs) {
    add_stage("lex", inputs, [](const Input& input) {
        NameTable names;
        benchmark::DoNotOptimize(lex(input.text, names));
    });
    add_stage("shape", inputs, [](const Input& input) {
        benchmark::DoNotOptimize(shape_of(input.tokens, input.wrapper.statement));
    });
    add_stage("bridge", inputs, [](const Input& input) {
        Tree tree;
        benchmark::DoNotOptimize(lower(input.tokens, input.wrapper.query, tree));
    });
    add_stage("bridge+parse", inputs, [](const Input& input) {
        Tree tree;
        const PostgresParse parse(lower(input.tokens, input.wrapper.query, tree), input.tokens, tree);
    });
    add_stage("bridge+parse+bind", inputs,
              [](const Input& input) { const Statement statement(input.tokens, input.wrapper, {}); });
    add_stage("fingerprint", inputs,
              [](const Input& input) { benchmark::DoNotOptimize(input.statement.fingerprint()); });
    for (const rewriting::Rule* rule : rewriting::all_rules) {
        add_stage("rule/" + std::string(rule->name), inputs, [rule](const Input& input) {
            const Options options;
            input.statement.columns.reset_steps();
            rewriting::Pass pass(input.statement, options, rule->name);
            rule->run(pass);
        });
    }
    add_stage("whole_rewrite", inputs,
              [](const Input& input) { benchmark::DoNotOptimize(rewrite(input.text)); });
}

void add_growth(const std::string& name, std::string (*make)(int), int size) {
    const auto run = [make](benchmark::State& state) {
        const std::string text = make(static_cast<int>(state.range(0)));
        while (state.KeepRunning()) {
            if (const Result result = rewrite(text); result.status == Status::unparsed) {
                state.SkipWithError(result.reason.c_str());
            }
        }
    };
    benchmark::RegisterBenchmark(("growth/" + name).c_str(), run)
        ->Arg(size / 10)
        ->Arg(size)
        ->Arg(size * 10)
        ->Unit(benchmark::kMillisecond);
}

}  // namespace
}  // namespace firn

int main(int argc, char** argv) {
    using namespace firn;
    benchmark::Initialize(&argc, argv);
    std::deque<Input> inputs;
    for (int i = 1; i < argc; ++i) {
        std::ostringstream text;
        text << std::ifstream(argv[i]).rdbuf();
        inputs.emplace_back(text.str());
    }
    if (inputs.empty()) {
        inputs.emplace_back(dbt_model);
    }
    add_stages(inputs);
    add_growth("in_list", large::in_list, 100'000);
    add_growth("union_all", large::union_all, 5000);
    add_growth("cte_chain", large::computing_ctes, 500);
    add_growth("wide_list", large::wide_list, 2000);
    add_growth("operator_chain", large::operator_chain, 10'000);
    benchmark::RunSpecifiedBenchmarks();
}
