team: dbt
match: {roles: [TRANSFORM]}
mode: enforce
writes: true
warehouse:
  mode: route
  per_statement: true
  sizes: {xsmall: COMPUTE_WH, large: LARGE_WH}
  hints: [{kinds: merge, size: large}]
