#include "rewriter/sql/bridge/lowering.hpp"

namespace firn::sql {

std::string Lowering::run() && {
    out_.reserve(std::min<std::size_t>((end_ - at_) * 6, limits::lowered_bytes));
    tree_.root = query();
    require(at_ == end_);
    // With nothing understood around it, unknown syntax is not contained: it is the statement.
    if (!tree_.unrecognised.empty() && tree_.blocks.size() <= 1 && tree_.ctes.empty()) {
        throw Error(tree_.unrecognised.front());
    }
    return std::move(out_);
}

Lowering::Checkpoint Lowering::checkpoint() const {
    return {.at = at_,
            .written = out_.size(),
            .queries = tree_.queries.size(),
            .blocks = tree_.blocks.size(),
            .sources = tree_.sources.size(),
            .ctes = tree_.ctes.size(),
            .unrecognised = tree_.unrecognised.size(),
            .lambda_parameters = lambda_parameters_.size(),
            .block = block_,
            .depth = case_depth_};
}

void Lowering::roll_back(const Checkpoint& checkpoint) {
    at_ = checkpoint.at;
    out_.resize(checkpoint.written);
    tree_.queries.resize(checkpoint.queries);
    tree_.blocks.resize(checkpoint.blocks);
    tree_.sources.resize(checkpoint.sources);
    tree_.ctes.resize(checkpoint.ctes);
    while (tree_.unrecognised.size() > checkpoint.unrecognised) {
        tree_.unrecognised.pop_back();
    }
    lambda_parameters_.resize(checkpoint.lambda_parameters);
    block_ = checkpoint.block;
    case_depth_ = checkpoint.depth;
}

std::string lower(const Tokens& tokens, Range range, Tree& tree) {
    return Lowering(tokens, range, tree).run();
}

}  // namespace firn::sql
