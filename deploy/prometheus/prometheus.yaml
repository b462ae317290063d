# The least that scrapes firn and evaluates its alerts. Merge it into your own.
rule_files: [alerts.yaml]

scrape_configs:
  - job_name: firn
    static_configs:
      - targets: ["127.0.0.1:8444"]
    # If firn has --admin-token-file:
    # authorization: {credentials_file: /etc/prometheus/firn-admin-token}
