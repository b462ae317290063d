# The image's defaults. Set FIRN_UPSTREAM and FIRN_ALLOW_FROM, or mount another file over this one.
listen: 0.0.0.0:8443
admin: 127.0.0.1:8444
cert: /etc/firn/tls/server.pem
key: /etc/firn/tls/server.key
policies: /etc/firn/policies
state: /var/lib/firn
