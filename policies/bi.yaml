# yaml-language-server: $schema=policy.schema.json
# Dashboards only read, and a query whose rewrite fails to compile is sent again as written.
team: bi
priority: 10
match:
  roles: [BI, BI_*, REPORTER]
mode: enforce
except:
  - tables: [FINANCE.STATUTORY.*]  # Audited reports go out as written.
warehouse:
  mode: hint
  sizes: {xsmall: BI_XS, medium: BI_M}
