# yaml-language-server: $schema=policy.schema.json
# People's own queries: rewritten for a tenth of the analysts at first.
team: ad-hoc
priority: 5
match:
  roles: [ANALYST, ANALYST_*]
mode: enforce
rollout: 10%
warehouse:
  mode: hint
  sizes: {xsmall: ADHOC_XS, large: ADHOC_L}
  default: xsmall
