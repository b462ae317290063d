"""Snowflake's Python connector, pointed at the stand-in or at firn."""

from typing import Any

import snowflake.connector
from snowflake.connector import SnowflakeConnection

from tests.harness import offline, shop
from tests.harness.trust import Endpoint, trust
from tests.warehouse.accounts import ACCOUNT


def connection_options(endpoint: Endpoint, user: str = "ANALYST", **overrides: Any) -> dict[str, Any]:
    options: dict[str, Any] = {
        "host": endpoint.host,
        "port": endpoint.port,
        "account": ACCOUNT,
        "user": user,
        "database": "DEMO",
        "schema": "PUBLIC",
        "login_timeout": 60,
        "network_timeout": 120,  # Without one, the connector retries for ever.
    }
    if not overrides.keys() & {"private_key", "token"}:
        options["password"] = shop.password_of(user)
    parameters = overrides.pop("session_parameters", {}) | offline.SESSION_PARAMETERS
    return options | overrides | offline.PYTHON_OPTIONS | {"session_parameters": parameters}


def connect(endpoint: Endpoint, user: str = "ANALYST", **overrides: Any) -> SnowflakeConnection:
    """Logs in by password, unless given `private_key` or `token`. Other options go to the connector."""
    trust(endpoint.ca_file)
    return snowflake.connector.connect(**connection_options(endpoint, user, **overrides))
