# dbt's models write, so each rewrite is compiled first and then sent once.
team: dbt
priority: 20
match:
  roles: [TRANSFORM, TRANSFORMER]
mode: enforce
writes: true
rules:
  prune_projections: {}
  qualify_dedup: {}
  inline_ctes: {mode: observe, single_use: true}  # Logged in observed_rules, not yet sent.
