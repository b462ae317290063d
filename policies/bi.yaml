# Dashboards only read, and a query whose rewrite fails to compile is sent again as written.
team: bi
priority: 10
match:
  roles: [BI, BI_*, REPORTER]
mode: enforce
