# yaml-language-server: $schema=policy.schema.json
# Statements under these roles are neither parsed nor changed.
team: admins
priority: 100
match:
  roles: [ACCOUNTADMIN, SECURITYADMIN]
mode: "off"
