"""The certificate authorities that clients in this process, and its children, trust."""

import os
import tempfile
from pathlib import Path
from typing import Protocol


class Endpoint(Protocol):
    """The stand-in or firn."""

    host: str
    port: int
    ca_file: Path


_folder = tempfile.TemporaryDirectory(prefix="trust-")
_authorities: list[bytes] = []


def trust(*ca_files: Path) -> Path:
    """Adds to the bundle and returns it. A client of firn needs the stand-in's CA too, for result chunks."""
    for pem in (file.read_bytes() for file in ca_files):
        if pem not in _authorities:
            _authorities.append(pem)
    # A new name for new content, since drivers cache a bundle by its path.
    bundle = Path(_folder.name) / f"bundle-{len(_authorities)}.pem"
    if not bundle.exists():
        bundle.write_bytes(b"\n".join(_authorities))
    for name in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"):
        os.environ[name] = str(bundle)
    return bundle
