"""The users, warehouses and small tables that tests share."""

import csv
import functools
import time
from pathlib import Path

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from snowflake.connector import SnowflakeConnection

from tests.warehouse import User, Warehouse
from tests.warehouse.accounts import ACCOUNT, key_fingerprint

TABLES = Path(__file__).with_name("shop.sql").read_text()
ROLES = {
    "ANALYST": ["BI", "FINANCE"],
    "TRANSFORMER": ["TRANSFORM"],
    "GUEST": ["PUBLIC"],
}

# The usual way to keep each customer's latest order. `qualify_dedup` gives it a QUALIFY.
LATEST_ORDERS = """select id, customer_id, amount
from (
    select id, customer_id, amount,
        row_number() over (partition by customer_id order by updated_at desc) as rn
    from orders
)
where rn = 1
order by id"""


def password_of(user: str) -> str:
    return f"password-of-{user.lower()}"


def token_of(user: str) -> str:
    return f"token-of-{user.lower()}"


@functools.cache
def private_key() -> rsa.RSAPrivateKey:
    """Every user's key."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def jwt_of(user: str) -> str:
    subject, now = f"{ACCOUNT}.{user.upper()}", int(time.time())
    issuer = f"{subject}.{key_fingerprint(private_key().public_key())}"
    return jwt.encode({"iss": issuer, "sub": subject, "iat": now, "exp": now + 3600}, private_key(), "RS256")


def add_users(warehouse: Warehouse) -> None:
    key = private_key().public_key()
    for name, roles in ROLES.items():
        warehouse.add_user(User(name, password_of(name), roles, public_key=key, token=token_of(name)))
    warehouse.add_warehouse("LARGE_WH", "Large")
    warehouse.add_warehouse("FINANCE_WH", "Small", roles=["FINANCE"])


def open_shop() -> Warehouse:
    warehouse = Warehouse()
    add_users(warehouse)
    warehouse.run(TABLES)
    return warehouse


def export_catalog(connection: SnowflakeConnection, file: Path) -> None:
    """Saves INFORMATION_SCHEMA.COLUMNS as the CSV that `--catalog` reads."""
    names = ["TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "ORDINAL_POSITION", "DATA_TYPE"]
    cursor = connection.cursor()
    cursor.execute(f"select {', '.join(names)} from information_schema.columns")
    with file.open("w", newline="") as output:
        csv.writer(output).writerows([names, *cursor.fetchall()])
