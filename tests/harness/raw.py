"""Snowflake's protocol by hand, for what a driver would hide or refuse to send."""

import gzip
import http.client
import json
import socket
import ssl
import uuid
from dataclasses import dataclass
from email.message import Message
from typing import Any, Self
from urllib.parse import urlencode

from tests.harness import shop
from tests.harness.trust import Endpoint
from tests.harness.waiting import PATIENCE_SECONDS
from tests.warehouse.accounts import ACCOUNT


def open_tls(endpoint: Endpoint) -> ssl.SSLSocket:
    """A verified TLS connection on which nothing has been sent."""
    plain = socket.create_connection(("127.0.0.1", endpoint.port), PATIENCE_SECONDS)
    return ssl.create_default_context(cafile=endpoint.ca_file).wrap_socket(
        plain, server_hostname=endpoint.host
    )


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        is_gzip = self.headers.get("Content-Encoding") == "gzip"
        return json.loads(gzip.decompress(self.body) if is_gzip else self.body)


class RawClient:
    """One keep-alive connection. It never retries, polls or follows a redirect."""

    def __init__(self, endpoint: Endpoint) -> None:
        tls = ssl.create_default_context(cafile=endpoint.ca_file)
        self.http = http.client.HTTPSConnection(
            endpoint.host, endpoint.port, timeout=PATIENCE_SECONDS, context=tls
        )
        self.token: str | None = None
        self.master_token: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The next request reconnects, in the same session."""
        self.http.close()

    def send(
        self, method: str, target: str, body: Any = None, headers: dict[str, str] | None = None
    ) -> http.client.HTTPResponse:
        """Returns with the reply's body unread. A dict is sent as JSON, and bytes as they are."""
        usual = {"Content-Type": "application/json"}
        if self.token:
            usual["Authorization"] = f'Snowflake Token="{self.token}"'
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            self.http.request(method, target, content, usual | (headers or {}))
            return self.http.getresponse()
        except (OSError, http.client.HTTPException):
            self.close()
            raise

    def request(
        self, method: str, target: str, body: Any = None, headers: dict[str, str] | None = None
    ) -> Reply:
        response = self.send(method, target, body, headers)
        try:
            return Reply(response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException):
            self.close()
            raise

    def login(self, user: str = "ANALYST", role: str = "", **fields: Any) -> Reply:
        """`fields` go into the login's data, such as PASSWORD or SESSION_PARAMETERS."""
        data = {"ACCOUNT_NAME": ACCOUNT, "LOGIN_NAME": user, "PASSWORD": shop.password_of(user)} | fields
        wishes = {"databaseName": "DEMO", "schemaName": "PUBLIC"} | ({"roleName": role} if role else {})
        reply = self.request("POST", f"/session/v1/login-request?{urlencode(wishes)}", {"data": data})
        if reply.status == 200 and reply.json["success"]:
            self.token, self.master_token = reply.json["data"]["token"], reply.json["data"]["masterToken"]
        return reply

    def query(self, sql: str, request_id: str | None = None, compress: bool = False, **fields: Any) -> Reply:
        """`fields` go into the request, such as asyncExec or bindings."""
        target = f"/queries/v1/query-request?requestId={request_id or uuid.uuid4()}"
        body = json.dumps({"sqlText": sql} | fields).encode()
        if compress:
            return self.request("POST", target, gzip.compress(body), {"Content-Encoding": "gzip"})
        return self.request("POST", target, body)

    def sql_api(self, method: str, target: str = "", body: Any = None, user: str = "ANALYST") -> Reply:
        """Calls /api/v2/statements + `target` with the user's key pair."""
        headers = {
            "Authorization": f"Bearer {shop.jwt_of(user)}",
            "X-Snowflake-Authorization-Token-Type": "KEYPAIR_JWT",
        }
        return self.request(method, f"/api/v2/statements{target}", body, headers)
