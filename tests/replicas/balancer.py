"""HAProxy in front of several firns. Unlike the one in docs/replicas.md, it can balance by request.

It also waits longer for a connection, and checks health less often.
"""

import contextlib
import socket
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.harness import Firn
from tests.harness.waiting import PATIENCE_SECONDS

CONFIGURATION = """
global
    nbthread 1
    maxconn 200
defaults
    mode {mode}
    timeout connect 30s
    timeout client 15m
    timeout server 15m
listen firn
    bind fd@{listener} {client_tls}
    balance roundrobin
    option redispatch 1
    option httpchk GET /healthz
"""


@dataclass
class Balancer:
    port: int
    ca_file: Path
    host: str = "localhost"


@contextlib.contextmanager
def balance(replicas: Sequence[Firn], folder: Path, *, each_request: bool) -> Iterator[Balancer]:
    """Takes turns for each connection, or else ends TLS and takes turns for each request."""
    certificates = replicas[0].certificates
    client_tls = server_tls = ""
    if each_request:
        pem = folder / "balancer.pem"
        pem.write_text(certificates.cert.read_text() + certificates.key.read_text())
        client_tls, server_tls = f"ssl crt {pem}", f"ssl ca-file {certificates.ca} verifyhost localhost"

    with socket.create_server(("127.0.0.1", 0)) as listener:
        mode = "http" if each_request else "tcp"
        text = CONFIGURATION.format(mode=mode, listener=listener.fileno(), client_tls=client_tls)
        for firn in replicas:
            check = f"check port {firn.admin_port} inter 10s"
            text += f"    server firn-{firn.port} 127.0.0.1:{firn.port} {server_tls} {check}\n"
        file = folder / "haproxy.cfg"
        file.write_text(text)
        process = subprocess.Popen(["/usr/sbin/haproxy", "-db", "-f", file], pass_fds=[listener.fileno()])
        balancer = Balancer(listener.getsockname()[1], certificates.ca)
    try:
        yield balancer
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)
