"""The endpoints that Snowflake's drivers use."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.warehouse import errors, replies
from tests.warehouse.accounts import ACCOUNT, Account, User
from tests.warehouse.messages import BadRequest, Json, Request, Response, json_response
from tests.warehouse.query import Query
from tests.warehouse.replies import ChunkStore
from tests.warehouse.scheduler import Scheduler
from tests.warehouse.session import Session, Tokens
from tests.warehouse.settings import Settings
from tests.warehouse.translation import SERVER_VERSION

TOKEN_SECONDS = 3600
MASTER_TOKEN_SECONDS = 14400


@dataclass
class DriverApi:
    account: Account
    tokens: Tokens
    scheduler: Scheduler
    chunks: ChunkStore
    settings: Settings

    def answer(self, request: Request) -> Response | None:
        routes: list[tuple[str, Callable[..., Json]]] = [
            ("POST /session/v1/login-request", self._login),
            ("POST /session/token-request", self._renew),
            ("POST /session/heartbeat", self._acknowledge),
            ("POST /telemetry/send", self._acknowledge),
            ("POST /session", self._logout),
            ("POST /queries/v1/query-request", self._submit),
            ("POST /queries/v1/abort-request", self._abort_by_request),
            ("POST /queries/([^/]+)/abort-request", self._abort_by_id),
            ("GET /queries/([^/]+)/result", self._poll),
            ("GET /monitoring/queries/+([^/]+)", self._monitor),  # Python 5 doubles the slash.
        ]
        for pattern, handler in routes:
            if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                try:
                    return json_response(handler(request, *found.groups()))
                except errors.SnowflakeError as error:
                    return json_response(replies.failure(error))
        if request.path.startswith("/chunks/"):
            return self.chunks.fetch(request, request.path.removeprefix("/chunks/"))
        return None

    def _login(self, request: Request) -> Json:
        data = request.json.get("data", {})
        user = self._authenticate(data)
        wishes = [request.query.get(key) for key in ("roleName", "warehouse", "databaseName", "schemaName")]
        try:
            session = self.scheduler.engine.open_session(user, *wishes)
        except errors.SnowflakeError as error:
            message = f"Role '{wishes[0]}' specified in the connect string is not granted to this user."
            raise errors.refusal("390186", message) from error
        session.driver = data.get("CLIENT_APP_ID", "")
        session.set_parameters(data.get("SESSION_PARAMETERS") or {})
        token, master = self.tokens.issue(session)
        return replies.success(
            {
                "token": token,
                "masterToken": master,
                "validityInSeconds": TOKEN_SECONDS,
                "masterValidityInSeconds": MASTER_TOKEN_SECONDS,
                "displayUserName": user.name,
                "serverVersion": SERVER_VERSION,
                "sessionId": session.id,
                "parameters": session.reported_parameters(),
                "sessionInfo": {
                    "databaseName": session.database,
                    "schemaName": session.schema,
                    "warehouseName": session.warehouse,
                    "roleName": session.role,
                },
            }
        )

    def _authenticate(self, data: Json) -> User:
        if str(data.get("ACCOUNT_NAME")).upper() != ACCOUNT:
            raise errors.refusal("390100", "Incorrect username or password was specified.")
        match str(data.get("AUTHENTICATOR") or "SNOWFLAKE").upper():
            case "SNOWFLAKE":
                return self.account.user_by_password(data.get("LOGIN_NAME", ""), data.get("PASSWORD"))
            case "SNOWFLAKE_JWT":
                return self.account.user_by_jwt(data.get("TOKEN", ""))
            case "OAUTH" | "PROGRAMMATIC_ACCESS_TOKEN":
                return self.account.user_by_token(data.get("TOKEN"))
            case other:
                raise errors.refusal("390100", f"The stand-in has no authenticator {other}.")

    def _renew(self, request: Request) -> Json:
        session = self.tokens.renew(_token(request), request.json.get("oldSessionToken", ""))
        token, master = self.tokens.issue(session)
        return replies.success(
            {
                "sessionToken": token,
                "masterToken": master,
                "validityInSecondsST": TOKEN_SECONDS,
                "validityInSecondsMT": MASTER_TOKEN_SECONDS,
                "sessionId": session.id,
            }
        )

    def _acknowledge(self, request: Request) -> Json:
        self._session(request)
        return replies.success(None)

    def _logout(self, request: Request) -> Json:
        session = self._session(request)
        if request.query.get("delete") == "true":
            session.close()
        return replies.success(None)

    def _submit(self, request: Request) -> Json:
        session, body = self._session(request), request.json
        if not isinstance(body.get("sqlText"), str):
            raise BadRequest("sqlText is missing")
        query = Query(
            body["sqlText"],
            session,
            request_id=request.query.get("requestId"),
            bindings=body.get("bindings") or {},
            bind_stage=body.get("bindStage"),
            parameters=body.get("parameters") or {},
            describe_only=bool(body.get("describeOnly")),
        )
        query = self.scheduler.submit(query)
        return replies.still_running(query, replies.DETACHED) if body.get("asyncExec") else self._await(query)

    def _poll(self, request: Request, query_id: str) -> Json:
        return self._await(self._query(request, query_id))

    def _await(self, query: Query) -> Json:
        if not query.await_outcome(self.settings.hold_seconds):
            return replies.still_running(query, replies.IN_PROGRESS)
        return replies.outcome(query, self.chunks, self.settings.chunk_rows)

    def _monitor(self, request: Request, query_id: str) -> Json:
        user = self._session(request).user.name
        try:
            return replies.monitoring(self.scheduler.by_id(user, query_id), self.account)
        except errors.SnowflakeError:
            return replies.success({"queries": []})

    def _abort_by_request(self, request: Request) -> Json:
        return _abort(
            self.scheduler.by_request(self._session(request).user.name, request.json.get("requestId"))
        )

    def _abort_by_id(self, request: Request, query_id: str) -> Json:
        return _abort(self._query(request, query_id))

    def _session(self, request: Request) -> Session:
        return self.tokens.session(_token(request))

    def _query(self, request: Request, query_id: str) -> Query:
        return self.scheduler.by_id(self._session(request).user.name, query_id)


def _token(request: Request) -> str:
    found = re.fullmatch(r'Snowflake Token="(.*)"', request.headers.get("Authorization", ""))
    return found[1] if found else ""


def _abort(query: Query | None) -> Json:
    if query is None or query.done.is_set():
        raise errors.SnowflakeError("000605", "01000", "Identified SQL statement is not currently executing.")
    query.cancel()
    return replies.success(None)
