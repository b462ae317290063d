"""Who may log in and with what, and the roles and virtual warehouses that they may use."""

import base64
import hashlib
from dataclasses import dataclass, field

import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.warehouse.errors import refusal

ACCOUNT = "STANDIN"
SIZES = ["X-Small", "Small", "Medium", "Large", "X-Large", *(f"{n}X-Large" for n in range(2, 7))]


@dataclass
class User:
    name: str
    password: str | None = None
    roles: list[str] = field(default_factory=lambda: ["PUBLIC"])  # The first is the default.
    warehouse: str | None = "COMPUTE_WH"
    public_key: RSAPublicKey | None = None
    token: str | None = None  # Accepted as an OAuth token or a programmatic access token.

    def has_role(self, role: str) -> bool:
        return role == "PUBLIC" or role in self.roles


@dataclass
class VirtualWarehouse:
    size: str = "X-Small"
    roles: list[str] | None = None  # Those that may use it; None for all.

    def memory(self, of_xsmall: int) -> int:
        """Each size has twice the memory of the one before."""
        return of_xsmall << SIZES.index(self.size)


class Account:
    def __init__(self) -> None:
        self.users: dict[str, User] = {}
        self.warehouses = {"COMPUTE_WH": VirtualWarehouse()}
        self.xsmall_memory: int | None = None  # In bytes. None leaves every size without a limit.

    def may_use_warehouse(self, role: str, name: str) -> bool:
        warehouse = self.warehouses.get(name)
        return warehouse is not None and (warehouse.roles is None or role in warehouse.roles)

    def user_by_password(self, name: str, password: str | None) -> User:
        user = self.users.get(name.upper())
        if user is None or not password or password not in (user.password, user.token):
            raise refusal("390100", "Incorrect username or password was specified.")
        return user

    def user_by_token(self, token: str | None) -> User:
        for user in self.users.values():
            if token and token == user.token:
                return user
        raise refusal("390303", "Invalid OAuth access token.")

    def user_by_jwt(self, token: str) -> User:
        invalid = refusal("390144", "JWT token is invalid.")
        try:
            subject = jwt.decode(token, options={"verify_signature": False}).get("sub", "")
            account, _, name = subject.partition(".")
            user = self.users.get(name)
            if account != ACCOUNT or user is None or user.public_key is None:
                raise invalid
            issuer = f"{subject}.{key_fingerprint(user.public_key)}"
            # Node writes `iat` in milliseconds, and Snowflake accepts it.
            jwt.decode(
                token, user.public_key, ["RS256"], {"verify_iat": False, "require": ["exp"]}, issuer=issuer
            )
        except jwt.InvalidTokenError as error:
            raise invalid from error
        return user


def key_fingerprint(key: RSAPublicKey) -> str:
    der = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return "SHA256:" + base64.b64encode(hashlib.sha256(der).digest()).decode()
