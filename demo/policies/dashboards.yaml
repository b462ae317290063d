team: dashboards
match: {roles: [BI]}
mode: enforce
