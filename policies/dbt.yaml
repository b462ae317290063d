# yaml-language-server: $schema=policy.schema.json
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
warehouse:
  mode: hint  # Read the hints in the log, then change this to route.
  per_statement: true
  sizes: {xsmall: TRANSFORM_XS, medium: TRANSFORM_M, xlarge: TRANSFORM_XL}
  hints:
    - {sources: [test.*], size: xsmall, reason: tests return a few rows}
    - {tables: [RAW.WEB.EVENTS], kinds: [create_table_as, merge], size: xlarge, reason: sorts every event}
