# Each key is a flag of `firn serve --help`. Other commands take the ones that they share, such as state.
# Check a change, and then restart:
#   sudo -u firn firn serve --config /etc/firn/firn.yaml --dry-run && sudo systemctl restart firn

# firn does not start until this is set.
# upstream: https://ACCOUNT.snowflakecomputing.com

# For clients on other hosts, listen on 0.0.0.0:443 and name their networks.
listen: 127.0.0.1:8443
# allow-from: [10.0.0.0/8]

# These files are reloaded when they change.
cert: /etc/firn/tls/server.pem
key: /etc/firn/tls/server.key
policies: /etc/firn/policies

state: /var/lib/firn
log: /var/log/firn/statements.log

# Health, metrics, the report and the kill switch. Beyond loopback it needs a token.
admin: 127.0.0.1:8444
# admin-token-file: /etc/firn/admin-token

# The login for shadow trials.
# service-user: FIRN
# service-key-file: /etc/firn/tls/service.key
