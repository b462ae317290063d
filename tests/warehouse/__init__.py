"""A stand-in for Snowflake: its wire protocol over TLS, with the SQL run on DuckDB.

It knows nothing of firn, and every figure that it reports is one that it measured on DuckDB.
"""

from tests.warehouse.accounts import User
from tests.warehouse.messages import Request, Response
from tests.warehouse.query import Query
from tests.warehouse.warehouse import Warehouse

__all__ = ["Query", "Request", "Response", "User", "Warehouse"]
