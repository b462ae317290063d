team: dbt
match: {roles: [TRANSFORM]}
mode: enforce
writes: true
