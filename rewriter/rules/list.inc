// Every rule, in the order in which they run. The driver repeats the list until nothing changes.
// First, so that a pass-through CTE becomes its bare table before its star is narrowed.
FIRN_RULE(inline_ctes)
FIRN_RULE(prune_projections)
// After pruning, which often leaves the outer SELECT with nothing to do.
FIRN_RULE(qualify_dedup)
// After pruning has freed joins and QUALIFY has proved keys.
FIRN_RULE(remove_unused_joins)
FIRN_RULE(split_null_partitions)
