"""Behaviour that a test may change at any time."""

from dataclasses import dataclass


@dataclass
class Settings:
    deduplicate: bool = True  # A repeated request id gets the first attempt's outcome.
    hold_seconds: float = 45.0  # How long a request waits for its statement before "still running".
    chunk_rows: int = 10_000  # Rows in a reply, and in each further chunk or partition.
    gzip_replies: bool = True  # For clients that accept it.

    def reset(self) -> None:
        vars(self).update(vars(Settings()))
