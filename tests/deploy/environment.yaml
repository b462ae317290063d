# The tools of `make check-deploy` that Debian 12 lacks.
channels: [conda-forge, nodefaults]
dependencies:
  - actionlint
  - docker-compose
  - etcd
  - kubernetes-client
  - kubernetes-helm
  - kubernetes-server
  - shellcheck
