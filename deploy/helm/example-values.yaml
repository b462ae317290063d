# Two replicas on PostgreSQL, with a certificate from cert-manager and a service login.
image:
  repository: registry.example.com/firn
upstream: https://acme-prod.snowflakecomputing.com
allowFrom: [10.0.0.0/8]

ledger:
  existingSecret: firn-ledger
admin:
  existingSecret: firn-admin
serviceLogin:
  user: FIRN
  existingSecret: firn-service-login

tls:
  certManager:
    issuerRef: {kind: ClusterIssuer, name: company-ca}
    dnsNames: [firn.example.com]

policies:
  files:
    default.yaml: |
      team: default
      mode: observe
