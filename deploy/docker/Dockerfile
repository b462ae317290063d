# From the top of the checkout: docker build -f deploy/docker/Dockerfile -t firn .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY tools/install-packages tools/packages.txt tools/
RUN tools/install-packages tools/packages.txt
COPY . .
RUN make package

FROM ${BASE}
# The user comes before the package, for a fixed number that volumes and runAsNonRoot can rely on.
RUN --mount=type=bind,from=build,source=/src/build,target=/build \
    groupadd --gid 10001 firn \
    && useradd --uid 10001 --gid firn --home-dir /var/lib/firn --shell /usr/sbin/nologin firn \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /build/firn_*.deb \
    && rm -rf /var/lib/apt/lists/*
COPY --chmod=644 deploy/docker/firn.yaml /etc/firn/firn.yaml
ENV FIRN_CONFIG=/etc/firn/firn.yaml
USER 10001:10001
EXPOSE 8443
HEALTHCHECK --interval=10s --timeout=8s CMD ["firn", "health"]
ENTRYPOINT ["firn"]
CMD ["serve"]
